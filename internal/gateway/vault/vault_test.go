package vault

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

const fixtureKey = "a key for the fixture and nothing else"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, key Key) *Vault {
	t.Helper()
	v, err := Open(dir, key)
	check(t, err)
	t.Cleanup(func() { v.Close() })
	return v
}

func refused(t *testing.T, dir string, key Key, want string) {
	t.Helper()
	if _, err := Open(dir, key); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Open with %+v = %v, want %q", key, err, want)
	}
}

func fixture(t *testing.T) []byte {
	packed, err := os.ReadFile("testdata/v1.db.gz")
	check(t, err)
	z, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	data, err := io.ReadAll(z)
	check(t, err)
	return data
}

func dirWith(t *testing.T, db []byte) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, fileName), db, 0o600))
	return dir
}

func TestVersion1Opens(t *testing.T) {
	dir := dirWith(t, fixture(t))
	keyFile := filepath.Join(dir, "key.txt")
	check(t, os.WriteFile(keyFile, []byte("\ufeff"+fixtureKey+" \r\n"), 0o600))
	for _, key := range []Key{{Text: fixtureKey}, {File: keyFile}} {
		v := open(t, dir, key)
		if got, err := v.Store("alice", "connections").Load("corp"); string(got) != "a stored secret" {
			t.Errorf("with %+v, Get = %q, %v", key, got, err)
		}
		v.Close()
	}
}

func TestValuesOpenOnlyInTheirPlace(t *testing.T) {
	v := open(t, t.TempDir(), Key{})
	alice, bob := v.Store("alice", "logins"), v.Store("bob", "logins")
	check(t, errors.Join(alice.Put("wiki", []byte("alice's cookie")), bob.Put("mail", []byte("bob's cookie"))))
	if _, err := bob.Load("wiki"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("another user's name gave %v", err)
	}
	if data, _ := os.ReadFile(v.db.Path()); bytes.Contains(data, []byte("cookie")) {
		t.Error("the file holds a value in the clear")
	}
	check(t, v.db.Update(func(tx *bbolt.Tx) error {
		return bob.bucket(tx).Put([]byte("wiki"), alice.bucket(tx).Get([]byte("wiki")))
	}))
	if got, err := bob.Load("wiki"); err == nil {
		t.Errorf("a value moved to another user opened as %q", got)
	}
	check(t, errors.Join(bob.Delete("wiki"), v.Purge([]string{"alice", "nobody"})))
	hers, _ := alice.Names()
	if his, _ := bob.Names(); len(hers) != 0 || !slices.Equal(his, []string{"mail"}) {
		t.Errorf("after a purge and a deletion, the names are %q and %q", hers, his)
	}
}

func TestKeyMistakesLoseNothing(t *testing.T) {
	dir := t.TempDir()
	refused(t, dir, Key{Text: "short"}, "shorter than 32")
	refused(t, dir, Key{File: filepath.Join(dir, "none")}, "cannot read the key")
	v := open(t, dir, Key{})
	check(t, errors.Join(v.Store("u", "k").Put("n", []byte("kept")), v.Close()))

	keyFile := filepath.Join(dir, "gateway.key")
	refused(t, dir, Key{Text: fixtureKey}, "is not the one")
	check(t, os.Rename(keyFile, keyFile+".away"))
	refused(t, dir, Key{}, "give the original key")
	check(t, os.Rename(keyFile+".away", keyFile))
	if runtime.GOOS != "windows" {
		check(t, os.Chmod(keyFile, 0o644))
		refused(t, dir, Key{}, "chmod 600")
		check(t, os.Chmod(keyFile, 0o600))
	}
	if got, err := open(t, dir, Key{}).Store("u", "k").Load("n"); string(got) != "kept" {
		t.Errorf("Get = %q, %v", got, err)
	}
}

func TestDamagedAndNewerFiles(t *testing.T) {
	key, good := Key{Text: fixtureKey}, fixture(t)
	const head = 2 << 12 // the two meta pages
	for _, db := range [][]byte{[]byte("not a database"), good[:head+1<<12], slices.Concat(good[:head], make([]byte, len(good)-head))} {
		dir := dirWith(t, db)
		refused(t, dir, key, "restore it from a backup")
		// A file that was left open would still be locked.
		check(t, os.WriteFile(filepath.Join(dir, fileName), good, 0o600))
		open(t, dir, key)
	}
	dir := dirWith(t, good)
	v := open(t, dir, key)
	check(t, v.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte("version"), []byte("2")) }))
	v.Close()
	refused(t, dir, key, "upgrade pacfetch")
}

func allStores(v *Vault) (all []Store, err error) {
	err = v.db.View(func(tx *bbolt.Tx) error {
		users := tx.Bucket([]byte(usersBucket))
		return users.ForEachBucket(func(user []byte) error {
			return users.Bucket(user).ForEachBucket(func(kind []byte) error {
				all = append(all, v.Store(string(user), string(kind)))
				return nil
			})
		})
	})
	return all, err
}

func TestRotate(t *testing.T) {
	dir := dirWith(t, fixture(t))
	contents := func(key Key) map[string]string {
		v := open(t, dir, key)
		defer v.Close()
		stores, err := allStores(v)
		check(t, err)
		all := make(map[string]string)
		for _, s := range stores {
			names, err := s.Names()
			check(t, err)
			for _, name := range names {
				value, err := s.Load(name)
				check(t, err)
				all[string(s.place(name))] = string(value)
			}
		}
		return all
	}
	released, next := Key{Text: fixtureKey}, Key{Text: strings.Repeat("next", 8)}
	want := contents(released)
	for key, problem := range map[Key]string{{}: NewKeyVariable, {Text: "short"}: NewKeyVariable + " is shorter", {File: filepath.Join(dir, "none")}: "cannot read"} {
		if _, err := Rotate(dir, released, key); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("rotating to %+v: %v, want %q", key, err, problem)
		}
	}
	_, err := Rotate(dir, released, next)
	check(t, err)
	refused(t, dir, released, "not the one")

	keyFile := filepath.Join(dir, "gateway.key")
	check(t, os.WriteFile(keyFile, []byte(next.Text), 0o600))
	_, err = Rotate(dir, Key{}, Key{})
	check(t, err)
	refused(t, dir, next, "not the one")
	if got := contents(Key{}); len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("the vault holds %q, want %q", got, want)
	}

	// This is how a crash before the last step leaves it.
	check(t, os.Rename(keyFile, keyFile+pendingSuffix))
	check(t, os.WriteFile(keyFile, []byte(next.Text), 0o600))
	refused(t, dir, Key{}, "a rotation was cut short")
}
