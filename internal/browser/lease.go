package browser

import (
	"context"
	"fmt"
	"time"

	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// Prepare starts a session's browser ahead of its first page. engine may be empty.
func (m *Manager) Prepare(ctx context.Context, name, engine string) verdict.Result {
	c := call{session: name, engine: engine, starts: true}
	c.step = func(ctx context.Context, s *session, page *verdict.Result) error {
		page.Content = "session " + s.name + " is ready"
		_, err := s.syncTabs(ctx)
		return err
	}
	return m.do(ctx, c)
}

// Save stores a session's cookies and local storage. From then on they are
// restored whenever it starts, and kept up to date while it is open.
func (m *Manager) Save(ctx context.Context, name string) verdict.Result {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *verdict.Result) error {
		s.login.mu.Lock()
		defer s.login.mu.Unlock()
		l, err := s.login.push(ctx, m.saved, s.name, true)
		if err == nil {
			page.Content = fmt.Sprintf("saved session %s (cookies: %d, sites with storage: %d)",
				s.name, len(l.Cookies), len(l.Origins))
		}
		return err
	}})
}

// End closes a session, and with forget deletes its saved login.
func (m *Manager) End(ctx context.Context, name string, forget bool) verdict.Result {
	ctx, cancel := context.WithTimeout(ctx, m.opts.Timeout)
	defer cancel()
	s, err := m.enter(ctx, name)
	if err != nil {
		return verdict.Failed("", err)
	}
	defer s.leave()
	outcome := "session " + s.name + " is closed"
	if s.view == nil {
		outcome = "session " + s.name + " was not open"
	}
	if forget {
		if err := m.saved.Delete(ctx, s.name); err != nil {
			return verdict.Failed("", err)
		}
		s.login.stopSync()
		outcome += ", and has no saved login now"
	}
	s.end("")
	s.driver = nil
	return verdict.Result{OK: true, Content: outcome}
}

// end stops a browser in good order, first bringing its saved login up to date if it has one.
func (s *session) end(state State) {
	s.suspect = false // this is the last chance, however long it takes
	if err := s.keepLogin(); err != nil {
		s.m.opts.Log.Warn("the saved login was not brought up to date", "session", s.name, "error", err)
	}
	var why string
	if state == Expired {
		why = fmt.Sprintf("it was closed after %v without use", s.m.opts.IdleTimeout)
	}
	s.discard(state, why)
}

// renew starts the session's idle time anew, after a call.
func (s *session) renew() {
	saved := s.login.isSaved()
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.used = time.Now()
	if s.view == nil {
		return
	}
	s.status = Status{State: Ready, Engine: s.view.name, URL: weburl.Redact(s.here.URL), Saved: saved}
	s.scheduleUpkeep()
}

// upkeepEvery is how often an idle session stores what its pages have renewed by themselves.
const upkeepEvery = 2 * time.Second

func (s *session) scheduleUpkeep() {
	if s.expiry != nil {
		s.expiry.Stop()
	}
	s.expiry = time.AfterFunc(min(upkeepEvery, s.m.opts.IdleTimeout), s.upkeep)
}

// upkeep runs between calls. It ends a session that is idle or whose login is deleted, and else saves its login.
func (s *session) upkeep() {
	s.turn <- struct{}{}
	defer s.release()
	s.endIfCleared()
	switch {
	case s.view == nil:
	case time.Since(s.used) >= s.m.opts.IdleTimeout:
		s.end(Expired)
	default:
		_ = s.keepLogin() // the next call tries again, and reports it
		s.scheduleUpkeep()
	}
}
