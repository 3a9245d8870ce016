package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
)

// A liveLogin ties a running browser to its saved login, which fetches and other
// processes change too. Each side passes on only what it changed, so none undoes
// another's work. It has a lock of its own, so that a fetch never waits for a call.
type liveLogin struct {
	mu      sync.Mutex
	browser *instance        // nil if there is none
	stored  *driver.Login    // the saved login as the browser last had it, or nil
	owed    []driver.Storage // changed outside the browser, and not yet put in it
	refused *driver.Login    // what the browser held when it could not take owed, or nil
}

// cookieTimeout is how long a running browser has to give or take cookies.
const cookieTimeout = 10 * time.Second

// Cookies returns a session's cookies: its browser's if that is running, and else
// its saved login's, read anew. Saved ones that have expired are among them.
// It returns nil only if there is no such login.
func (m *Manager) Cookies(ctx context.Context, session string) ([]cookie.Cookie, error) {
	l, err := m.login(ctx, session)
	if l == nil {
		return nil, err
	}
	return append([]cookie.Cookie{}, l.Cookies...), nil
}

// Renew merges the cookies that a fetch was given into a session's browser and
// its saved login, whichever it has. One that has expired is deleted.
func (m *Manager) Renew(ctx context.Context, session string, changed []cookie.Cookie) error {
	return m.renew(ctx, session, driver.Login{Cookies: changed})
}

// lockLogin returns a session's canonical name and its liveLogin, locked.
func (m *Manager) lockLogin(session string) (string, *liveLogin, error) {
	name, err := sessionName(session)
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

// login returns a session's login as it stands, or nil. The caller must not change it.
func (m *Manager) login(ctx context.Context, session string) (*driver.Login, error) {
	name, live, err := m.lockLogin(session)
	if err != nil {
		return nil, err
	}
	defer live.mu.Unlock()
	saved, err := m.loadLogin(name)
	if err != nil || live.browser == nil {
		return saved, err
	}
	asking, cancel := context.WithTimeout(ctx, cookieTimeout)
	defer cancel()
	var own *driver.Login
	if err = live.catchUp(asking, saved); err == nil {
		own, err = live.browser.Export(asking)
	}
	switch _, ours := errors.AsType[*fail.Error](err); {
	case err == nil:
	case saved != nil:
		return saved, nil
	case ours:
		return nil, err
	default:
		return nil, fail.New(fail.Engine, "the browser of session %s did not give its cookies: %w", name, err).WithFix("call browser_navigate, and sign in again")
	}
	var expired driver.Login
	if saved != nil {
		expired.Cookies = slices.DeleteFunc(slices.Clone(saved.Cookies), func(c cookie.Cookie) bool { return !c.Expired() })
	}
	return expired.With(own.Then(live.due(own))), nil
}

func (m *Manager) renew(ctx context.Context, session string, changes driver.Login) error {
	if changes.IsEmpty() {
		return nil
	}
	name, live, err := m.lockLogin(session)
	if err != nil {
		return err
	}
	defer live.mu.Unlock()
	saved, err := m.updateLogin(ctx, name, func(saved *driver.Login) *driver.Login {
		if saved == nil { // it was never saved, or has been forgotten
			return nil
		}
		return saved.With(changes)
	})
	if err != nil || live.browser == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cookieTimeout)
	defer cancel()
	if err = live.put(ctx, saved.Since(live.stored).Then(changes)); err == nil {
		live.stored = saved
	} else if saved == nil {
		return fail.New(fail.Engine, "the browser of session %s did not take the renewed cookies: %w", name, err)
	}
	return nil // a browser that is behind its saved login catches up later
}

// catchUp gives the browser what has changed in its saved login. l.mu is held.
func (l *liveLogin) catchUp(ctx context.Context, saved *driver.Login) error {
	err := l.put(ctx, saved.Since(l.stored))
	if err == nil {
		l.stored = saved
	}
	return err
}

// put gives the browser changed cookies. Storage needs a tab, so it waits for the session's next call. l.mu is held.
func (l *liveLogin) put(ctx context.Context, changes driver.Login) error {
	if len(changes.Cookies) > 0 {
		if err := l.browser.SetCookies(ctx, changes.Cookies); err != nil {
			return err
		}
	}
	if len(changes.Origins) > 0 {
		l.owed, l.refused = driver.Login{Origins: l.owed}.Then(driver.Login{Origins: changes.Origins}).Origins, nil
	}
	return nil
}

// due returns the storage that is owed to a browser which holds own, with what it has written since it refused that. l.mu is held.
func (l *liveLogin) due(own *driver.Login) (changes driver.Login) {
	for _, s := range l.owed {
		if l.refused != nil {
			s = s.WithWrites(l.refused, own)
		}
		changes.Origins = append(changes.Origins, s)
	}
	return changes
}

// tie sets the browser, which was started with saved. Both may be nil.
func (l *liveLogin) tie(b *instance, saved *driver.Login) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.browser, l.stored, l.owed, l.refused = b, saved, nil, nil
}

func (l *liveLogin) isSaved() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stored != nil
}

// catchUp brings the browser up to date with its saved login, before a call.
func (s *session) catchUp(ctx context.Context) error {
	s.login.mu.Lock()
	defer s.login.mu.Unlock()
	saved, err := s.m.loadLogin(s.name)
	if err != nil {
		return nil // the browser has its own login, and a save reports the damage
	}
	if err := s.login.catchUp(ctx, saved); err != nil || len(s.login.owed) == 0 || s.login.refused != nil {
		return err
	}
	if err = s.view.SetStorage(ctx, s.login.owed); errors.Is(err, errors.ErrUnsupported) {
		s.login.refused, _ = s.view.Export(ctx)
		return nil // it has them when it next starts
	} else if err == nil {
		s.login.owed = nil
	}
	return err
}

// save stores the browser's login, with what others have changed in the saved one meanwhile.
// Without create it does nothing if the saved login has been deleted, which is the user's later word.
func (s *session) save(ctx context.Context, create bool) (*driver.Login, error) {
	live := &s.login
	live.mu.Lock()
	defer live.mu.Unlock()
	own, err := s.view.Export(ctx)
	if err != nil {
		return nil, err
	}
	var others driver.Login
	saved, err := s.m.updateLogin(ctx, s.name, func(saved *driver.Login) *driver.Login {
		if saved == nil && !create {
			return nil
		}
		others = live.due(own).Then(saved.Since(live.stored))
		return own.With(others)
	})
	if err != nil {
		return nil, err
	}
	live.stored = saved
	return saved, live.put(ctx, others)
}
