package browser

import (
	"context"
	"fmt"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// Prepare starts a session's browser ahead of its first page. engine may be empty.
func (m *Manager) Prepare(ctx context.Context, name, engine string) (Page, error) {
	return m.do(ctx, call{session: name, engine: engine, starts: true, step: func(ctx context.Context, s *session, page *Page) error {
		page.Content = "session " + s.name + " is ready"
		_, err := s.syncTabs(ctx)
		return err
	}})
}

// Save stores a session's cookies and local storage. From then on they are
// restored whenever it starts, and saved again whenever it ends.
func (m *Manager) Save(ctx context.Context, name string) (Page, error) {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *Page) error {
		l, err := s.save(ctx, true)
		if err == nil {
			page.Content = fmt.Sprintf("saved session %s (cookies: %d, sites with storage: %d)", s.name, len(l.Cookies), len(l.Origins))
		}
		return err
	}})
}

// End closes a session, and with forget deletes its saved login.
func (m *Manager) End(ctx context.Context, name string, forget bool) (Page, error) {
	ctx, cancel := context.WithTimeout(ctx, m.opts.Timeout)
	defer cancel()
	s, err := m.enter(ctx, name)
	if err != nil {
		return Page{}, err
	}
	defer s.release()
	outcome := "session " + s.name + " is closed"
	if s.view == nil {
		outcome = "session " + s.name + " was not open"
	}
	if forget {
		if err := m.withStore(ctx, func() error { return m.opts.Store.Delete(s.name) }); err != nil {
			return Page{}, fail.New(fail.Engine, "cannot delete the saved login of session %s: %w", s.name, err).WithFix("check --state-dir")
		}
		s.login.tie(nil, nil)
		outcome += ", and has no saved login now"
	}
	s.end("")
	s.driver = nil
	return Page{Content: outcome}, nil
}

// end stops a browser in good order, first bringing its saved login up to date if it has one.
func (s *session) end(state State) {
	if s.view != nil && s.login.isSaved() {
		ctx, cancel := context.WithTimeout(context.Background(), cookieTimeout)
		defer cancel()
		if _, err := s.save(ctx, false); err != nil && !fail.Is(err, fail.Unsupported) {
			s.m.opts.Log.Warn("the saved login was not brought up to date", "session", s.name, "error", err)
		}
	}
	var why string
	if state == Expired {
		why = fmt.Sprintf("it was closed after %v without use", s.m.opts.IdleTimeout)
	}
	s.discard(state, why)
}

// renew starts the lease anew.
func (s *session) renew() {
	saved := s.login.isSaved()
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.used = time.Now()
	if s.view == nil {
		return
	}
	s.status = Status{State: Ready, Engine: s.view.name, URL: weburl.Redact(s.here.URL), Saved: saved}
	if s.expiry == nil {
		s.expiry = time.AfterFunc(s.m.opts.IdleTimeout, s.expire)
	} else {
		s.expiry.Reset(s.m.opts.IdleTimeout)
	}
}

func (s *session) expire() {
	s.turn <- struct{}{}
	defer s.release()
	if s.view != nil && time.Since(s.used) >= s.m.opts.IdleTimeout {
		s.end(Expired)
	}
}
