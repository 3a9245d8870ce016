package browser

import (
	"context"
	"fmt"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// Navigate loads address in a session, starting it if need be. engine may be empty.
func (m *Manager) Navigate(ctx context.Context, name, engine, address string) (Page, error) {
	u, err := weburl.Parse(address)
	if err != nil {
		return Page{}, err
	}
	if err := m.opts.Router.Client(route.Access{}).Check(u); err != nil {
		return Page{}, err
	}
	return m.do(ctx, call{session: name, engine: engine, starts: true, step: func(ctx context.Context, s *session, _ *Page) error {
		if _, err := s.syncTabs(ctx); err != nil {
			return err
		}
		if s.lost != "" {
			s.pending = append(s.pending, "this is a new browser: the session's earlier page state, and any login that was not saved, were lost when "+s.lost)
			s.lost = ""
		}
		a, err := s.view.load(ctx, u)
		if err != nil {
			return err
		}
		s.here = a
		s.remember(a.Storage)
		return s.arrived()
	}})
}

// A Move is a navigation that needs no address.
type Move string

// The moves.
const (
	Back   Move = "back"
	Reload Move = "reload"
)

// Go moves back, or reloads the page.
func (m *Manager) Go(ctx context.Context, name string, where Move) (Page, error) {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, _ *Page) error {
		before, err := s.look(ctx)
		if err != nil {
			return err
		}
		if before.isBlank() {
			return s.errNoPage()
		}
		s.view.resetTrace()
		move := s.view.Back
		if where == Reload {
			move = s.view.Reload
		}
		if err := move(ctx); driver.Fatal(ctx, err) != nil {
			return err
		}
		limit, moved := driver.Grace(ctx, startGrace), false
		err = driver.Poll(ctx, func() (bool, error) {
			now, err := s.view.state(ctx, driver.Object{})
			moved = now.Document != before.Document || now.URL != before.URL
			return moved || time.Now().After(limit), err
		})
		if err != nil {
			return err
		}
		if err := s.land(ctx); err != nil {
			return err
		}
		if where == Back && (!moved || s.here.isBlank()) {
			return fail.New(fail.Invalid, "this tab has no earlier page").WithFix("navigate to a URL, or change tabs with browser_tabs")
		}
		return nil
	}})
}

// look catches up with the tabs, and returns the state of the active one.
func (s *session) look(ctx context.Context) (state pageState, err error) {
	if _, err := s.syncTabs(ctx); err != nil {
		return state, err
	}
	err = s.inLiveTab(ctx, func() (err error) {
		state, err = s.view.state(ctx, driver.Object{})
		return err
	})
	if err == nil {
		s.settleAt(ctx, state)
	}
	return state, err
}

// lookAtPage is look, for a call that is pointless without a page of the site's.
func (s *session) lookAtPage(ctx context.Context) (pageState, error) {
	state, err := s.look(ctx)
	if err != nil {
		return state, err
	}
	return state, s.usable()
}

func (s *session) usable() error {
	switch {
	case s.here.failure != nil && (s.here.Broken || s.here.url == nil):
		return s.here.failure
	case s.here.isBlank():
		return s.errNoPage()
	}
	return nil
}

// land waits for the page that has just come, and judges it.
func (s *session) land(ctx context.Context) error {
	state, err := s.view.awaitLoad(ctx)
	if err != nil {
		return err
	}
	s.settleAt(ctx, state)
	return s.arrived()
}

// A Condition is something to wait for. With neither Text nor Selector, it is the page's load event.
type Condition struct {
	Text, Selector string
	Timeout        time.Duration // the Manager's if 0
}

func (c Condition) String() string {
	switch {
	case c.Text != "" && c.Selector != "":
		return fmt.Sprintf("the text %.100q and an element %.100q", c.Text, c.Selector)
	case c.Text != "":
		return fmt.Sprintf("the text %.100q", c.Text)
	case c.Selector != "":
		return fmt.Sprintf("an element %.100q", c.Selector)
	}
	return "the page's load"
}

// presence is what a page says of a Condition.
type presence struct{ Present, Invalid bool }

// Wait waits until c holds.
func (m *Manager) Wait(ctx context.Context, name string, c Condition) (Page, error) {
	if c.Timeout < 0 {
		return Page{}, fail.New(fail.Invalid, "timeout is negative").WithFix("give a number of seconds")
	}
	if c.Timeout == 0 {
		c.Timeout = m.opts.Timeout
	}
	// Running out of patience is not a sign of a stuck browser, so the call itself has longer.
	return m.do(ctx, call{session: name, timeout: c.Timeout + 10*time.Second, step: func(ctx context.Context, s *session, page *Page) error {
		limit := time.Now().Add(c.Timeout)
		before, err := s.lookAtPage(ctx)
		if err != nil {
			return err
		}
		var met bool
		err = driver.Poll(ctx, func() (_ bool, err error) {
			err = s.inLiveTab(ctx, func() (err error) {
				met, err = s.holds(ctx, c)
				return err
			})
			return met || time.Now().After(limit), driver.Fatal(ctx, err)
		})
		if err != nil {
			return err
		}
		after, err := s.lookAtPage(ctx)
		if err == nil && after.Document != before.Document {
			err = s.arrived()
		}
		if err == nil && !met {
			err = fail.New(fail.Timeout, "timed out after %v waiting for %v", c.Timeout, c).WithFix("take a browser_snapshot to see what the page shows")
		}
		if err == nil {
			page.Content = "waited for " + c.String()
		}
		return err
	}})
}

func (s *session) holds(ctx context.Context, c Condition) (bool, error) {
	if c.Text == "" && c.Selector == "" {
		state, err := s.view.state(ctx, driver.Object{})
		return state.Ready == "complete", err
	}
	p, err := callScript[presence](ctx, s.view, "present", driver.Object{"text": fold(c.Text), "selector": c.Selector})
	if p.Invalid {
		err = fail.New(fail.Invalid, "%.100q is not a CSS selector", c.Selector).WithFix("correct it, or wait for text")
	}
	return p.Present, err
}
