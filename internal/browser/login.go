package browser

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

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

const (
	loginVersion  = 1
	maxLoginBytes = 32 << 20
)

func (dir FileStore) path(name string) string {
	return filepath.Join(string(dir), "session-"+name+".json") // the prefix avoids the names that Windows reserves
}

// Load implements Store.
func (dir FileStore) Load(name string) ([]byte, error) {
	if dir == "" {
		return nil, nil
	}
	data, err := textfile.Read(dir.path(name), maxLoginBytes)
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

// A login is what keeps a user signed in. Without its version, its JSON form is what both programs read and write.
type login struct {
	Version int       `json:"version,omitempty"`
	Cookies []cookie  `json:"cookies"`
	Origins []storage `json:"origins"`
}

type cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"` // with a leading dot if subdomains get it too
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // in Unix seconds, or -1 for a session cookie
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

func (c cookie) expired() bool { return c.Expires > 0 && c.Expires < float64(time.Now().Unix()) }

type storage struct {
	Origin string `json:"origin"`
	Items  []item `json:"localStorage"`
}

type item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (l *login) liveCookies() []cookie {
	return slices.DeleteFunc(append([]cookie{}, l.Cookies...), cookie.expired)
}

// setStorage replaces what l holds for an origin.
func (l *login) setStorage(s storage) {
	l.Origins = slices.DeleteFunc(l.Origins, func(old storage) bool { return old.Origin == s.Origin })
	if len(s.Items) > 0 && strings.HasPrefix(s.Origin, "http") {
		l.Origins = append(l.Origins, s)
	}
}

// writeState writes l for a program to read.
func (l *login) writeState(path string) error {
	data, err := json.Marshal(login{Cookies: l.liveCookies(), Origins: append([]storage{}, l.Origins...)})
	if err != nil {
		return err
	}
	return textfile.Write(path, data, 0o600)
}

// readState reads a login that a program wrote.
func readState(path string) (*login, error) {
	data, err := readOwn(path, maxLoginBytes)
	if err != nil {
		return nil, err
	}
	l := new(login)
	return l, json.Unmarshal(data, l)
}

// loadLogin returns a session's saved login and its bytes, or nils.
func loadLogin(store Store, name string) (*login, []byte, error) {
	const startAnew = "delete it with `pacfetch cookies clear` or browser_session's forget, or use another session"
	data, err := store.Load(name)
	if err != nil {
		return nil, nil, fail.New(fail.Engine, "cannot read the saved login of session %s: %w", name, err).WithFix("check --state-dir")
	}
	if data == nil {
		return nil, nil, nil
	}
	l := new(login)
	switch err := json.Unmarshal(data, l); {
	case l.Version > loginVersion:
		return nil, nil, fail.New(fail.Engine, "the login of session %s was saved by a newer pacfetch", name).WithFix("upgrade, or " + startAnew)
	case err != nil || l.Version < 1:
		return nil, nil, fail.New(fail.Engine, "the saved login of session %s is damaged", name).WithFix(startAnew)
	}
	return l, data, nil
}

// saveLogin returns the bytes that it stored.
func saveLogin(store Store, name string, l *login) ([]byte, error) {
	data, err := json.Marshal(login{Version: loginVersion, Cookies: l.liveCookies(), Origins: append([]storage{}, l.Origins...)})
	if err == nil && len(data) > maxLoginBytes {
		return nil, fail.New(fail.TooLarge, "the login of session %s is over the limit of %d bytes", name, maxLoginBytes).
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
