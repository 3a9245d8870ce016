// Package vault stores each gateway user's secrets in bbolt, encrypted.
//
// The bucket "meta" holds the format's version and a value that proves the key.
// The bucket "users" holds a bucket for each user, and that a bucket for each kind
// of value. Values are sealed with AES-256-GCM and bound to their place, so one
// that is moved to another user does not open.
package vault

import (
	"crypto/cipher"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"pacfetch/internal/fail"
)

const (
	fileName    = "gateway.db"
	fileVersion = "1"

	metaBucket  = "meta"
	usersBucket = "users"
)

// A Vault is an open database. It is safe for concurrent use.
type Vault struct {
	db   *bbolt.DB
	aead cipher.AEAD
}

// Open opens the vault in a state folder, making it if there is none.
func Open(dir string, key Key) (v *Vault, err error) {
	path := filepath.Join(dir, fileName)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fail.New(fail.Invalid, "cannot make the state folder: %w", err).
			WithFix("give --state-dir a folder that this account owns")
	}
	var db *bbolt.DB
	if err = verify(path); err == nil {
		db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fail.New(fail.Invalid, "another pacfetch serve is using %s", dir).
			WithFix("stop it, or give this one its own --state-dir")
	}
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot open %s: %w", path, err).
			WithFix("check its owner, restore it from a backup, or move it away and have users connect again")
	}
	v = &Vault{db: db}
	if err := db.Update(func(tx *bbolt.Tx) error { return v.prepare(tx, dir, key) }); err != nil {
		db.Close()
		return nil, fail.From(err, fail.Invalid)
	}
	return v, nil
}

// verify checks the file at path, if there is one. Opened for writing, a
// damaged file makes bbolt panic with the file still open, mapped and locked.
func verify(path string) (err error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return nil
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it is damaged: %v", p)
		}
	}()
	return db.View(func(tx *bbolt.Tx) (err error) {
		if tx.Size() > info.Size() {
			return errors.New("it is damaged: its end is missing")
		}
		// Check runs in a goroutine of its own, where a fault is fatal, so visit every page here first.
		tx.Inspect()
		for problem := range tx.Check() {
			err = fmt.Errorf("it is damaged: %w", problem)
		}
		return err
	})
}

// prepare checks the version and the key, or records them in a new database.
func (v *Vault) prepare(tx *bbolt.Tx, dir string, key Key) (err error) {
	meta := tx.Bucket([]byte(metaBucket))
	if meta != nil {
		if version := string(meta.Get([]byte("version"))); version != fileVersion {
			return fail.New(fail.Invalid, "%s is in format version %.10q, and this pacfetch reads version %s",
				v.db.Path(), version, fileVersion).
				WithFix("upgrade pacfetch")
		}
	}
	if v.aead, err = key.cipher(dir, meta == nil); err != nil {
		return err
	}
	if meta == nil {
		return v.create(tx)
	}
	if _, err := v.aead.Open(nil, nil, meta.Get([]byte("proof")), []byte(metaBucket)); err == nil {
		return nil
	}
	source, fix := key.source(dir), lostKeyFix
	if _, err := os.Stat(source + pendingSuffix); err == nil {
		fix = "a rotation was cut short, so move " + source + pendingSuffix + " to " + source
	}
	return fail.New(fail.Invalid, "the key from %s is not the one that %s was encrypted with", source, v.db.Path()).
		WithFix(fix)
}

func (v *Vault) create(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucket([]byte(metaBucket))
	if err != nil {
		return err
	}
	_, err = tx.CreateBucket([]byte(usersBucket))
	return errors.Join(err,
		meta.Put([]byte("version"), []byte(fileVersion)),
		meta.Put([]byte("proof"), v.aead.Seal(nil, nil, nil, []byte(metaBucket))))
}

// Close closes the database.
func (v *Vault) Close() error { return v.db.Close() }

// Purge deletes all that is stored for the users with the given IDs.
func (v *Vault) Purge(users []string) error {
	if len(users) == 0 {
		return nil
	}
	return v.db.Update(func(tx *bbolt.Tx) error {
		for _, id := range users {
			err := tx.Bucket([]byte(usersBucket)).DeleteBucket([]byte(id))
			if err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
				return err
			}
		}
		return nil
	})
}

// A Store holds one user's values of one kind, by name. A change is on disk,
// whole, when its method returns.
type Store struct {
	vault      *Vault
	user, kind string
}

// Store returns a user's values of one kind.
func (v *Vault) Store(user, kind string) Store { return Store{v, user, kind} }

// place is the data that a value's seal covers besides the value.
func (s Store) place(name string) []byte { return fmt.Appendf(nil, "%q %q %q", s.user, s.kind, name) }

// bucket returns nil for a store that was never used.
func (s Store) bucket(tx *bbolt.Tx) *bbolt.Bucket {
	if user := tx.Bucket([]byte(usersBucket)).Bucket([]byte(s.user)); user != nil {
		return user.Bucket([]byte(s.kind))
	}
	return nil
}

// Load returns the value of the given name. If there is none, the error is os.ErrNotExist.
func (s Store) Load(name string) (value []byte, err error) {
	err = s.vault.db.View(func(tx *bbolt.Tx) error {
		b := s.bucket(tx)
		if b == nil || b.Get([]byte(name)) == nil {
			return os.ErrNotExist
		}
		value, err = s.vault.aead.Open(nil, nil, b.Get([]byte(name)), s.place(name))
		return err
	})
	return value, err
}

// Put stores a value.
func (s Store) Put(name string, value []byte) error {
	sealed := s.vault.aead.Seal(nil, nil, value, s.place(name))
	return s.vault.db.Update(func(tx *bbolt.Tx) error {
		user, err := tx.Bucket([]byte(usersBucket)).CreateBucketIfNotExists([]byte(s.user))
		if err != nil {
			return err
		}
		b, err := user.CreateBucketIfNotExists([]byte(s.kind))
		if err != nil {
			return err
		}
		return b.Put([]byte(name), sealed)
	})
}

// Delete removes a value, if there is one.
func (s Store) Delete(name string) error {
	return s.vault.db.Update(func(tx *bbolt.Tx) error {
		if b := s.bucket(tx); b != nil {
			return b.Delete([]byte(name))
		}
		return nil
	})
}

// Names returns the names of the values, in order.
func (s Store) Names() (names []string, err error) {
	err = s.vault.db.View(func(tx *bbolt.Tx) error {
		b := s.bucket(tx)
		if b == nil {
			return nil
		}
		return b.ForEach(func(name, _ []byte) error {
			names = append(names, string(name))
			return nil
		})
	})
	return names, err
}
