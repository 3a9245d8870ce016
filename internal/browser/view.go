package browser

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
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
	Source                 string // the address that it was loaded from, which scripts cannot change
	Document               string // differs for every load
	Ready                  string // document.readyState
	Status                 int
	Broken                 bool   // this is the browser's error page for URL
	Code                   string // the error that it names
	Leaving, Landed        bool   // the last action began a navigation; its click arrived
	Saving                 bool   // it was a click on a link to download
	Parts                  []string
}

func (p pageState) isBlank() bool { return p.URL == "about:blank" || p.URL == "" }

// A view is a browser's active tab, seen together with what the relay knows.
type view struct {
	*instance
	client *route.Client
}

// withParts asks state for the origins of the page's parts too.
var withParts = driver.Object{"parts": true}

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
		if state, err = v.state(ctx, withParts); err != nil || state.Ready == "complete" {
			return true, err
		}
		if doc := v.Document(); doc.Failure != "" && doc.URL == state.Source {
			return true, nil // Chromium leaves such a page loading for ever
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
	limit = min(limit, 25*time.Second)
	start := time.Now()
	result, err := callScript[scriptResult](ctx, v, "run", driver.Object{"id": rand.Text(), "source": source, "limit": limit.Milliseconds()})
	switch {
	case err != nil && driver.Fatal(ctx, err) == nil && time.Since(start) > limit && v.Watches && v.Abort():
		return nil, errLoop()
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
