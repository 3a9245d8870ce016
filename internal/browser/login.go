package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/login"
)

// A liveLogin keeps a running browser and its saved login alike, while fetches and
// other processes change the saved one too. Where both have changed one cookie or
// item, the saved one wins. It has a lock of its own, so that a fetch never waits for a call.
type liveLogin struct {
	mu      sync.Mutex
	browser *instance    // nil if there is none
	held    *login.Login // what the browser held when it was last compared with the saved login
	stored  *login.Login // what was saved then; nil if the session has no saved login
	queued  login.Login  // changes to local storage; they wait for a call, as setting them takes a tab
	cleared bool         // the saved login has been deleted, so the browser's is not to be used again
}

// cookieTimeout is how long a running browser has to give or take cookies.
const cookieTimeout = 10 * time.Second

// Login returns a session's login as it stands, whether in its browser or saved, or nil if
// it has none. Saved cookies that have expired may be among it. The caller must not change it.
func (m *Manager) Login(ctx context.Context, session string) (*login.Login, error) {
	name, live, err := m.lockLogin(session)
	if err != nil {
		return nil, err
	}
	defer live.mu.Unlock()
	if live.browser == nil {
		return m.saved.Load(name)
	}
	now, err := live.push(ctx, m.saved, name, false)
	if err == nil {
		return now, nil
	}
	if saved, unread := m.saved.Load(name); saved != nil || unread != nil {
		return saved, unread
	}
	if fail.IsExplained(err) {
		return nil, err
	}
	return nil, fail.New(fail.Engine, "the browser of session %s did not give its cookies: %w", name, err).
		WithFix("call browser_navigate, and sign in again")
}

// Renew makes a fetch's changes to a session's browser and its saved login, whichever it has.
func (m *Manager) Renew(ctx context.Context, session string, changes login.Login) error {
	name, live, err := m.lockLogin(session)
	if err != nil {
		return err
	}
	defer live.mu.Unlock()
	saved, err := m.saved.Update(ctx, name, func(saved *login.Login) *login.Login {
		if saved == nil { // it was never saved, or has been deleted
			return nil
		}
		return saved.With(changes)
	})
	if err != nil || live.browser == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cookieTimeout)
	defer cancel()
	if saved != nil {
		_ = live.pull(ctx, saved) // a browser that is behind its saved login catches up later
	} else if err := live.put(ctx, changes); err != nil {
		return fail.New(fail.Engine, "the browser of session %s did not take the renewed cookies: %w", name, err)
	}
	return nil
}

// lockLogin returns a session's canonical name and its liveLogin, locked.
func (m *Manager) lockLogin(session string) (string, *liveLogin, error) {
	name, err := login.SessionName(session)
	if err != nil {
		return "", nil, err
	}
	live := new(liveLogin)
	m.mu.Lock()
	if s := m.sessions[name]; s != nil {
		live = &s.login
	}
	m.mu.Unlock()
	live.mu.Lock()
	return name, live, nil
}

// startSync begins to follow b, which has just been started with saved. saved may be nil.
func (l *liveLogin) startSync(ctx context.Context, b *instance, saved *login.Login) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.browser, l.stored = b, saved
	if saved != nil && !b.Attached {
		l.held, err = b.Export(ctx) // a browser may refuse or round a part of saved, which is no change
	}
	return err
}

func (l *liveLogin) stopSync() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.browser, l.held, l.stored, l.queued, l.cleared = nil, nil, nil, login.Login{}, false
}

func (l *liveLogin) isSaved() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stored != nil
}

// pull gives the browser what has changed in saved, which may be nil. l.mu is held.
func (l *liveLogin) pull(ctx context.Context, saved *login.Login) error {
	if saved == nil || saved == l.stored {
		return nil
	}
	err := l.put(ctx, saved.Since(l.stored))
	if err == nil {
		l.stored = saved
	}
	return err
}

// put gives the browser changed cookies at once, and queues the changes to storage for catchUp. l.mu is held.
func (l *liveLogin) put(ctx context.Context, changes login.Login) error {
	if err := l.browser.SetCookies(ctx, changes.Cookies); err != nil {
		return err
	}
	l.held = l.held.With(login.Login{Cookies: changes.Cookies})
	l.queued = l.queued.Then(login.Login{Origins: changes.Origins})
	return nil
}

// push stores what the browser has changed, if the session has a saved login or
// create is set, and returns the session's login as it then stands. What others have
// changed in the saved login meanwhile wins, and is given to the browser. l.mu is held.
func (l *liveLogin) push(ctx context.Context, logins *login.Saved, name string, create bool) (*login.Login, error) {
	ctx, cancel := context.WithTimeout(ctx, cookieTimeout)
	defer cancel()
	saved, err := l.load(logins, name)
	if err != nil || l.cleared && !create {
		return saved, err
	}
	own, err := l.browser.Export(ctx)
	if err != nil {
		return nil, err
	}
	changes := own.Since(l.held)
	if !l.queued.IsEmpty() { // what a page has written since is not to be undone
		l.queued = l.queued.Then(login.Login{Origins: changes.Origins})
	}
	if l.stored == nil {
		changes = *own.With(l.queued)
	}
	if saved == nil && !create {
		l.held = own
		return &changes, nil
	}
	if create || !changes.IsEmpty() {
		saved, err = logins.Update(ctx, name, func(saved *login.Login) *login.Login {
			if saved == nil && !create {
				return nil
			}
			return saved.With(changes.Then(saved.Since(l.stored))).Live()
		})
		if err != nil {
			return nil, err
		}
		l.stored = l.stored.With(changes)
	}
	l.held = own
	return saved, l.pull(ctx, saved)
}

// load returns the saved login, and notes if it has been deleted. l.mu is held.
func (l *liveLogin) load(logins *login.Saved, name string) (*login.Login, error) {
	saved, err := logins.Load(name)
	if err == nil && saved == nil && l.stored != nil {
		l.cleared = true
	}
	return saved, err
}

// endIfCleared stops a browser whose saved login has been deleted, since its pages hold more than cookies.
func (s *session) endIfCleared() {
	s.login.mu.Lock()
	_, _ = s.login.load(s.m.saved, s.name) // one that cannot be read has not been deleted
	cleared := s.login.cleared
	s.login.mu.Unlock()
	if cleared {
		s.discard(Expired, "its saved login was deleted")
	}
}

// catchUp brings the browser up to date with its saved login, before a call.
func (s *session) catchUp(ctx context.Context) error {
	l := &s.login
	l.mu.Lock()
	defer l.mu.Unlock()
	saved, _ := s.m.saved.Load(s.name) // the browser has its own login, and keepLogin reports the damage
	if err := l.pull(ctx, saved); err != nil || l.queued.IsEmpty() {
		return err
	}
	switch err := s.view.SetStorage(ctx, l.queued.Origins); {
	case err == nil:
		l.held, l.queued = l.held.With(l.queued), login.Login{}
	case !errors.Is(err, errors.ErrUnsupported): // such a browser gets it when it next starts
		return err
	}
	return nil
}

// keepLogin stores what the browser has changed of its saved login, if it has one and can tell.
func (s *session) keepLogin() error {
	s.login.mu.Lock()
	defer s.login.mu.Unlock()
	if s.login.stored == nil || s.suspect || s.view.Attached {
		return nil
	}
	_, err := s.login.push(context.Background(), s.m.saved, s.name, false)
	return err
}

// SavedFor returns the sessions whose saved logins have cookies for host.
func (m *Manager) SavedFor(host string) []string { return m.saved.For(host) }
