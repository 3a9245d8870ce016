package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

const (
	// workGrace is how long the requests and timers that an action sets off may take.
	workGrace = 3 * time.Second
	// coverGrace is how long a click waits for what covers its element to go.
	coverGrace = 3 * time.Second
	// maxInput is the most text or script that a call takes. camofox takes bodies of 100 KB.
	maxInput = 64 << 10
)

// An Action is something to do to a page. Making one checks its arguments, and needs no browser.
// To carry it out, call a Tab's Locate and then its Do.
type Action struct {
	// Tries is how many times to do that while Do fails with driver.ErrReplaced: the page
	// redrew the element before the action reached it, so nothing was done.
	Tries int

	target  *target // nil if it is for no element
	element element // what Locate last found
	accept  bool    // say yes to a dialog
	do      func(context.Context, *try) error
}

// onElement returns an Action that calls do with the element that text names.
func onElement(text string, field bool, do func(context.Context, *try) error) (Action, error) {
	t, err := parseTarget(text, field)
	return Action{Tries: 3, target: &t, do: do}, err
}

// An Outcome is what came of doing an Action once.
type Outcome struct {
	// Failure is the action's own. The page may have changed all the same.
	Failure error
	// Content says what was done, or is a script's value.
	Content         string
	Notes, Warnings []string
	// Opening means that a new tab is on its way.
	Opening bool
}

// A try is one doing of an Action.
type try struct {
	tab *Tab
	Outcome
	element  element
	document string // the page's, beforehand
}

// settled is what js/settle.js saw an action set off.
type settled struct {
	Opening bool
	Dialogs []struct {
		Kind, Message string
		Accepted      bool
	}
}

// Do does a, once, to the page whose PageState has document, and waits for the requests and timers that it sets off.
// An error means that a was not begun, or that ctx has ended.
func (t *Tab) Do(ctx context.Context, a Action, document string) (Outcome, error) {
	if _, err := retryScript[struct{}](ctx, t, "watch", driver.Object{"accept": a.accept}); err != nil {
		return Outcome{}, err
	}
	r := &try{tab: t, element: a.element, document: document}
	r.Failure = a.do(ctx, r)
	if ctx.Err() != nil {
		return r.Outcome, r.Failure
	}
	// This fails if the page is replaced or closed meanwhile, which is an outcome too.
	limit := time.Until(driver.Grace(ctx, workGrace))
	seen, err := callScript[settled](ctx, t, "settle", driver.Object{"limit": limit.Milliseconds()})
	if err != nil && ctx.Err() != nil {
		return r.Outcome, err
	}
	for _, d := range seen.Dialogs {
		note := driver.DialogNote(d.Kind, d.Message, d.Accepted)
		if !d.Accepted {
			note += "; to say yes, click again with accept"
		}
		r.Notes = append(r.Notes, note)
	}
	r.Opening = seen.Opening
	return r.Outcome, nil
}

// Click clicks the element that target names. With accept, a dialog that asks for confirmation gets it.
func Click(target string, accept bool) (Action, error) {
	a, err := onElement(target, false, func(ctx context.Context, r *try) error {
		err := r.click(ctx)
		if err == nil {
			r.Content = fmt.Sprint("clicked ", r.element)
		}
		return err
	})
	a.accept = accept
	return a, err
}

// click is never repeated once it may have landed. It waits only for what covers the element to go.
func (r *try) click(ctx context.Context) error {
	var refusal error
	err := driver.PollFor(ctx, coverGrace, func() (bool, error) {
		refusal = r.tab.Perform(ctx, driver.Click, r.element.Selector, "")
		return !errors.Is(refusal, driver.ErrCovered), driver.Fatal(ctx, refusal)
	})
	if err != nil || refusal == nil {
		return err
	}
	if !errors.Is(refusal, driver.ErrReplaced) {
		// camofox reports a failure when the page that a click leads to is slow.
		if now, err := r.tab.State(ctx); err != nil || now.Landed || now.Document != r.document {
			return err
		}
	}
	return fail.New(fail.Invalid, "cannot click %v: %w", r.element, refusal).
		WithFix("take a browser_snapshot to see how the page stands")
}

// Evaluate runs a script in the page, once, and gives up to maxLength bytes of its value.
func Evaluate(js string, maxLength int) (Action, error) {
	if strings.TrimSpace(js) == "" || len(js) > maxInput {
		return Action{}, fail.New(fail.Invalid, "js is empty, or longer than %d bytes", maxInput).
			WithFix("give an expression such as document.title")
	}
	return Action{Tries: 1, do: func(ctx context.Context, r *try) error {
		value, err := r.tab.RunScript(ctx, js)
		if err != nil {
			return err
		}
		r.Content = *cmp.Or(value, new("undefined"))
		if size := len(r.Content); size > maxLength {
			r.Content = strings.ToValidUTF8(r.Content[:maxLength], "")
			r.Notes = append(r.Notes, fmt.Sprintf(
				"the value is cut to %d of its %d bytes; have the script return a slice", len(r.Content), size))
		}
		return nil
	}}, nil
}
