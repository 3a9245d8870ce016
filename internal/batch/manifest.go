package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/textfile"
)

const (
	manifestVersion = 1
	maxItemBytes    = 1 << 20
	// itemStart is how every line of a manifest begins, in every version.
	itemStart = `{"version":`
)

// An item is a line of a manifest: the latest outcome for one URL.
type item struct {
	Version int `json:"version"`
	// Key stands for the URL and for what was asked of it, in hexadecimal.
	Key         string   `json:"key"`
	URL         string   `json:"url"`
	Session     string   `json:"session,omitempty"`
	OK          bool     `json:"ok"`
	File        string   `json:"file,omitempty"`
	Size        int64    `json:"size,omitempty"`
	SHA256      string   `json:"sha256,omitempty"`
	Status      int      `json:"status,omitempty"`
	FinalURL    string   `json:"finalUrl,omitempty"`
	ContentType string   `json:"contentType,omitempty"`
	Title       string   `json:"title,omitempty"`
	Engine      string   `json:"engine,omitempty"`
	Route       string   `json:"route,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
	passage.Leads
	FetchedAt string        `json:"fetchedAt"`
	Error     *fail.Failure `json:"error,omitempty"`
}

// A manifestLine is what is needed of a manifest's line to find it again.
type manifestLine struct {
	key    uint64
	ok     bool
	offset int64
	text   []byte // valid until the next line is read
}

// scanManifest calls found for each whole line of f. It passes over those that a
// crash has torn, and returns how many there were.
func scanManifest(f *os.File, found func(manifestLine)) (torn int, err error) {
	in := bufio.NewReaderSize(io.NewSectionReader(f, 0, 1<<62), maxItemBytes)
	for offset := int64(0); ; {
		text, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return torn, err
		}
		if len(text) == 0 {
			return torn, nil
		}
		// Even a first line that a crash has cut short begins as itemStart does.
		start := bytes.Trim(text, "\x00\r\n\ufeff")
		if offset == 0 && !bytes.HasPrefix([]byte(itemStart), start[:min(len(start), len(itemStart))]) {
			return torn, fail.New(fail.Invalid, "%s is not a manifest of pacfetch's", f.Name()).
				WithFix("move it away, or choose another folder")
		}
		var head struct {
			Version int
			Key     string
			OK      bool
		}
		bad := json.Unmarshal(text, &head)
		if head.Version > manifestVersion {
			return torn, fail.New(fail.Invalid, "%s is in format version %d, and this pacfetch reads version %d",
				f.Name(), head.Version, manifestVersion).
				WithFix("upgrade pacfetch, or choose another folder")
		}
		if key, err := strconv.ParseUint(head.Key, 16, 64); bad == nil && err == nil {
			found(manifestLine{key, head.OK, offset, text})
		} else {
			torn++
		}
		offset += int64(len(text))
	}
}

// endLine ends f's last line if a crash has left it open.
func endLine(f *os.File) error {
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	last := make([]byte, 1)
	if _, err = f.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
		_, err = f.WriteString("\n")
	}
	return err
}

// compact closes the manifest f, and leaves in it only the latest line for each key.
func compact(f *os.File) error {
	defer f.Close()
	latest, lines := make(map[uint64]int64), 0
	torn, err := scanManifest(f, func(l manifestLine) {
		latest[l.key] = l.offset
		lines++
	})
	if err != nil || torn == 0 && lines == len(latest) {
		return err
	}
	part, err := createPart(f.Name())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(part)
	_, err = scanManifest(f, func(l manifestLine) {
		if latest[l.key] == l.offset {
			_, _ = out.Write(l.text) // Flush reports it
		}
	})
	// Windows does not replace a file that is open, here or in another shard.
	// That is no error, since a manifest that was not compacted is still valid.
	err = textfile.Commit(part, f.Name(), cmp.Or(err, out.Flush(), part.Sync(), f.Close()))
	if _, inUse := errors.AsType[*os.LinkError](err); inUse {
		return nil
	}
	return err
}
