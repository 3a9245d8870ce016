package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
)

// maxFileBytes leaves room for Claude Code, which keeps its history in the same file.
const maxFileBytes = 256 << 20

// A table is a decoded JSON object or TOML table.
type table = map[string]any

// An editor changes single values in a text, and keeps the rest of its bytes.
type editor interface {
	// get returns the decoded value under a path of keys, or nil.
	get(path ...string) any
	// put writes a value there, with the tables that lead to it. A nil value removes what is there.
	put(value any, path ...string) error
	// Text returns the text with the changes so far.
	Text() []byte
}

// A File is a configuration file, with changes that Save writes.
type File struct {
	editor
	// Path has no link at its end.
	Path    string
	Changed bool

	original []byte
	mode     fs.FileMode // 0 for a new file
	// keepUTF16 is for a file that pacfetch reads. No client reads UTF-16, so theirs become UTF-8.
	keepUTF16 bool
	err       error // of the first change that failed
}

// open reads the file at path. One that is missing, or has no path, is empty.
func open(path string, isTOML bool) (f *File, err error) {
	f = &File{Path: followLinks(path)}
	if f.original, f.mode, err = read(f.Path); err != nil {
		return nil, fail.New(fail.Invalid, "cannot read %s: %w", f.Path, err).WithFix("check the path and its permissions")
	}
	decoded, err := textfile.DecodeChecked(f.original, "it")
	if err != nil {
		return nil, f.refusal(err)
	}
	parse := parseJSON
	if isTOML {
		parse = parseTOML
	}
	if f.editor, err = parse(decoded); err != nil {
		return nil, f.refusal(err)
	}
	return f, nil
}

func (f *File) refusal(cause error) error {
	return fail.New(fail.Invalid, "%s was left unchanged, because %w", f.Path, cause).
		WithFix("correct that, or edit it by hand; `pacfetch install CLIENT --print` shows an entry")
}

// set is like put, but a value that already means the same keeps its spelling.
func (f *File) set(value any, path ...string) {
	if f.err == nil && !same(f.get(path...), value) {
		f.Changed, f.err = true, f.put(value, path...)
	}
}

// table returns the table under path, or nil.
func (f *File) table(path ...string) table {
	t, _ := f.get(path...).(table)
	return t
}

// Save writes the changes, if there are any, and returns the path of a copy of
// the file as it was, if it held anything. On an error the file is as it was.
func (f *File) Save() (backup string, err error) {
	if f.Changed && f.err == nil {
		backup, f.err = f.replace()
	}
	if f.err != nil {
		return "", f.refusal(f.err)
	}
	return backup, nil
}

func (f *File) replace() (backup string, err error) {
	mode := cmp.Or(f.mode, 0o600) // a new file may come to hold secrets
	if mode&0o200 == 0 {
		return "", errors.New("it is read-only")
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return "", err
	}
	if len(f.original) > 0 {
		backup = f.Path + ".bak"
		for n := 2; exists(backup); n++ {
			backup = fmt.Sprintf("%s.%d.bak", f.Path, n)
		}
		if err := textfile.Write(backup, f.original, mode); err != nil {
			return "", err
		}
	}
	// Some clients save their file all the time.
	if now, _, err := read(f.Path); err != nil || !bytes.Equal(now, f.original) {
		return "", cmp.Or(err, errors.New("another program is changing it"))
	}
	return backup, textfile.Write(f.Path, f.encoded(), mode)
}

// encoded returns the text in the encoding that the original's byte order mark names.
func (f *File) encoded() []byte {
	data := f.Text()
	for mark, order := range map[string]unicode.Endianness{
		"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian,
	} {
		if f.keepUTF16 && bytes.HasPrefix(f.original, []byte(mark)) {
			data, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data) // it can encode any text
		}
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(f.original, mark) {
		return append(mark, data...)
	}
	return data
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

// read returns nothing for a missing file.
func read(path string) ([]byte, fs.FileMode, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, nil
	case err != nil:
		return nil, 0, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is not a regular file")
	}
	data, err := textfile.ReadRaw(path, maxFileBytes)
	return data, info.Mode().Perm(), err
}

// same reports whether two values are equal, whichever types of list hold them.
func same(a, b any) bool { return fmt.Sprintf("%q", a) == fmt.Sprintf("%q", b) }

// literal returns value as JSON, which for a string or a list of strings is TOML too.
// U+FFFD is escaped so that it cannot be taken for a byte of another encoding.
func literal(value any) string {
	return strings.NewReplacer("\x7f", `\u007f`, "\ufffd", `\ufffd`).Replace(text.BareJSON(value))
}

// lineEnd returns the line end that data uses.
func lineEnd(data []byte) string {
	for _, eol := range []string{"\r\n", "\n", "\r"} {
		if bytes.Contains(data, []byte(eol)) {
			return eol
		}
	}
	return "\n"
}

func sortedNames[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
