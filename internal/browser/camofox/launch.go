// Package camofox drives the camofox server: one that it starts, or one that is already running.
package camofox

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// Name is the engine's.
const Name = "camofox"

// Config locates the server.
type Config struct {
	// Command starts one. If it is empty the program is searched for.
	Command string
	// URL is that of a running one, to use instead.
	URL string
	// Environ is pacfetch's environment. The server gets an allow-listed part of it.
	Environ []string
}

// New returns the driver.
func New(c Config) driver.Driver { return program(c) }

type program Config

const (
	installCamofox = "install it with `npm install -g @askjo/camofox-browser`, or give its command with --camofox-cmd"
	notRouted      = "this camofox is attached with --camofox-url: pacfetch does not route or police its traffic, " +
		"unless its proxy is set to `pacfetch proxy`"
)

func (program) Traits() engines.Traits {
	return engines.Traits{Name: Name, Browser: true, Snapshot: true, Stealth: true}
}

// Quirks asks for a trial because the server runs, and says that it is well, without a browser.
func (p program) Quirks() driver.Quirks {
	return driver.Quirks{NeedsTrial: p.URL == "", Attached: p.URL != ""}
}

func (p program) Installed() (err error) {
	if p.URL != "" {
		_, err = p.address()
	} else {
		_, err = p.argv()
	}
	return err
}

func (p program) argv() ([]string, error) {
	argv := []string{p.Command}
	if _, err := os.Stat(p.Command); err != nil && strings.TrimSpace(p.Command) != "" {
		var ok bool
		argv, ok = splitCommand(p.Command)
		if !ok {
			return nil, fail.New(fail.Invalid, "--camofox-cmd has a quote that is not closed").WithFix("close it")
		}
	}
	for i, word := range argv {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(word, "~/") {
			argv[i] = home + word[1:]
		}
	}
	var err error
	if argv[0], err = child.Find(argv[0], "camofox-browser"); err != nil {
		return nil, fail.New(fail.Engine, "camofox %w", err).WithFix(installCamofox)
	}
	return argv, nil
}

// splitCommand splits at spaces outside quotes. A backslash is itself, as in Windows paths.
func splitCommand(s string) (words []string, ok bool) {
	var word strings.Builder
	var quote rune
	inWord := false
	for _, r := range s + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, quote == 0
}

func (p program) address() (*url.URL, error) {
	address := p.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := weburl.Parse(address)
	if err != nil {
		return nil, fail.New(fail.Invalid, "--camofox-url: %w", err)
	}
	return u, nil
}

// attach returns a user of the server at --camofox-url.
func (p program) attach(h driver.Host) (*camofox, error) {
	u, err := p.address()
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	key := cmp.Or(password, child.Getenv(p.Environ, "CAMOFOX_ACCESS_KEY"))
	u.User, u.Path, u.RawQuery = nil, strings.TrimRight(u.Path, "/"), ""
	return &camofox{
		host: h, base: u, key: key, cookieKey: cmp.Or(child.Getenv(p.Environ, "CAMOFOX_API_KEY"), key),
		transport: h.Router.Client(route.Access{Service: true}),
	}, nil
}

func (p program) Version(ctx context.Context, h driver.Host) (string, error) {
	if p.URL == "" {
		argv, err := p.argv()
		if err != nil {
			return "", err
		}
		return "started with " + argv[0], nil
	}
	c, err := p.attach(h)
	if err != nil {
		return "", err
	}
	// Its /health says ok with no browser, and to anyone.
	if err := c.Begin(ctx, nil); err != nil {
		return "", fail.From(err, fail.Engine)
	}
	c.Close()
	return c.base.String() + "; " + notRouted, nil
}

func (p program) Launch(ctx context.Context, h driver.Host, dir string, g *driver.Gate) (driver.Browser, error) {
	if p.URL != "" {
		return p.attach(h)
	}
	argv, err := p.argv()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fail.New(fail.Engine, "cannot find a port for camofox: %w", err)
	}
	_ = listener.Close()
	c := &camofox{
		host: h, base: &url.URL{Scheme: "http", Host: listener.Addr().String()}, key: rand.Text(),
		transport: &http.Transport{DisableKeepAlives: true}, gate: g, dir: dir,
	}
	c.cookieKey = c.key
	runner := driver.NewRunner(h, p.Environ, dir, argv[0], c.environ(p.Environ)...)
	if c.process, err = runner.Keep(driver.ServerKeeper, argv, nil); err != nil {
		return nil, fail.New(fail.Engine, "cannot run %s: %w", argv[0], err).WithFix(installCamofox)
	}
	if err := c.awaitBrowser(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// awaitBrowser waits for the server, and then for a tab. The gate is still
// shut, so the lookups of its public address that it makes on the way go nowhere.
func (c *camofox) awaitBrowser(ctx context.Context) error {
	err := driver.Poll(ctx, func() (bool, error) {
		if c.process.HasExited() {
			return false, fail.New(fail.Engine, "camofox ended as it started: %.300q", c.process.Complaint()).
				WithFix("check --camofox-cmd; camofox needs Node 22 or newer")
		}
		_, err := c.send(ctx, http.MethodGet, "/health", nil)
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	c.newUser()
	if err := c.NewTab(ctx); err != nil {
		return fail.New(fail.Engine, "camofox could not start its browser: %.300s", err).
			WithFix("download the browser with `npx camoufox-js fetch`")
	}
	return c.forget(ctx)
}

func (c *camofox) environ(own []string) []string {
	host, port, _ := net.SplitHostPort(c.gate.Addr)
	password, _ := c.gate.User.Password()
	// Its own limits lie beyond ours, since it meets them by closing tabs in silence.
	const long, manyTabs = 24 * time.Hour, "200"
	millis := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	env := []string{
		"CAMOFOX_BIND_HOST=" + c.base.Hostname(), "CAMOFOX_PORT=" + c.base.Port(), "CAMOFOX_ACCESS_KEY=" + c.key,
		"PROXY_HOST=" + host, "PROXY_PORT=" + port, "PROXY_USERNAME=" + c.gate.User.Username(), "PROXY_PASSWORD=" + password,
		"CAMOFOX_CRASH_REPORT_ENABLED=false",
		// These stop downloads that it would make outside the proxy.
		"PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1", "CAMOFOX_DISABLE_DEFAULT_ADDONS=1",
		"SESSION_TIMEOUT_MS=0", "BROWSER_IDLE_TIMEOUT_MS=0", "TAB_INACTIVITY_MS=" + millis(long),
		"HANDLER_TIMEOUT_MS=" + millis(time.Hour), "NAVIGATE_TIMEOUT_MS=" + millis(time.Hour),
		"MAX_TABS_PER_SESSION=" + manyTabs, "MAX_TABS_GLOBAL=" + manyTabs,
	}
	for _, name := range []string{"PROFILE", "COOKIES", "UPLOADS", "TRACES"} {
		env = append(env, "CAMOFOX_"+name+"_DIR="+filepath.Join(c.dir, strings.ToLower(name)))
	}
	if path := child.Getenv(own, "CAMOUFOX_EXECUTABLE"); path != "" {
		env = append(env, "CAMOUFOX_EXECUTABLE="+path)
	}
	return env
}

func (c *camofox) newUser() { c.name.Store(new("pacfetch-" + rand.Text())) }

// user returns the user's name, or "" before there is one.
func (c *camofox) user() string { return *cmp.Or(c.name.Load(), new(string)) }
