package camofox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf16"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// A camofox drives one user of a camofox server.
type camofox struct {
	host           driver.Host
	base           *url.URL
	key, cookieKey string
	transport      http.RoundTripper

	// These are zero for an attached server.
	process *driver.Process
	gate    *driver.Gate
	dir     string

	name       atomic.Pointer[string] // the user's
	tab        string
	failures   int // of navigation, in a row
	notes      []string
	downloaded []string // the ids of those told of

	own    []string   // the tabs that no page opened
	opener driver.Tab // the last of them to be active
	listed time.Time  // when the session was last seen to have tabs
}

func (c *camofox) attached() bool { return c.gate == nil }

// statePath is where the server keeps the user's cookies and storage.
func (c *camofox) statePath() string {
	sum := sha256.Sum256([]byte(c.user()))
	return filepath.Join(c.dir, "profile", hex.EncodeToString(sum[:16]), "storage-state.json")
}

func (c *camofox) readState() (*login.Login, error) {
	data, err := driver.ReadFile(c.statePath(), login.MaxBytes)
	if err != nil {
		return nil, err
	}
	l := new(login.Login)
	return l, json.Unmarshal(data, l)
}

func (c *camofox) Begin(ctx context.Context, saved *login.Login) error {
	if err := c.beginUser(ctx, saved); err != nil || c.attached() {
		return err
	}
	return c.gate.Open()
}

// beginUser makes c a new user, with one tab and with saved, which may be nil.
func (c *camofox) beginUser(ctx context.Context, saved *login.Login) error {
	c.newUser()
	c.failures, c.own = 0, nil
	if saved != nil {
		if err := c.restore(ctx, saved); err != nil {
			return err
		}
	}
	return c.NewTab(ctx)
}

func (c *camofox) restore(ctx context.Context, saved *login.Login) error {
	if !c.attached() {
		// Only storage goes by file, where one bad cookie would spoil the rest.
		state, _ := json.Marshal((&login.Login{Origins: saved.Origins}).Live()) // strings always encode
		if err := driver.WriteFile(c.statePath(), state); err != nil {
			return err
		}
	}
	return c.SetCookies(ctx, saved.Live().Cookies)
}

func (c *camofox) SetCookies(ctx context.Context, all []cookie.Cookie) error {
	const cookiesPerRequest = 20 // of up to 4 KB, in a body of up to 100 KB
	for cookies := range slices.Chunk(all, cookiesPerRequest) {
		err := c.addCookies(ctx, cookies)
		if err == nil {
			continue
		}
		if _, refused := errors.AsType[*serverError](err); !refused {
			return err
		}
		for i := range cookies {
			_ = c.addCookies(ctx, cookies[i:i+1]) // a browser is free to refuse a cookie
		}
	}
	return nil
}

func (c *camofox) SetStorage(context.Context, []login.Storage) error { return errors.ErrUnsupported }

func (c *camofox) addCookies(ctx context.Context, cookies []cookie.Cookie) error {
	_, err := c.send(ctx, http.MethodPost, "/sessions/"+c.user()+"/cookies", driver.Object{"cookies": cookies})
	return err
}

// Export reads the server's state file, since no route exports cookies. An import makes the server
// write that file, a little later, so Export imports a marker cookie and waits for it to show there.
func (c *camofox) Export(ctx context.Context) (saved *login.Login, err error) {
	if c.attached() {
		return nil, fail.New(fail.Unsupported, "an attached camofox does not give out its cookies").
			WithFix("start it with --camofox-cmd, or import a login with `pacfetch cookies import`")
	}
	// It would answer for a session that it has lost, with a new and empty one.
	if reply, err := c.call(ctx, http.MethodGet, "/tabs", nil); err != nil || len(reply.Tabs) == 0 {
		return nil, cmp.Or(err, driver.ErrLost)
	}
	mark := cookie.Cookie{Name: "export", Value: rand.Text(), Domain: "pacfetch.invalid", Path: "/", Expires: -1}
	if err := c.addCookies(ctx, []cookie.Cookie{mark}); err != nil {
		return nil, err
	}
	err = driver.Poll(ctx, func() (bool, error) {
		saved, err = c.readState()
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		isMark := func(c cookie.Cookie) bool { return c.Value == mark.Value }
		return err == nil && slices.ContainsFunc(saved.Cookies, isMark), err
	})
	if err != nil {
		return nil, err
	}
	saved.Cookies = slices.DeleteFunc(saved.Cookies, mark.Replaces)
	return saved, nil
}

func (c *camofox) BeginFetch(ctx context.Context, client *route.Client, req engines.Request) (driver.Fetch, error) {
	if req.UserAgent != "" || len(req.Header) > 0 && (c.attached() || req.URL.Scheme != "http") {
		return driver.Fetch{}, fail.New(fail.Unsupported, "camofox cannot send a caller's headers or user agent").
			WithFix("use the chromium engine")
	}
	if err := c.beginUser(ctx, req.Login.Now()); err != nil || c.attached() {
		return driver.Fetch{End: c.forget}, err
	}
	end := func(ctx context.Context) error { return errors.Join(c.gate.Shut(), c.forget(ctx)) }
	opts := relay.Options{Origin: weburl.Origin(req.URL), Header: req.Header}
	return driver.Fetch{End: end}, c.gate.OpenFor(client, opts)
}

// forget ends the user's session. Deleting the session alone would leave its cookies on disk.
func (c *camofox) forget(ctx context.Context) error {
	_, err := c.send(ctx, http.MethodDelete, "/sessions/"+c.user()+"/storage_state", nil)
	if err != nil { // the route is a plugin's
		_, err = c.send(ctx, http.MethodDelete, "/sessions/"+c.user(), nil)
	}
	return err
}

func (c *camofox) Open(ctx context.Context, u *url.URL) error {
	if err := c.clearFailures(ctx); err != nil {
		return err
	}
	c.failures++
	_, err := c.onTab(ctx, "/navigate", driver.Object{"url": weburl.String(u)})
	refusal, refused := errors.AsType[*serverError](err)
	switch {
	case err == nil:
		c.failures = 0
	case refused && refusal.Code == "destination_unavailable":
		return nil // a page with a status of 500 or more
	case refused && !errors.Is(err, driver.ErrLost):
		return &driver.LoadError{Text: refusal.Error()}
	}
	return err
}

// clearFailures heads off the third failed navigation in a row, at which the
// server destroys the session. Any answer to any tab's request resets its count.
func (c *camofox) clearFailures(ctx context.Context) error {
	if c.failures < 2 {
		return nil
	}
	if !c.attached() {
		// The shut gate gives that answer, so nothing is sent anywhere.
		if err := c.gate.Shut(); err != nil {
			return err
		}
	}
	tab := driver.Object{"sessionKey": "pacfetch", "url": c.base.String() + "/health"}
	reply, err := c.call(ctx, http.MethodPost, "/tabs", tab)
	if err == nil {
		c.failures, err = 0, c.CloseTab(ctx, reply.TabID)
	}
	if !c.attached() {
		err = errors.Join(err, c.gate.Open())
	}
	return err
}

func (c *camofox) Back(ctx context.Context) error   { return c.move(ctx, "/back") }
func (c *camofox) Reload(ctx context.Context) error { return c.move(ctx, "/refresh") }

func (c *camofox) move(ctx context.Context, route string) error {
	_, err := c.onTab(ctx, route, driver.Object{})
	return err
}

func (c *camofox) Document() driver.Document { return driver.Document{} }

func (c *camofox) Received(context.Context) []byte { return nil }

func (c *camofox) Abort() (looping bool) {
	if !c.attached() {
		_ = c.gate.Shut()
	}
	return false
}

func (c *camofox) Eval(ctx context.Context, script string) (string, error) {
	reply, err := c.onTab(ctx, "/evaluate", driver.Object{"expression": script})
	return reply.Result, err
}

func (c *camofox) Markup(ctx context.Context) (string, error) {
	return c.Eval(ctx, engines.MarkupScript)
}

// refSyntax matches a ref as the server writes it: [e1], with no "ref=".
var refSyntax = regexp.MustCompile(`(?m)^(\s*- \w+(?: "[^"\n]*")? \[)(e\d+\])`)

func (c *camofox) Snapshot(ctx context.Context, script string) (tree, value string, err error) {
	if tree, err = c.tree(ctx); err != nil {
		return "", "", err
	}
	var secrets []string
	const passwords = `JSON.stringify([...document.querySelectorAll("input[type=password]")].map(e => e.value))`
	listed, err := c.Eval(ctx, passwords)
	if err != nil {
		return "", "", err
	}
	_ = json.Unmarshal([]byte(listed), &secrets)
	value, err = c.Eval(ctx, script)
	return maskValues(refSyntax.ReplaceAllString(tree, "${1}ref=$2"), secrets), value, err
}

// maskValues hides the text of the fields that hold one of secrets. camofox shows passwords as typed.
func maskValues(tree string, secrets []string) string {
	for _, secret := range secrets {
		secret = strings.Join(strings.Fields(secret), " ")
		if secret != "" {
			const mask = ": •••\n"
			tree = strings.NewReplacer(": "+secret+"\n", mask, ": "+strconv.Quote(secret)+"\n", mask).Replace(tree + "\n")
			tree = strings.TrimSuffix(tree, "\n")
		}
	}
	return tree
}

// tree joins the parts in which the server gives a long snapshot. Each has a
// stretch of the whole, a notice, and the whole's end. Offsets count UTF-16 units.
func (c *camofox) tree(ctx context.Context) (string, error) {
	const tailLength = 5000
	var whole []uint16
	for int64(len(whole)) <= c.host.MaxBytes {
		reply, err := c.call(ctx, http.MethodGet, c.tabPath("/snapshot?offset="+strconv.Itoa(len(whole))), nil)
		if err != nil {
			return "", err
		}
		part := utf16.Encode([]rune(reply.Snapshot))
		if stretch := reply.NextOffset - len(whole); stretch > 0 && stretch <= len(part) {
			whole = append(whole, part[:stretch]...)
			continue
		}
		if rest := reply.TotalChars - len(whole) - tailLength; rest >= 0 && rest+tailLength < len(part) {
			part = append(part[:rest], part[len(part)-tailLength:]...)
		}
		return string(utf16.Decode(append(whole, part...))), nil
	}
	return "", driver.TooLarge(c.host.MaxBytes)
}

func (c *camofox) Perform(ctx context.Context, v driver.Verb, element, text string) error {
	route, body := "/type", driver.Object{"selector": element}
	if driver.IsRef(element) {
		body = driver.Object{"ref": element}
	}
	switch v {
	case driver.Click:
		route = "/click"
	case driver.Fill:
		body["text"] = text
	case driver.Choose:
		route, body["option"] = "/select", text
	case driver.Focus:
		body["text"], body["mode"] = "", "keyboard"
	case driver.Type:
		body = driver.Object{"text": text, "mode": "keyboard", "delay": 0}
	case driver.Press:
		route, body = "/press", driver.Object{"key": text}
	}
	_, err := c.onTab(ctx, route, body)
	return err
}

func (c *camofox) Screenshot(ctx context.Context, fullPage bool) ([]byte, error) {
	return c.send(ctx, http.MethodGet, c.tabPath("/screenshot?fullPage="+strconv.FormatBool(fullPage)), nil)
}

// Downloads knows only of the active tab's, and only once they have ended.
func (c *camofox) Downloads(ctx context.Context) (list []driver.Download) {
	reply, _ := c.call(ctx, http.MethodGet, c.tabPath("/downloads"), nil)
	for _, d := range reply.Downloads {
		if slices.Contains(c.downloaded, d.ID) {
			continue
		}
		c.downloaded = append(c.downloaded, d.ID)
		if c.attached() {
			d.Failure = "an attached camofox keeps it"
		}
		path := "camofox-download-" + d.ID + "-" + d.SuggestedFilename
		list = append(list, driver.Download{Name: d.SuggestedFilename, Path: path, Done: true, Failure: d.Failure})
	}
	return list
}

func (c *camofox) Close() {
	if !c.attached() {
		c.process.Kill()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if c.user() != "" {
		_ = c.forget(ctx)
	}
}
