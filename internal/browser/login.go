package browser

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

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
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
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

// loadLogin returns a session's saved login and its bytes, or nils.
func loadLogin(store Store, name string) (*driver.Login, []byte, error) {
	const startAnew = "delete it with `pacfetch cookies clear` or browser_session's forget, or use another session"
	data, err := store.Load(name)
	if err != nil {
		return nil, nil, fail.New(fail.Engine, "cannot read the saved login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	if data == nil {
		return nil, nil, nil
	}
	l := new(driver.Login)
	switch err := json.Unmarshal(data, l); {
	case l.Version > loginVersion:
		return nil, nil, fail.New(fail.Engine, "the login of session %s was saved by a newer pacfetch", name).WithFix("upgrade, or " + startAnew)
	case err != nil || l.Version < 1:
		return nil, nil, fail.New(fail.Engine, "the saved login of session %s is damaged", name).WithFix(startAnew)
	}
	return l, data, nil
}

// saveLogin returns the bytes that it stored.
func saveLogin(store Store, name string, l *driver.Login) ([]byte, error) {
	live := l.Live()
	live.Version = loginVersion
	data, err := json.Marshal(live)
	if err == nil && len(data) > driver.MaxLogin {
		return nil, fail.New(fail.TooLarge, "the login of session %s is over the limit of %d bytes", name, driver.MaxLogin).
			WithFix("log in with a new session, and save that")
	}
	if err == nil {
		err = store.Save(name, data)
	}
	if err != nil {
		return nil, fail.New(fail.Engine, "cannot save the login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	return data, nil
}
