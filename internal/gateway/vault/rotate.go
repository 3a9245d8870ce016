package vault

import (
	"cmp"
	"crypto/cipher"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// NewKeyVariable is the environment variable that holds the key to rotate to.
const NewKeyVariable = "PACFETCH_NEW_STATE_KEY"

// pendingSuffix marks the files of a rotation that has not finished.
const pendingSuffix = ".new"

// Rotate encrypts the vault in dir, which must not be open, with next in place of old.
// If next is the zero Key, it makes one and puts it in old's file. It returns where the new key is.
func Rotate(dir string, old, next Key) (source string, err error) {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); err != nil {
		return "", fail.New(fail.Invalid, "there is no gateway state to rotate: %w", err).
			WithFix("give the gateway's --state-dir")
	}
	replacesFile := next == Key{}
	if replacesFile && old.Text != "" {
		return "", fail.New(fail.Invalid, "the key is in %s, which this command cannot change", KeyVariable).
			WithFix("give the new key in " + NewKeyVariable + " or with --new-key-file")
	}
	v, err := Open(dir, old)
	if err != nil {
		return "", err
	}
	defer v.Close()
	keyFile := old.source(dir)
	if replacesFile { // the key is on disk before anything needs it
		next.File = keyFile + pendingSuffix
		if err := textfile.Write(next.File, []byte(newSecret()), 0o600); err != nil {
			return "", fail.New(fail.Invalid, "cannot write the new key: %w", err).
				WithFix("make one elsewhere, and give it with --new-key-file")
		}
	}
	aead, err := next.cipher(dir, true)
	if err != nil {
		e := fail.From(err, fail.Invalid)
		cause := strings.Replace(e.Cause, KeyVariable, NewKeyVariable, 1)
		return "", fail.New(fail.Invalid, "the new key cannot be used: %s", cause).WithFix(e.Fix)
	}
	// A file that was changed in place would keep the old values in its free pages.
	pending := path + pendingSuffix
	err = v.copyTo(pending, aead)
	if err == nil && os.Rename(pending, path) != nil {
		err = errors.Join(v.Close(), os.Rename(pending, path)) // Windows replaces no file that is open
	}
	if err != nil {
		os.Remove(pending)
		if replacesFile {
			os.Remove(next.File)
		}
		return "", fail.New(fail.Invalid, "cannot rotate the key, so the old one still holds: %w", err).
			WithFix("check the state folder's owner and free space")
	}
	if !replacesFile {
		return cmp.Or(next.File, NewKeyVariable), nil
	}
	if err := os.Rename(next.File, keyFile); err != nil {
		return "", fail.New(fail.Invalid, "the state now needs the key in %s: %w", next.File, err).
			WithFix("move it to " + keyFile)
	}
	return keyFile, nil
}

// copyTo writes a new vault at path, with v's values sealed by aead.
func (v *Vault) copyTo(path string, aead cipher.AEAD) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := bbolt.Open(path, 0o600, nil)
	if err != nil {
		return err
	}
	next := &Vault{db: db, aead: aead}
	if err := db.Update(next.create); err != nil {
		return errors.Join(err, db.Close())
	}
	err = v.db.View(func(tx *bbolt.Tx) error {
		users := tx.Bucket([]byte(usersBucket))
		return users.ForEachBucket(func(user []byte) error {
			return users.Bucket(user).ForEachBucket(func(kind []byte) error {
				return v.Store(string(user), string(kind)).copyTo(tx, next)
			})
		})
	})
	return errors.Join(err, db.Close())
}

// copyTo puts the values that s has in tx in the same place in other.
func (s Store) copyTo(tx *bbolt.Tx, other *Vault) error {
	return s.bucket(tx).ForEach(func(name, sealed []byte) error {
		place := s.place(string(name))
		value, err := s.vault.aead.Open(nil, nil, sealed, place)
		if err == nil {
			err = other.Store(s.user, s.kind).Put(string(name), value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		return nil
	})
}
