package browser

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
	// startGrace is how long a navigation or a tab may take to show, once it is known to be coming.
	startGrace = 3 * time.Second
	// maxInput is the most text or script that a call takes. camofox takes bodies of 100 KB.
	maxInput = 64 << 10
)

// Click clicks the element that target names. With accept, a dialog that asks for confirmation gets it.
func (m *Manager) Click(ctx context.Context, name, target string, accept bool) (Page, error) {
	t, err := parseTarget(target, false)
	if err != nil {
		return Page{}, err
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *Page) error {
		return s.actOn(ctx, t, accept, func(e element) error {
			if err := s.click(ctx, e); err != nil {
				return err
			}
			page.Content = fmt.Sprint("clicked ", e)
			return nil
		})
	}})
}

// click is never repeated once it may have landed. It waits only for what covers the element to go.
func (s *session) click(ctx context.Context, e element) error {
	limit := driver.Grace(ctx, startGrace)
	before := s.here.Document
	var refusal error
	err := driver.Poll(ctx, func() (bool, error) {
		refusal = s.view.Perform(ctx, driver.Click, e.Selector, "")
		return !errors.Is(refusal, driver.ErrCovered) || time.Now().After(limit), driver.Fatal(ctx, refusal)
	})
	if err != nil || refusal == nil {
		return err
	}
	refused := fail.New(fail.Invalid, "cannot click %v: %w", e, refusal).WithFix("take a browser_snapshot to see how the page stands")
	if errors.Is(refusal, driver.ErrReplaced) {
		return refused
	}
	// camofox reports a failure when the page that a click leads to is slow.
	if now, err := s.view.state(ctx, driver.Object{}); err != nil || now.Landed || now.Document != before {
		return err
	}
	return refused
}

// Evaluate runs a script in the page, once, and gives up to maxLength bytes of its value.
func (m *Manager) Evaluate(ctx context.Context, name, js string, maxLength int) (Page, error) {
	if strings.TrimSpace(js) == "" || len(js) > maxInput {
		return Page{}, fail.New(fail.Invalid, "js is empty, or longer than %d bytes", maxInput).WithFix("give an expression such as document.title")
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *Page) error {
		if _, err := s.lookAtPage(ctx); err != nil {
			return err
		}
		return s.act(ctx, false, func() error {
			value, err := s.view.runScript(ctx, js)
			if value != nil {
				page.Content = *value
			} else if err == nil {
				page.Content = "undefined"
			}
			if size := len(page.Content); size > maxLength {
				page.Content = strings.ToValidUTF8(page.Content[:maxLength], "")
				s.pending = append(s.pending, fmt.Sprintf("the value is cut to %d of its %d bytes; have the script return a slice", len(page.Content), size))
			}
			return err
		})
	}})
}

func (s *session) actOn(ctx context.Context, t target, accept bool, action func(element) error) error {
	if _, err := s.lookAtPage(ctx); err != nil {
		return err
	}
	const maxTries = 3
	for tries := 1; ; tries++ {
		e, err := s.locate(ctx, t)
		if err != nil {
			return err
		}
		// A page may redraw the element before the action reaches it, and then nothing was done.
		if err := s.act(ctx, accept, func() error { return action(e) }); !errors.Is(err, driver.ErrReplaced) || tries == maxTries {
			return err
		}
	}
}

// settled is what an action was seen to set off.
type settled struct {
	Opening bool // a new tab
	Dialogs []struct {
		Kind, Message string
		Accepted      bool
	}
}

// act does action, once, and waits for what it sets off.
func (s *session) act(ctx context.Context, accept bool, action func() error) error {
	s.view.client.Reset()
	before := s.here.Document
	err := retry(ctx, func() error {
		_, err := callScript[struct{}](ctx, s.view, "watch", driver.Object{"accept": accept})
		return err
	})
	if err != nil {
		return err
	}
	failure := action()
	if ctx.Err() != nil {
		return failure
	}
	moved, err := s.follow(ctx)
	if err != nil {
		return err
	}
	if moved && errors.Is(failure, driver.ErrLost) {
		failure = nil // the action closed its own tab
	}
	err = s.inLiveTab(ctx, func() error {
		state, err := s.awaitOutcome(ctx, before, moved)
		if err != nil {
			return err
		}
		if state.Document != before {
			return s.land(ctx)
		}
		s.settleAt(ctx, state)
		return s.awaitDownloads(ctx)
	})
	return cmp.Or(failure, err)
}

// follow waits for the work that an action began, and reports whether it led to another tab.
func (s *session) follow(ctx context.Context) (moved bool, err error) {
	// This fails if the page is replaced or closed meanwhile, which is an outcome too.
	seen, err := callScript[settled](ctx, s.view, "settle", driver.Object{"limit": time.Until(driver.Grace(ctx, workGrace)).Milliseconds()})
	if err != nil && ctx.Err() != nil {
		return false, err
	}
	for _, d := range seen.Dialogs {
		note := driver.DialogNote(d.Kind, d.Message, d.Accepted)
		if !d.Accepted {
			note += "; to say yes, click again with accept"
		}
		s.pending = append(s.pending, note)
	}
	limit := driver.Grace(ctx, startGrace)
	err = driver.Poll(ctx, func() (_ bool, err error) {
		moved, err = s.syncTabs(ctx)
		return moved || !seen.Opening || s.hasDownload(ctx) || time.Now().After(limit), err
	})
	return moved, err
}

// awaitOutcome waits until the tab shows the page that is on its way, if one is.
func (s *session) awaitOutcome(ctx context.Context, before string, moved bool) (state pageState, err error) {
	limit := driver.Grace(ctx, startGrace)
	err = driver.Poll(ctx, func() (bool, error) {
		state, err = s.view.state(ctx, withParts)
		coming := (moved && state.isBlank() || (state.Leaving || state.Saving) && state.Document == before) && !s.hasDownload(ctx)
		return !coming || time.Now().After(limit), err
	})
	if err == nil && (state.Leaving || state.Saving) && state.Document == before && len(s.downloads) == 0 {
		s.pending = append(s.pending, "a navigation or a download began but nothing has come; a later call tells of it if it does")
	}
	return state, err
}
