package login

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// A Store keeps saved logins by the names of their sessions. The bytes are
// secret. It must be safe for concurrent use.
type Store interface {
	Names() ([]string, error)
	// Load returns fs.ErrNotExist if there is none.
	Load(name string) ([]byte, error)
	Save(name string, data []byte) error
	// Delete does nothing if there is none.
	Delete(name string) error
	// Lock keeps other processes from changing the store until unlock is called.
	Lock(ctx context.Context) (unlock func(), err error)
}

// A FileStore is a folder of logins that only the user can read. If its name is empty it holds none.
type FileStore string

// InStateDir returns the Store under --state-dir, which may be empty.
func InStateDir(dir string) FileStore {
	if dir == "" {
		return ""
	}
	return FileStore(filepath.Join(dir, "logins"))
}

func (dir FileStore) path(name string) string {
	return filepath.Join(string(dir), "session-"+name+".json") // the prefix avoids the names that Windows reserves
}

// Names implements Store.
func (dir FileStore) Names() (names []string, err error) {
	entries, err := os.ReadDir(string(dir))
	for _, e := range entries {
		if name, ok := strings.CutPrefix(e.Name(), "session-"); ok && strings.HasSuffix(name, ".json") {
			names = append(names, strings.TrimSuffix(name, ".json"))
		}
	}
	return names, err
}

// Load implements Store.
func (dir FileStore) Load(name string) ([]byte, error) {
	if dir == "" {
		return nil, fs.ErrNotExist
	}
	return textfile.Read(dir.path(name), MaxBytes)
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

// SessionName returns name in canonical form, which is safe in a file's name.
func SessionName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" {
		return DefaultSession, nil
	}
	forbidden := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if len(name) > 64 || strings.ContainsFunc(name, forbidden) {
		return "", fail.New(fail.Invalid, "%.70q is not a session name", name).
			WithFix("use up to 64 letters, digits, - and _")
	}
	return name, nil
}
