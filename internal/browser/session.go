package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// A session is a named browser with cookies of its own.
type session struct {
	m    *Manager
	name string
	turn chan struct{} // holds a token while a call has the session

	login liveLogin

	// These are guarded by m.mu.
	status  Status
	used    time.Time
	callers int // that have the turn or wait for it

	// The rest belongs to the call whose turn it is.
	driver driver.Driver
	expiry *time.Timer
	lost   string // why the page that the agent knows is gone, until it navigates
	running
}

// running is the part of a session that ends with its browser.
type running struct {
	view      *view // nil if there is no browser
	suspect   bool  // a call was given up on, and may have left the browser stuck
	here      arrival
	tabs      tabList
	reading   reading
	downloads []driver.Download // not yet told of
	slow      []string          // the paths of those that a call has stopped waiting for
	notes     []string          // for the next Result, as are warnings
	warnings  []string
}

// A step is the work of one call. It runs in a live browser.
type step func(context.Context, *session, *verdict.Result) error

// A call is a step with the rules for running it.
type call struct {
	session, engine string
	// starts marks a step that needs no earlier page, and is safe to repeat in a new browser.
	starts  bool
	timeout time.Duration // the Manager's if 0
	step    step
}

// do runs a call. Its Result says where the session is, as far as that is known, even if the call fails.
func (m *Manager) do(ctx context.Context, c call) verdict.Result {
	ctx, cancel := m.bind(ctx)
	defer cancel()
	c.timeout = cmp.Or(c.timeout, m.opts.Timeout)
	waiting, cancel := context.WithTimeout(ctx, c.timeout+launchTimeout)
	defer cancel()
	s, err := m.enter(waiting, c.session)
	if err != nil {
		return verdict.Failed("", err)
	}
	page := verdict.Result{OK: true}
	defer s.leave()
	defer s.renew()
	err = s.attempt(ctx, c, &page)
	if errors.Is(err, driver.ErrLost) && c.starts && s.lost != "" {
		err = s.attempt(ctx, c, &page)
	}
	if err := s.keepLogin(); err != nil {
		s.warn("the saved login was not brought up to date: " + cause(err))
	}
	s.describe(&page)
	if err != nil {
		page.Fail(s.explain(ctx, err))
	}
	return page
}

func (s *session) release() { <-s.turn }

func (s *session) note(notes ...string)    { s.notes = append(s.notes, notes...) }
func (s *session) warn(warnings ...string) { s.warnings = append(s.warnings, warnings...) }

// cause returns what went wrong, without the advice.
func cause(err error) string { return fail.From(err, fail.Engine).Cause }

func (s *session) attempt(ctx context.Context, c call, page *verdict.Result) error {
	s.endIfCleared()
	if err := s.ensure(ctx, c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err := s.catchUp(ctx)
	if err == nil {
		err = c.step(ctx, s, page)
	}
	// A page may begin a download by itself, or a slow one may have ended.
	if ctx.Err() == nil && !errors.Is(err, driver.ErrLost) && s.hasDownload(ctx) {
		if lost := s.keepDownloads(); lost != nil {
			s.warn(lost.Error())
		}
	}
	switch {
	case errors.Is(err, driver.ErrLost):
		s.discard(Broken, "its browser crashed or stopped answering")
	case err != nil && ctx.Err() != nil:
		err, s.suspect = s.view.giveUp(ctx, err), true
	}
	return err
}

// ensure gives s a browser that answers, or says why the call cannot go on.
func (s *session) ensure(ctx context.Context, c call) error {
	if s.view != nil && s.suspect && !s.resume(ctx) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.discard(Broken, "its browser stopped answering")
	}
	switch {
	case s.view != nil && c.engine != "" && c.engine != s.view.name:
		return fail.New(fail.Invalid, "session %s is open in %s", s.name, s.view.name).
			WithFix("close it first, or name another session")
	case s.view == nil && c.starts:
		return s.start(ctx, c.engine)
	case s.lost != "" && !c.starts:
		return driver.ErrLost
	case s.view == nil:
		return s.errNoPage()
	}
	return nil
}

func (s *session) errNoPage() error {
	return fail.New(fail.Invalid, "session %s has no page open", s.name).WithFix("call browser_navigate first")
}

// resume reports whether a suspect browser answers, and if so reopens a gate that Abort has shut.
func (s *session) resume(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	if _, err := s.view.State(ctx); err != nil {
		return false
	}
	s.suspect = false
	return s.view.gate.Relay != nil || s.view.gate.Open() == nil
}

func (s *session) start(ctx context.Context, engine string) (err error) {
	if engine != "" || s.driver == nil {
		p, err := s.m.choose(engine)
		if err != nil {
			return err
		}
		s.driver = p
	}
	saved, err := s.m.saved.Load(s.name)
	if err != nil {
		return err
	}
	if err := s.m.reserve(s, s.driver.Traits().Name); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	client := s.m.opts.Router.Client(route.Access{})
	b, err := s.m.start(ctx, s.driver, client)
	if err == nil {
		s.view = &view{b, client}
		err = b.Begin(ctx, saved)
	}
	if err == nil {
		_, err = s.syncTabs(ctx)
	}
	if err == nil {
		err = s.login.startSync(ctx, b, saved)
	}
	if err != nil {
		s.discard("", s.lost)
		s.driver = nil
		if fail.IsExplained(err) {
			return err
		}
		return fail.New(fail.Engine, "cannot open session %s: %v", s.name, err).WithFix("try again, or run health")
	}
	if saved != nil {
		s.note("the saved login was restored")
	}
	return nil
}

// discard stops the browser. why is what to tell the agent, if it had a page to lose.
func (s *session) discard(state State, why string) {
	if s.expiry != nil {
		s.expiry.Stop()
	}
	s.login.stopSync()
	if s.view != nil {
		s.view.stop()
	}
	s.running, s.lost = running{}, why
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.status = Status{State: state, Engine: s.status.Engine, Saved: s.status.Saved}
}

// setHere records where the tab is. While its document is the same, a failure and a known route are kept.
func (s *session) setHere(ctx context.Context, state act.PageState) {
	if state.Document != s.here.Document || s.here.failure == nil {
		was := s.here
		s.here = s.view.identify(ctx, nil, state)
		if was.Document == state.Document && s.here.hop == "" {
			s.here.hop, s.here.Status = was.hop, was.Status
		}
	}
}

func (s *session) describe(page *verdict.Result) {
	if s.view == nil {
		return
	}
	page.Status, page.Engine, page.Route = s.here.Status, s.view.name, s.here.hop
	page.URL, page.Title = text.Brief(weburl.Redact(s.here.URL), 2000), text.OneLine(s.here.Title)
	page.Content = text.Clean(page.Content)
	page.Notes, page.Warnings = slices.Compact(append(s.notes, s.view.Notes()...)), slices.Compact(s.warnings)
	s.notes, s.warnings = nil, nil
}

// explain turns any error into one fit to show.
func (s *session) explain(ctx context.Context, err error) error {
	if fail.IsExplained(err) {
		return err
	}
	switch {
	case errors.Is(err, driver.ErrLost):
		return fail.New(fail.Engine, "session %s lost its page, and any login that was not saved: %s", s.name, s.lost).
			WithFix("call browser_navigate to start again; " +
				"if an action was under way, check whether it took effect before repeating it")
	case ctx.Err() != nil:
		return fail.New(fail.Timeout, "the call was cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return fail.New(fail.Timeout, "timed out waiting for the page in session %s", s.name).
			WithFix("an action may have taken effect, so take a browser_snapshot before repeating it")
	}
	return fail.New(fail.Engine, "%s: %w", s.driver.Traits().Name, err).
		WithFix("take a browser_snapshot to see how the page stands")
}
