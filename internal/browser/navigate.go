package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/route"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// An Admit waits until robots.txt and pacing let address be requested. Call done when the request has ended.
type Admit func(ctx context.Context, address string) (done func(), err error)

// A Navigation says where a session is to go: to a URL, or else by a Move.
type Navigation struct {
	URL  string
	Move Move
	// Engine is for a session that is not yet open. It may be empty.
	Engine string
	// Admit may be nil.
	Admit Admit

	newTab bool
}

// Navigate loads a page in a session. With a URL, it starts the session if need be.
func (m *Manager) Navigate(ctx context.Context, name string, n Navigation) verdict.Result {
	// Agents often give a move in place of the URL.
	if move := Move(n.URL); n.Move == "" && !n.newTab && (move == Back || move == Reload) {
		n.Move, n.URL = move, ""
	}
	switch {
	case (n.URL == "") == (n.Move == ""):
		err := fail.New(fail.Invalid, "browser_navigate takes a url or an action").WithFix("give one of the two")
		return verdict.Failed("", err)
	case n.Move != "":
		return m.move(ctx, name, n.Move)
	}
	u, err := weburl.Parse(n.URL)
	if err != nil {
		return verdict.Failed("", err)
	}
	if err := m.opts.Router.Client(route.Access{}).Check(u); err != nil {
		return verdict.Failed("", err)
	}
	if n.Admit != nil {
		admitting, cancel := context.WithTimeout(ctx, m.opts.Timeout)
		defer cancel()
		done, err := n.Admit(admitting, n.URL)
		if err != nil {
			return verdict.Failed("", err)
		}
		defer done()
	}
	c := call{session: name, engine: n.Engine, starts: !n.newTab}
	c.step = func(ctx context.Context, s *session, _ *verdict.Result) error {
		if _, err := s.syncTabs(ctx); err != nil {
			return err
		}
		if n.newTab {
			if err := s.changeTabs(ctx, NewTab, ""); err != nil {
				return err
			}
		}
		if s.lost != "" {
			s.note("this is a new browser: the session's earlier page state, " +
				"and any login that was not saved, were lost when " + s.lost)
			s.lost = ""
		}
		a, err := s.view.load(ctx, u)
		if errors.Is(err, engines.ErrNotPage) {
			cancelled := driver.PollFor(ctx, startGrace, func() (bool, error) { return s.hasDownload(ctx), nil })
			if cancelled == nil && len(s.downloads) > 0 {
				return s.awaitDownloads(ctx)
			}
		}
		if err != nil {
			return err
		}
		s.here = a
		return s.reportArrival(ctx, u)
	}
	return m.do(ctx, c)
}

// A Move is a navigation that needs no address.
type Move string

// The moves.
const (
	Back   Move = "back"
	Reload Move = "reload"
)

func (m *Manager) move(ctx context.Context, name string, where Move) verdict.Result {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, _ *verdict.Result) error {
		before, err := s.look(ctx)
		if err != nil {
			return err
		}
		if before.IsBlank() {
			return s.errNoPage()
		}
		s.view.client.Reset(ctx)
		move := s.view.Back
		if where == Reload {
			move = s.view.Reload
		}
		if err := move(ctx); driver.Fatal(ctx, err) != nil {
			return err
		}
		var moved bool
		err = driver.PollFor(ctx, startGrace, func() (bool, error) {
			now, err := s.view.State(ctx)
			moved = now.Document != before.Document || now.URL != before.URL
			return moved, err
		})
		if err != nil {
			return err
		}
		if err := s.awaitArrival(ctx); err != nil {
			return err
		}
		if where == Back && (!moved || s.here.IsBlank()) {
			return fail.New(fail.Invalid, "this tab has no earlier page").
				WithFix("navigate to a URL, or change tabs with browser_tabs")
		}
		return nil
	}})
}

// look catches up with the tabs, and returns the state of the active one.
func (s *session) look(ctx context.Context) (state act.PageState, err error) {
	if _, err := s.syncTabs(ctx); err != nil {
		return state, err
	}
	err = s.inLiveTab(ctx, func() (err error) {
		state, err = s.view.State(ctx)
		return err
	})
	if err == nil {
		s.setHere(ctx, state)
	}
	return state, err
}

// lookAtPage is look, for a call that is pointless without a page of the site's.
func (s *session) lookAtPage(ctx context.Context) (act.PageState, error) {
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
	case s.here.IsBlank():
		return s.errNoPage()
	}
	return nil
}

// awaitArrival waits for the page that has just come, and judges it.
func (s *session) awaitArrival(ctx context.Context) error {
	state, err := s.view.AwaitLoad(ctx)
	if err != nil {
		return err
	}
	s.setHere(ctx, state)
	return s.reportArrival(ctx, nil)
}

// patience is how long a session waits for a page to stop being a shell or a challenge.
func patience(need signs.Need) time.Duration {
	if need == signs.NeedChallenge {
		return 5 * time.Second
	}
	return time.Second
}

// reportArrival gives the verdict on a page that the call has just loaded. asked is nil if the call named no address.
func (s *session) reportArrival(ctx context.Context, asked *url.URL) (err error) {
	a, shows := s.here, signs.Signs{Empty: s.here.Broken}
	if a.failure == nil && a.url != nil && !a.Broken {
		if a, shows, err = s.view.awaitContent(ctx, asked, patience); err != nil {
			return err
		}
		a.HTML = ""
		if a.hop == "" && a.Document == s.here.Document {
			a.hop = s.here.hop
		}
		s.here = a
	}
	if a.failure != nil || a.url == nil {
		return a.failure
	}
	notes, warnings := s.view.remarks(a)
	notes = append(notes, s.view.client.Detours(a.url)...)
	if err := a.errPDF(); err != nil {
		notes = append(notes, err.Error())
	}
	v := verdict.Judge(verdict.Answer{
		Asked: cmp.Or(asked, a.url), URL: a.url, Status: a.Status, Header: a.header, Route: a.route(), Signs: shows,
	}).Advised("the page is open, so wait for it with browser_wait, or look at it with browser_snapshot")
	// A session is where people sign in, and where a page has all the time that it needs.
	switch {
	case v.Failure == nil && shows.Thin && shows.Form == signs.PasswordForm && shows.Notice == signs.NoNotice:
		notes, v.Warnings = append(notes, v.Warnings...), nil
	case v.Failure == nil:
	case v.Failure.Kind == fail.Login:
		notes = append(notes, v.Failure.Cause+"; sign in with browser_fill and browser_click")
	case v.Failure.Kind == fail.Unrendered:
		warnings = append(warnings, v.Failure.Error())
	case v.Failure.Kind == fail.HTTP && !a.Broken:
		err = v.Failure.WithFix(v.Failure.Fix + "; the page is open, and browser_snapshot shows what it says")
	default:
		err = v.Failure
	}
	s.note(notes...)
	s.warn(append(warnings, v.Warnings...)...)
	return err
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

// Wait waits until c holds.
func (m *Manager) Wait(ctx context.Context, name string, c Condition) verdict.Result {
	if c.Timeout < 0 {
		return verdict.Failed("", fail.New(fail.Invalid, "timeout is negative").WithFix("give a number of seconds"))
	}
	c.Timeout = cmp.Or(c.Timeout, m.opts.Timeout)
	// Running out of patience is not a sign of a stuck browser, so the call itself has longer.
	waiting := call{session: name, timeout: c.Timeout + 10*time.Second}
	waiting.step = func(ctx context.Context, s *session, page *verdict.Result) error {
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
			err = s.reportArrival(ctx, nil)
		}
		if err == nil && !met {
			err = fail.New(fail.Timeout, "timed out after %v waiting for %v", c.Timeout, c).
				WithFix("take a browser_snapshot to see what the page shows")
		}
		if err == nil {
			page.Content = "waited for " + c.String()
		}
		return err
	}
	return m.do(ctx, waiting)
}

func (s *session) holds(ctx context.Context, c Condition) (bool, error) {
	if c.Text == "" && c.Selector == "" {
		state, err := s.view.State(ctx)
		return state.Ready == "complete", err
	}
	return s.view.Shows(ctx, c.Text, c.Selector)
}
