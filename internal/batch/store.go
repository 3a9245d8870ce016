package batch

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/login"
	"pacfetch/internal/memo"
	"pacfetch/internal/page"
	"pacfetch/internal/textfile"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// A Store is a folder with a file for each page, and a manifest of them. A
// page is done only if its file has the checksum that a manifest lists, which
// holds after any crash without a wait for the disk at each page.
// A nil Store saves nothing.
type Store struct {
	dir string
	// shape is what is asked of each page, and format its Format. Pages of another shape are other files: see key.
	shape  fetch.Request
	format page.Format
	// part marks this shard's unfinished pages, as another cut of the list may be at the same page.
	part   string
	unlock func()

	// manifests are this shard's and then the others'. saved indexes what they listed at the start.
	manifests []*os.File
	saved     map[uint64]place

	digests memo.Cache[string, []byte]

	mu sync.Mutex // held from writing a page until its line is written
}

// A place is where a line is, in which of a Store's manifests.
type place struct {
	offset   int64
	size     int32
	manifest int32
}

// OpenStore opens or makes the folder dir. Each shard writes a manifest of its
// own and reads them all, so shards may share a folder. A shard that is
// already at work there is refused.
func OpenStore(dir string, shape fetch.Request, shard Shard) (*Store, error) {
	if shape.Session != "" {
		shape.Session = cmp.Or(strings.ToLower(strings.TrimSpace(shape.Session)), login.DefaultSession)
	}
	s := &Store{dir: dir, shape: shape, saved: make(map[uint64]place)}
	s.format, _ = page.ParseFormat(shape.Format) // the fetch reports a bad one
	if shard.Count > 1 {
		s.part = fmt.Sprintf(".%d-of-%d", shard.Index, shard.Count)
	}
	if err := s.open("manifest" + s.part + ".jsonl"); err != nil {
		for _, f := range s.manifests {
			f.Close()
		}
		if s.unlock != nil {
			s.unlock()
		}
		if errors.Is(err, errLocked) {
			return nil, fail.New(fail.Invalid, "another batch is saving pages in %s", dir).
				WithFix("wait for it to end, or give each batch its own --shard or --out")
		}
		if fail.Is(err, fail.Invalid) {
			return nil, err
		}
		return nil, fail.New(fail.Invalid, "cannot use %s for the pages: %w", dir, err).
			WithFix("give --out a folder that you may write to and that has room")
	}
	return s, nil
}

func (s *Store) open(own string) (err error) {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	// The manifest cannot be its own lock, since compact replaces it.
	if s.unlock, err = lock(filepath.Join(s.dir, "."+own+".lock")); err != nil {
		return err
	}
	names, err := manifestNames(s.dir)
	if err != nil {
		return err
	}
	if err := s.load(own, os.O_RDWR|os.O_CREATE|os.O_APPEND); err != nil {
		return err
	}
	for _, name := range names {
		if name == own {
			continue
		}
		if err := s.load(name, os.O_RDONLY); err != nil {
			return err
		}
	}
	return endLine(s.manifests[0])
}

// manifestNames lists dir a part at a time, since it may hold any number of pages.
func manifestNames(dir string) (found []string, err error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for {
		names, err := f.Readdirnames(1024)
		for _, name := range names {
			if ofShard, _ := filepath.Match("manifest.*-of-*.jsonl", name); ofShard || name == "manifest.jsonl" {
				found = append(found, name)
			}
		}
		if err == io.EOF {
			return found, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *Store) load(name string, flag int) error {
	f, err := os.OpenFile(filepath.Join(s.dir, name), flag, 0o666)
	if err != nil {
		return err
	}
	index := int32(len(s.manifests))
	s.manifests = append(s.manifests, f)
	_, err = scanManifest(f, func(l manifestLine) {
		// This shard's own line is the latest, if it has one.
		if before, listed := s.saved[l.key]; l.ok && (!listed || index == 0 || before.manifest != 0) {
			s.saved[l.key] = place{l.offset, int32(len(l.text)), index}
		}
	})
	return err
}

// Close compacts the manifest and releases the lock.
func (s *Store) Close() error {
	if s == nil {
		return nil
	}
	defer s.unlock()
	s.saved = nil
	for _, f := range s.manifests[1:] {
		f.Close()
	}
	return writeError(s.manifests[0].Name(), compact(s.manifests[0]))
}

// lists reports whether an earlier run claims to have saved e.
func (s *Store) lists(e Entry) bool {
	return s != nil && s.saved[s.key(e)].size > 0
}

// A savedPage is an item as it is read back. What an item shares with a Result has the same names in JSON.
type savedPage struct {
	Result
	Size   int64
	SHA256 string
}

// find returns the result for e if an earlier run saved its page, and the file is intact.
func (s *Store) find(e Entry) (Result, bool) {
	if !s.lists(e) {
		return Result{}, false
	}
	at := s.saved[s.key(e)]
	text := make([]byte, at.size)
	var it savedPage
	_, err := s.manifests[at.manifest].ReadAt(text, at.offset)
	if err != nil || json.Unmarshal(text, &it) != nil || !s.isIntact(it) {
		return Result{}, false
	}
	it.URL, it.Skipped = weburl.Redact(e.URL), true
	return it.Result, true
}

func (s *Store) isIntact(it savedPage) bool {
	if !filepath.IsLocal(it.File) || strings.ContainsAny(it.File, `/\`) {
		return false
	}
	path := filepath.Join(s.dir, it.File)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != it.Size {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.CopyN(sum, f, it.Size)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == it.SHA256
}

// save lists r in the manifest. If it is a success, its content moves to a file.
func (s *Store) save(e Entry, r *Result) error {
	if s == nil {
		return nil
	}
	it := item{
		Version: manifestVersion, Key: fmt.Sprintf("%016x", s.key(e)), URL: r.URL,
		Session: s.shape.Session, OK: r.OK, Status: r.Status, FinalURL: r.FinalURL, ContentType: r.ContentType,
		Title: r.Title, Engine: r.Engine, Route: r.Route, Leads: r.Leads,
		Notes: r.Notes, Warnings: r.Warnings, FetchedAt: time.Now().UTC().Format(time.RFC3339), Error: r.Error,
	}
	var data []byte
	if r.OK {
		var extension string
		data, extension = s.payload(r.Result)
		sum := sha256.Sum256(data)
		it.File, it.Size, it.SHA256 = slug(e.id)+"-"+it.Key+extension, int64(len(data)), hex.EncodeToString(sum[:])
		r.File, r.Content = it.File, ""
	}
	text, err := json.Marshal(it)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.OK {
		if err := s.writePage(filepath.Join(s.dir, it.File), data); err != nil {
			return err
		}
	}
	_, err = s.manifests[0].Write(append(text, '\n'))
	return writeError(s.manifests[0].Name(), err)
}

// payload returns what is saved of r: a picture, an office file or a raw page as it came, else the content.
func (s *Store) payload(r verdict.Result) (data []byte, extension string) {
	if r.Binary || r.File || s.format == page.Raw && s.shape.Selector == "" && s.shape.MaxLength == 0 {
		return r.Body, mediaExtension(r.ContentType, r.Binary || r.File)
	}
	return []byte(r.Content), formatExtension(s.format)
}

func (s *Store) writePage(path string, data []byte) error {
	part, err := createPart(path + s.part)
	if err == nil {
		_, err = part.Write(data)
		err = textfile.Commit(part, path, err)
	}
	return writeError(path, err)
}
