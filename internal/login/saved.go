package login

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
)

// version is that of a saved login's format.
const version = 1

// Saved are one user's saved logins.
// Its methods take names as SessionName returns them, and are safe for concurrent use.
type Saved struct {
	Store Store

	saving sync.Mutex // held while a login is changed
	parsed atomic.Pointer[parsedLogin]
}

// A parsedLogin spares parsing the same bytes for every fetch.
type parsedLogin struct {
	data  []byte
	login *Login
}

// Load returns a session's saved login, or nil. The caller must not change it.
func (s *Saved) Load(name string) (*Login, error) {
	const startAnew = "delete it with `pacfetch cookies clear` or browser_session's forget, or use another session"
	data, err := s.Store.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fail.New(fail.Engine, "cannot read the saved login of session %s: %w", name, err).
			WithFix("check --state-dir")
	}
	if last := s.parsed.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.login, nil
	}
	l := new(Login)
	switch err := json.Unmarshal(data, l); {
	case l.Version > version:
		return nil, fail.New(fail.Engine, "the login of session %s was saved by a newer pacfetch", name).
			WithFix("upgrade, or " + startAnew)
	case err != nil || l.Version < 1:
		return nil, fail.New(fail.Engine, "the saved login of session %s is damaged", name).WithFix(startAnew)
	}
	s.parsed.Store(&parsedLogin{data, l})
	return l, nil
}

// For returns the sessions whose saved logins have cookies for host. It passes over those that cannot be read.
func (s *Saved) For(host string) []string {
	names, _ := s.Store.Names()
	return slices.DeleteFunc(names, func(name string) bool {
		l, _ := s.Load(name)
		return l == nil || !slices.ContainsFunc(l.Cookies, func(c cookie.Cookie) bool { return c.Covers(host) })
	})
}

// locked runs change while nothing else changes a saved login.
func (s *Saved) locked(ctx context.Context, change func() error) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	unlock, err := s.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// Update saves and returns what change makes of a session's saved login,
// which is nil if there is none. If change returns nil, nothing is saved.
func (s *Saved) Update(ctx context.Context, name string, change func(*Login) *Login) (l *Login, err error) {
	err = s.locked(ctx, func() error {
		if l, err = s.Load(name); err != nil {
			return err
		}
		l = change(l)
		if l == nil {
			return nil
		}
		l.Version = version
		data, _ := json.Marshal(l) // its numbers are finite
		if len(data) > MaxBytes {
			return fail.New(fail.TooLarge, "the login of session %s is over the limit of %d bytes", name, MaxBytes).
				WithFix("log in with a new session, and save that")
		}
		return s.Store.Save(name, data)
	})
	if err != nil && !fail.IsExplained(err) {
		err = fail.New(fail.Engine, "cannot save the login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	return l, err
}

// Delete deletes a session's saved login, if it has one.
func (s *Saved) Delete(ctx context.Context, name string) error {
	if err := s.locked(ctx, func() error { return s.Store.Delete(name) }); err != nil {
		return fail.New(fail.Engine, "cannot delete the saved login of session %s: %w", name, err).
			WithFix("check --state-dir")
	}
	return nil
}
