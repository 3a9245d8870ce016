package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// maxFileBytes leaves room for Claude Code, which keeps its history in the same file.
const maxFileBytes = 256 << 20

var errRemote = errors.New("its pacfetch entry is for a remote server")

// A Report says what Install did.
type Report struct {
	Changed bool
	// Backup is the path of a copy of the file as it was, if it existed and changed.
	Backup string
	// Removed are the entry's stale variables.
	Removed []string
	// Env is all the variables that the entry now has.
	Env map[string]string
}

// Snippet returns e as a configuration file of its own.
func (c Client) Snippet(e Entry) ([]byte, error) {
	text, _, err := c.edit(nil, e)
	return text, err
}

// edit returns text with e in it, and a Report that has only Removed and Env.
func (c Client) edit(text []byte, e Entry) ([]byte, Report, error) {
	if c.toml {
		return c.editTOML(text, e)
	}
	return c.editJSON(text, e)
}

// Install puts e into c's configuration at path. On an error the file is as it was.
func (c Client) Install(path string, e Entry) (r Report, err error) {
	path = followLinks(path)
	original, mode, err := read(path)
	if err != nil {
		return r, fail.New(fail.Invalid, "cannot read %s: %w", path, err).WithFix("check the path and its permissions")
	}
	text, err := textfile.DecodeChecked(original, "it")
	if err != nil {
		return r, fail.New(fail.Invalid, "%s was left unchanged, because %w", path, err)
	}
	edited, r, err := c.edit(text, e)
	if err != nil {
		return r, fail.New(fail.Invalid, "%s was left unchanged, because %w", path, err).
			WithFix(fmt.Sprintf("correct that, or add by hand what `pacfetch install %s --print` shows", c.Name))
	}
	if bytes.Equal(edited, text) {
		return r, nil
	}
	// UTF-8's mark stays. UTF-16 does not, since no client reads it.
	if mark := []byte("\ufeff"); bytes.HasPrefix(original, mark) {
		edited = slices.Concat(mark, edited)
	}
	if r.Backup, err = replace(path, original, edited, mode); err != nil {
		return r, fail.New(fail.Invalid, "cannot write %s: %w", path, err).
			WithFix(fmt.Sprintf("fix that and try again, or add by hand what `pacfetch install %s --print` shows", c.Name))
	}
	r.Changed = true
	return r, nil
}

// followLinks returns the file that path stands for, even if that is yet to be
// made, so that a link into a folder of dotfiles stays a link.
func followLinks(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// read returns nothing for a missing file, and a mode that suits the secrets it may come to hold.
func read(path string) ([]byte, fs.FileMode, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0o600, nil
	case err != nil:
		return nil, 0, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is not a regular file")
	}
	data, err := textfile.ReadRaw(path, maxFileBytes)
	return data, info.Mode().Perm(), err
}

func replace(path string, original, edited []byte, mode fs.FileMode) (backup string, err error) {
	if mode&0o200 == 0 {
		return "", errors.New("it is read-only")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if len(original) > 0 {
		backup = freeBackupPath(path)
		if err := textfile.Write(backup, original, mode); err != nil {
			return "", err
		}
	}
	// Some clients save their file all the time.
	if now, _, err := read(path); err != nil || !bytes.Equal(now, original) {
		return backup, cmp.Or(err, errors.New("another program is changing it"))
	}
	return backup, textfile.Write(path, edited, mode)
}

// freeBackupPath returns a name that no earlier backup has.
func freeBackupPath(path string) string {
	name := path + ".bak"
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s.%d.bak", path, n)
	}
}
