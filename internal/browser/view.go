package browser

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

//go:embed js
var scripts embed.FS

// script returns an expression that calls the function in js/name.js, and gives its result as JSON.
func script(name string, args driver.Object) string {
	function, err := scripts.ReadFile("js/" + name + ".js")
	if err != nil {
		panic(err) // the names are fixed at compile time
	}
	encoded, _ := json.Marshal(args) // they are strings, numbers and booleans
	// Old libraries, such as Prototype, give arrays a toJSON that turns them into strings.
	const plainArrays = "function (key, value) { return Array.isArray(this[key]) ? this[key] : value; }"
	return fmt.Sprintf("(async () => JSON.stringify(await (\n%s)(%s), %s))()", function, encoded, plainArrays)
}

// callScript runs one of our scripts in d's page, once.
func callScript[Result any](ctx context.Context, d driver.Browser, name string, args driver.Object) (result Result, err error) {
	value, err := d.Eval(ctx, script(name, args))
	if err == nil {
		err = json.Unmarshal([]byte(value), &result)
	}
	return result, err
}

// retry repeats a call that is safe to repeat, while it fails as calls do on a page that is being replaced.
func retry(ctx context.Context, call func() error) error {
	const maxTries = 8
	tries := 0
	return driver.Poll(ctx, func() (bool, error) {
		err := call()
		if tries++; err == nil || tries == maxTries {
			return true, err
		}
		return false, driver.Fatal(ctx, err)
	})
}

// A pageState is what a page says of itself.
type pageState struct {
	URL, Title, Type, HTML string
	Document               string // differs for every load
	Ready                  string // document.readyState
	Status                 int
	Broken                 bool   // this is the browser's error page for URL
	Code                   string // the error that it names
	Leaving, Landed        bool   // the last action began a navigation; its click arrived
	Parts                  []string
	Storage                *driver.Storage
}

func (p pageState) isBlank() bool { return p.URL == "about:blank" || p.URL == "" }

// A view is a browser's active tab, seen together with what the relay knows.
type view struct {
	*instance
	client *route.Client
	// hops has the last route of each origin, since a tunnel outlasts the trace that recorded it.
	hops map[string]string
	// want is what state asks of the page beyond the usual.
	want driver.Object
}

func newView(b *instance, client *route.Client, want driver.Object) *view {
	return &view{instance: b, client: client, hops: make(map[string]string), want: want}
}

// resetTrace keeps earlier failures from being blamed on the next action.
func (v *view) resetTrace() {
	const maxHops = 1000
	if len(v.hops) > maxHops {
		clear(v.hops)
	}
	for _, e := range v.client.Events() {
		if u, err := url.Parse(e.URL); err == nil && e.Failure == nil {
			v.hops[weburl.Origin(u)] = e.Hop
		}
	}
	v.client.Reset()
}

func (v *view) state(ctx context.Context, want driver.Object) (state pageState, err error) {
	err = retry(ctx, func() (err error) {
		state, err = callScript[pageState](ctx, v, "state", want)
		return err
	})
	return state, err
}

// How long a page may take over what may never end. Behind a firewall, some part of many pages never arrives.
const (
	parseGrace = 10 * time.Second // from the document's start, for the scripts that hold up its parsing
	loadGrace  = 3 * time.Second  // from then, for the load event
)

// awaitLoad waits for the page's load event, within reason.
func (v *view) awaitLoad(ctx context.Context) (state pageState, err error) {
	var phase string
	var limit time.Time
	err = driver.Poll(ctx, func() (bool, error) {
		if state, err = v.state(ctx, v.want); err != nil || state.Ready == "complete" {
			return true, err
		}
		if now := state.Document + state.Ready; now != phase {
			if phase, limit = now, driver.Grace(ctx, loadGrace); state.Ready == "loading" {
				limit = driver.Grace(ctx, parseGrace)
			}
		}
		return time.Now().After(limit), nil
	})
	return state, err
}

// An arrival is a page that a browser has loaded, or tried to.
type arrival struct {
	pageState
	url *url.URL // nil for a page that is not from the web, such as a blank one
	hop string
	// failure is why this is not the site's own page. A status of 400 or more is not one.
	failure error
}

// load goes to u and waits for it. An error means that the tab did not get there, or cannot be read.
func (v *view) load(ctx context.Context, u *url.URL) (arrival, error) {
	v.resetTrace()
	err := v.Open(ctx, u)
	refused, _ := errors.AsType[*driver.LoadError](err)
	if err != nil && refused == nil {
		return arrival{}, v.late(ctx, u, err)
	}
	if refused != nil && driver.Mentions(refused.Text, "ERR_ABORTED", "NS_BINDING_ABORTED", "Download is starting") {
		if _, event := v.client.Follow(u); event.Failure != nil {
			return arrival{}, event.Failure
		}
		return arrival{}, fail.New(fail.Unsupported, "what %s sent %w", u.Host, engines.ErrNotPage).WithFix("read it with fetch")
	}
	state, err := v.awaitLoad(ctx)
	if err != nil {
		return arrival{}, v.late(ctx, u, err)
	}
	if refused != nil && !state.Broken { // the error page is yet to come, or there is none
		last, _ := v.client.Follow(u)
		state = pageState{URL: last.String(), Broken: true}
	}
	if refused != nil {
		state.Code = refused.Text
	}
	return v.judge(ctx, state), nil
}

// late explains an error met on the way to u.
func (v *view) late(ctx context.Context, u *url.URL, err error) error {
	if ctx.Err() == nil {
		return err
	}
	u, event := v.client.Follow(u)
	if event.Failure != nil && event.Failure.Kind != fail.Timeout {
		return event.Failure
	}
	if event.Hop == "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 100*time.Millisecond)
		defer cancel()
		if d, err := v.client.Router().Decide(ctx, u); err == nil {
			event.Hop = d.String()
		}
	}
	return route.Describe(ctx.Err(), u.Host, event.Hop)
}

// judge decides what a page really is. The relay's record outranks the browser's account.
func (v *view) judge(ctx context.Context, state pageState) arrival {
	a := arrival{pageState: state}
	u, err := weburl.Resolve(&url.URL{}, state.URL)
	if err != nil {
		if scheme, _, _ := strings.Cut(state.URL, ":"); state.Broken || !slices.Contains([]string{"", "about", "blob", "data"}, scheme) {
			a.pageState = pageState{Document: state.Document}
			a.failure = fail.New(fail.Policy, "the page went to a %.20q address, which is not shown", scheme).WithFix("navigate to an http or https URL")
		}
		return a
	}
	u.User = nil
	event, _ := v.client.Outcome(u)
	a.url, a.hop, a.Status = u, cmp.Or(event.Hop, v.hops[weburl.Origin(u)]), cmp.Or(state.Status, event.Status)
	switch {
	case event.Failure != nil && (state.Broken || !event.Tunnel):
		if a.failure = event.Failure; event.Status == 0 {
			a.Status, a.Broken = 0, true // the page is the relay's
		}
	case state.Broken && a.Status < http.StatusBadRequest:
		a.failure = v.whyBroken(ctx, u, a)
	}
	return a
}

// whyBroken explains an error page that the relay saw no cause for.
func (v *view) whyBroken(ctx context.Context, u *url.URL, a arrival) error {
	code, where := strings.ToUpper(a.Code), u.Host
	if a.hop != "" {
		where += " via " + a.hop
	}
	switch {
	case driver.Mentions(code, "CERT", "SSL", "SEC_ERROR", "NSSFAILURE", "PKIX"):
		if err := v.handshake(ctx, u); fail.Is(err, fail.TLS) {
			return err
		}
		return fail.New(fail.TLS, "%s does not accept the TLS of %s: %.100s", v.name, where, a.Code).
			WithFix("--ca-file reaches only agent-browser on Linux; elsewhere add the issuer to the browser's or the system's roots")
	case driver.Mentions(code, "UNSAFE_PORT", "DENIEDPORTACCESS", "PORT_ACCESS"):
		return fail.New(fail.Unsupported, "browsers refuse the port of %s", u.Host).WithFix("use the http engine")
	case driver.Mentions(code, "REDIRECT"):
		return fail.New(fail.HTTP, "%s redirects too many times", where).WithFix("check the URL")
	case driver.Mentions(code, "NAME_NOT_RESOLVED", "UNKNOWN_HOST", "DNSNOTFOUND"):
		return fail.New(fail.DNS, "%s cannot resolve %s", v.name, u.Host).WithFix("check the spelling")
	}
	return fail.New(fail.Connect, "%s could not load %s: %.200s", v.name, where, cmp.Or(a.Code, "it shows its error page")).
		WithFix("try again, or run health on the URL")
}

// handshake gets the built-in engine's account of u's TLS, which names the issuer.
func (v *view) handshake(ctx context.Context, u *url.URL) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, weburl.Origin(u), nil)
	if err != nil {
		return err
	}
	resp, err := v.client.Sibling().RoundTrip(req)
	if err == nil {
		_ = resp.Body.Close()
	}
	return err
}

// remarks says what the page lacks. Only origins that the page itself asked
// for count, which leaves out the browser's own traffic.
func (v *view) remarks(a arrival) (notes []string) {
	if a.Broken {
		return nil
	}
	if a.Ready != "complete" {
		notes = append(notes, "parts of the page are still loading")
	}
	failed := make(map[string]*fail.Error)
	for _, e := range v.client.Events() {
		if u, err := url.Parse(e.URL); err == nil {
			failed[weburl.Origin(u)] = e.Failure // a later hop may have worked
		}
	}
	for _, origin := range a.Parts {
		if failure := failed[origin]; failure != nil {
			return append(notes, "a part of the page did not load: "+failure.Cause)
		}
	}
	return notes
}

// A scriptResult is the outcome of a caller's script.
type scriptResult struct {
	Value  *string
	Thrown string
	Late   bool
}

// runScript runs a caller's script, once. The value is nil for undefined.
func (v *view) runScript(ctx context.Context, source string) (*string, error) {
	limit := time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline) * 9 / 10
	}
	// agent-browser gives up on a script at 30 seconds.
	result, err := callScript[scriptResult](ctx, v, "run", driver.Object{"source": source, "limit": min(limit, 25*time.Second).Milliseconds()})
	switch {
	case err != nil && driver.Fatal(ctx, err) == nil:
		return nil, fail.New(fail.Invalid, "the js gave no result: %w", err).WithFix("if it leaves the page, return before it does")
	case err != nil:
		return nil, err
	case result.Late:
		return nil, fail.New(fail.Timeout, "timed out waiting for the js's promise").WithFix("make it settle sooner")
	case result.Thrown != "":
		return nil, fail.New(fail.Invalid, "the js failed: %.300q", result.Thrown).WithFix("correct the script")
	}
	return result.Value, nil
}

// tree returns the page's accessibility tree and its state.
func (v *view) tree(ctx context.Context) (tree string, state pageState, err error) {
	err = retry(ctx, func() error {
		raw, value, err := v.Snapshot(ctx, script("state", driver.Object{}))
		if err != nil {
			return err
		}
		tree = compact(raw)
		return json.Unmarshal([]byte(value), &state)
	})
	return tree, state, err
}
