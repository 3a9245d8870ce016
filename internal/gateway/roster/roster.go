// Package roster keeps the gateway's users and the hashes of their bearer
// tokens, in a file that commands can change while the gateway runs.
package roster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"golang.org/x/text/unicode/norm"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

const (
	fileName     = "tokens.json"
	fileVersion  = 1
	maxFileBytes = 16 << 20
	maxNameRunes = 64
)

// A User is one entry of the roster.
type User struct {
	Name string `json:"name"`
	// ID keys the user's stored state. It outlives a token, but not a purge.
	ID string `json:"id"`
	// Hash is the SHA-256 of the token, in hex. It is empty once the token is revoked.
	Hash string `json:"sha256,omitempty"`
	// Changed is when the token was added or revoked.
	Changed time.Time `json:"changed"`
}

// A Roster is the file's content.
type Roster struct {
	Version int    `json:"version"`
	Users   []User `json:"users"`
	// Purged holds the IDs whose stored state is to be deleted. An ID's mere
	// absence deletes nothing, so that losing this file loses no login.
	Purged []string `json:"purged,omitempty"`
}

// Read returns the roster of a state folder, which is empty if there is none yet.
func Read(dir string) (Roster, error) {
	path := filepath.Join(dir, fileName)
	data, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Roster{Version: fileVersion}, nil
	}
	if err != nil {
		return Roster{}, folderError(err)
	}
	var r Roster
	err = json.Unmarshal(data, &r)
	if r.Version > fileVersion {
		return r, fail.New(fail.Invalid, "%s is in format version %d, and this pacfetch reads version %d",
			path, r.Version, fileVersion).
			WithFix("upgrade pacfetch")
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return r, fail.New(fail.Invalid, "%s is damaged: %w", path, err).WithFix("repair it, or restore it from a backup")
	}
	return r, nil
}

func (r Roster) check() error {
	if r.Version != fileVersion {
		return errors.New("it has no version")
	}
	seen := make(map[string]bool)
	for _, u := range r.Users {
		// Two entries with one ID would share their logins.
		if u.Name == "" || u.ID == "" || seen[u.ID] {
			return errors.New("each user needs a name and an id of their own")
		}
		seen[u.ID] = true
	}
	return nil
}

func folderError(err error) error {
	return fail.New(fail.Invalid, "cannot use the state folder: %w", err).
		WithFix("give --state-dir a folder that this account owns")
}

// Add gives the named user a token and returns it. known reports that the
// user had one before, and so finds their connections and logins again.
func Add(dir, name string) (token string, known bool, err error) {
	if name, err = parseName(name); err != nil {
		return "", false, err
	}
	token = "pft_" + strings.ToLower(rand.Text()+rand.Text())
	err = update(dir, func(r *Roster) error {
		i := r.index(name)
		known = i >= 0
		if !known {
			i, r.Users = len(r.Users), append(r.Users, User{Name: name, ID: rand.Text()})
		}
		u := &r.Users[i]
		if u.Hash != "" {
			return fail.New(fail.Invalid, "%s already has a token", u.Name).
				WithFix("to replace it, run `pacfetch token revoke " + u.Name + "` first")
		}
		u.Hash, u.Changed = hash(token), now()
		return nil
	})
	if err != nil {
		return "", false, err
	}
	return token, known, nil
}

// Revoke ends the named user's token. With purge it also forgets the user, and
// has the gateway delete what it stores for them.
func Revoke(dir, name string, purge bool) error {
	if strings.HasPrefix(strings.TrimSpace(name), "pft_") {
		return fail.New(fail.Invalid, "that is a token, not a name").WithFix("`pacfetch token list` shows the names")
	}
	name, err := parseName(name)
	if err != nil {
		return err
	}
	return update(dir, func(r *Roster) error {
		switch i := r.index(name); {
		case i < 0:
			return fail.New(fail.Invalid, "there is no user %s in %s", name, dir).
				WithFix("`pacfetch token list` shows the names")
		case purge:
			r.Purged = append(r.Purged, r.Users[i].ID)
			r.Users = slices.Delete(r.Users, i, i+1)
		case r.Users[i].Hash != "":
			r.Users[i].Hash, r.Users[i].Changed = "", now()
		}
		return nil
	})
}

func (r Roster) index(name string) int {
	return slices.IndexFunc(r.Users, func(u User) bool { return strings.EqualFold(u.Name, name) })
}

// parseName accepts only what shows plainly, since a person decides by the
// name whether to hand over an account.
func parseName(name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	isBanned := func(r rune) bool { return !isWord(r) && !unicode.IsMark(r) && !strings.ContainsRune("._-@+", r) }
	first, _ := utf8.DecodeRuneInString(name)
	if !isWord(first) || utf8.RuneCountInString(name) > maxNameRunes || strings.ContainsFunc(name, isBanned) {
		return "", fail.New(fail.Invalid, "%.80q is not a user name", name).
			WithFix("use up to 64 letters, digits and . _ - @ +, starting with a letter or digit")
	}
	return name, nil
}

// update changes the file under a lock, so that commands run at once lose nothing.
func update(dir string, change func(*Roster) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return folderError(err)
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), 30*time.Second, errors.New("another command holds it"))
	defer cancel()
	lock := flock.New(filepath.Join(dir, "tokens.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return folderError(fmt.Errorf("lock %v: %w", lock, cmp.Or(context.Cause(ctx), err)))
	}
	defer lock.Close()
	r, err := Read(dir)
	if err != nil {
		return err
	}
	if err := change(&r); err != nil {
		return err
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = textfile.Write(filepath.Join(dir, fileName), append(data, '\n'), 0o600)
	}
	if err != nil {
		return folderError(err)
	}
	return nil
}

// hash needs no salt or stretching: a token is 260 random bits.
func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
