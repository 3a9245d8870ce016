package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// A Store keeps saved logins by the names of their sessions. The bytes are
// secret. It must be safe for concurrent use.
type Store interface {
	// Load returns nil, and no error, if there is none.
	Load(name string) ([]byte, error)
	Save(name string, data []byte) error
	// Delete does nothing if there is none.
	Delete(name string) error
	// Lock keeps other processes from changing the store until unlock is called.
	Lock(ctx context.Context) (unlock func(), err error)
}

// A FileStore is a folder of logins that only the user can read. If its name is empty it holds none.
type FileStore string

const loginVersion = 1

func (dir FileStore) path(name string) string {
	return filepath.Join(string(dir), "session-"+name+".json") // the prefix avoids the names that Windows reserves
}

// Load implements Store.
func (dir FileStore) Load(name string) ([]byte, error) {
	if dir == "" {
		return nil, nil
	}
	data, err := textfile.Read(dir.path(name), driver.MaxLogin)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save implements Store.
func (dir FileStore) Save(name string, data []byte) error {
	if dir == "" {
		return errors.New("there is no state folder")
	}
	return textfile.Write(dir.path(name), data, 0o600)
}

// Delete implements Store.
func (dir FileStore) Delete(name string) error {
	if dir == "" {
		return nil
	}
	if err := os.Remove(dir.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Lock implements Store.
func (dir FileStore) Lock(ctx context.Context) (unlock func(), err error) {
	if dir == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(string(dir) + ".lock")
	_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// DefaultSession is the session of a call that names none.
const DefaultSession = "default"

// sessionName returns name in canonical form, which is safe in a file's name.
func sessionName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" {
		return DefaultSession, nil
	}
	if len(name) > 64 || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		return "", fail.New(fail.Invalid, "%.70q is not a session name", name).WithFix("use up to 64 letters, digits, - and _")
	}
	return name, nil
}

// A parsedLogin spares parsing the same bytes for every fetch.
type parsedLogin struct {
	data  []byte
	login *driver.Login
}

// loadLogin returns a session's saved login, or nil. The caller must not change it.
func (m *Manager) loadLogin(name string) (*driver.Login, error) {
	const startAnew = "delete it with `pacfetch cookies clear` or browser_session's forget, or use another session"
	data, err := m.opts.Store.Load(name)
	if err != nil {
		return nil, fail.New(fail.Engine, "cannot read the saved login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	if data == nil {
		return nil, nil
	}
	if last := m.parsed.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.login, nil
	}
	l := new(driver.Login)
	switch err := json.Unmarshal(data, l); {
	case l.Version > loginVersion:
		return nil, fail.New(fail.Engine, "the login of session %s was saved by a newer pacfetch", name).WithFix("upgrade, or " + startAnew)
	case err != nil || l.Version < 1:
		return nil, fail.New(fail.Engine, "the saved login of session %s is damaged", name).WithFix(startAnew)
	}
	m.parsed.Store(&parsedLogin{data, l})
	return l, nil
}

// withStore runs change while nothing else changes a saved login.
func (m *Manager) withStore(ctx context.Context, change func() error) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	unlock, err := m.opts.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// updateLogin saves and returns what change makes of a session's saved login,
// which is nil if there is none. If change returns nil, nothing is saved.
func (m *Manager) updateLogin(ctx context.Context, name string, change func(*driver.Login) *driver.Login) (l *driver.Login, err error) {
	err = m.withStore(ctx, func() error {
		if l, err = m.loadLogin(name); err != nil {
			return err
		}
		if l = change(l); l == nil {
			return nil
		}
		l.Version = loginVersion
		data, _ := json.Marshal(l) // its numbers are finite
		if len(data) > driver.MaxLogin {
			return fail.New(fail.TooLarge, "the login of session %s is over the limit of %d bytes", name, driver.MaxLogin).
				WithFix("log in with a new session, and save that")
		}
		return m.opts.Store.Save(name, data)
	})
	if _, ours := errors.AsType[*fail.Error](err); err != nil && !ours {
		err = fail.New(fail.Engine, "cannot save the login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	return l, err
}
