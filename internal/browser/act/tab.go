// Package act reads and acts on the page in a browser's active tab, through a driver: it finds the element
// that a target names, clicks, fills and presses, and waits for what that sets off. It knows nothing of
// sessions, routes or logins.
package act

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// A Tab is whichever tab of a browser is active. It takes one call at a time.
type Tab struct {
	driver.Browser
	driver.Quirks

	shown struct{ document, tree string } // the tree whose refs the agent has
}

//go:embed js
var scripts embed.FS

//go:embed js/roots.js
var findRoots string

// script returns an expression that calls the function in js/name.js with args and findRoots,
// and gives its result as JSON.
func script(name string, args driver.Object) string {
	function, err := scripts.ReadFile("js/" + name + ".js")
	if err != nil {
		panic(err) // the names are fixed at compile time
	}
	encoded, _ := json.Marshal(args) // they are strings, numbers and booleans
	// Old libraries, such as Prototype, give arrays a toJSON that turns them into strings.
	const plainArrays = "function (key, value) { return Array.isArray(this[key]) ? this[key] : value; }"
	return fmt.Sprintf("(async () => JSON.stringify(await (\n%s)(%s,\n%s), %s))()",
		function, encoded, findRoots, plainArrays)
}

// callScript runs one of our scripts in t's page, once.
func callScript[Result any](ctx context.Context, t *Tab, name string, args driver.Object) (result Result, err error) {
	value, err := t.Eval(ctx, script(name, args))
	if err == nil {
		err = json.Unmarshal([]byte(value), &result)
	}
	return result, err
}

// retryScript is callScript for a script that is safe to repeat if the page is replaced under it.
func retryScript[Result any](ctx context.Context, t *Tab, name string, args driver.Object) (result Result, err error) {
	err = driver.Retry(ctx, func() (err error) {
		result, err = callScript[Result](ctx, t, name, args)
		return err
	})
	return result, err
}

// A PageState is what a page says of itself.
type PageState struct {
	URL, Title, Type, HTML string
	Source                 string // the address that it was loaded from, which scripts cannot change
	Document               string // differs for every load
	Ready                  string // document.readyState
	Status                 int
	Broken                 bool     // this is the browser's error page for URL
	Code                   string   // the error that it names
	Leaving, Landed        bool     // the last action began a navigation; its click arrived
	Saving                 bool     // it was a click on a link to download
	Parts                  []string // the origins of what it has loaded
}

// IsBlank reports whether the tab has no page.
func (p PageState) IsBlank() bool { return p.URL == "about:blank" || p.URL == "" }

// An Extra is a field of a PageState that is filled only on request.
type Extra int

// The extras.
const (
	HTML Extra = iota
	Parts
)

// State asks the page for its state. Its HTML is that of the same document, at the same stage of loading.
func (t *Tab) State(ctx context.Context, extras ...Extra) (state PageState, err error) {
	describe := func() (PageState, error) {
		return callScript[PageState](ctx, t, "state", driver.Object{"parts": slices.Contains(extras, Parts)})
	}
	err = driver.Retry(ctx, func() (err error) {
		if state, err = describe(); err != nil || !slices.Contains(extras, HTML) {
			return err
		}
		if state.HTML, err = t.Markup(ctx); err != nil {
			return err
		}
		after, err := describe()
		if err == nil && (after.Document != state.Document || after.Ready != state.Ready) {
			return errors.New("the page changed while it was read")
		}
		return err
	})
	return state, err
}

// How long a page may take over what may never end. Behind a firewall, some part of many pages never arrives.
const (
	parseGrace = 10 * time.Second // from the document's start, for the scripts that hold up its parsing
	loadGrace  = 3 * time.Second  // from then, for the load event
)

// AwaitLoad waits for the page's load event, or until its grace is over. The state has Parts.
func (t *Tab) AwaitLoad(ctx context.Context) (state PageState, err error) {
	var phase string
	var limit time.Time
	err = driver.Poll(ctx, func() (bool, error) {
		state, err = t.State(ctx, Parts)
		if err != nil || state.Ready == "complete" {
			return true, err
		}
		if doc := t.Document(); doc.Failure != "" && doc.URL == state.Source {
			return true, nil // Chromium leaves such a page loading for ever
		}
		if now := state.Document + state.Ready; now != phase {
			phase, limit = now, driver.Grace(ctx, loadGrace)
			if state.Ready == "loading" {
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

// RunScript runs a caller's script, once. The value is nil for undefined.
func (t *Tab) RunScript(ctx context.Context, source string) (*string, error) {
	limit := time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline) * 9 / 10
	}
	// camofox gives up on a request at 30 seconds.
	limit = min(limit, 25*time.Second)
	args := driver.Object{"id": rand.Text(), "source": source, "limit": limit.Milliseconds()}
	result, err := callScript[scriptResult](ctx, t, "run", args)
	switch {
	case driver.Fatal(ctx, err) != nil:
		return nil, err
	case err != nil:
		return nil, fail.New(fail.Invalid, "the js gave no result: %w", err).
			WithFix("if it leaves the page, return before it does")
	case result.Late:
		return nil, fail.New(fail.Timeout, "timed out waiting for the js's promise").WithFix("make it settle sooner")
	case result.Thrown != "":
		return nil, fail.New(fail.Invalid, "the js failed: %.300q", result.Thrown).WithFix("correct the script")
	}
	return result.Value, nil
}

// Tree returns the page's accessibility tree and its state.
func (t *Tab) Tree(ctx context.Context) (tree string, state PageState, err error) {
	err = driver.Retry(ctx, func() error {
		raw, value, err := t.Snapshot(ctx, script("state", driver.Object{}))
		if err != nil {
			return err
		}
		tree = compact(raw)
		return json.Unmarshal([]byte(value), &state)
	})
	return tree, state, err
}

// KeepRefs records a Tree that the agent is about to see. A ref in a later target is looked up in it.
func (t *Tab) KeepRefs(tree string, state PageState) {
	t.shown.tree, t.shown.document = tree, state.Document
}

// Windowed returns the first words of a list that draws only the rows that are in sight, or "".
func (t *Tab) Windowed(ctx context.Context) string {
	words, _ := callScript[string](ctx, t, "windowed", nil) // a page that is leaving has none
	return words
}

// presence is what js/present.js says.
type presence struct{ Present, Invalid bool }

// Shows reports whether the page shows both text and an element that selector matches. Either may be empty.
func (t *Tab) Shows(ctx context.Context, text, selector string) (bool, error) {
	p, err := callScript[presence](ctx, t, "present", driver.Object{"text": fold(text), "selector": selector})
	if p.Invalid {
		err = fail.New(fail.Invalid, "%.100q is not a CSS selector", selector).WithFix("correct it, or wait for text")
	}
	return p.Present, err
}
