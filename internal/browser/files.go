package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// No browser is told where the files folder is. pacfetch copies in and out of
// it through an os.Root, so that no name or link leads outside it.

const filesFix = "start pacfetch with --files-dir FOLDER"

func (m *Manager) openFiles() (*os.Root, error) {
	err := os.MkdirAll(m.opts.FilesDir, 0o700)
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(m.opts.FilesDir)
	}
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot use the files folder: %w", err).WithFix("check --files-dir")
	}
	return root, nil
}

// readUploads reads files from the files folder, up to MaxBytes in all.
func (m *Manager) readUploads(paths []string) (files [][]byte, err error) {
	if m.opts.FilesDir == "" {
		return nil, fail.New(fail.Unsupported, "files cannot be uploaded without --files-dir").
			WithFix(filesFix + ", and put the file there")
	}
	room := m.opts.MaxBytes
	for _, path := range paths {
		data, err := m.readFile(path, room)
		if err != nil {
			return nil, err
		}
		room -= int64(len(data))
		files = append(files, data)
	}
	return files, nil
}

// readFile reads a file of at most limit bytes from the files folder.
func (m *Manager) readFile(path string, limit int64) ([]byte, error) {
	root, err := m.openFiles()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name := path
	if inside, err := filepath.Rel(root.Name(), path); err == nil && filepath.IsAbs(path) {
		name = inside
	}
	file, err := openPlain(root, name)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = driver.ReadAll(file, limit)
	}
	if fail.Is(err, fail.TooLarge) {
		return nil, fail.New(fail.TooLarge, "with %.200q the upload is over the limit of %d bytes", path, m.opts.MaxBytes).
			WithFix("raise --max-bytes")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot upload %.200q: %w", path, err).
			WithFix("name a file inside --files-dir, which is " + root.Name())
	}
	return data, nil
}

// openPlain opens an ordinary file. Opening a named pipe would wait for ever.
func openPlain(root *os.Root, name string) (*os.File, error) {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errors.New("it is not an ordinary file"))
	}
	return root.Open(name)
}

// hasDownload catches up with the browser's downloads, and reports whether there is one to tell of.
func (s *session) hasDownload(ctx context.Context) bool {
	s.downloads = append(slices.DeleteFunc(s.downloads, isUnderWay), s.view.Downloads(ctx)...)
	return len(s.downloads) > 0
}

func isUnderWay(d driver.Download) bool { return !d.Done }

// awaitDownloads waits for the downloads that the call has begun, and keeps them. It returns the first failure.
func (s *session) awaitDownloads(ctx context.Context) error {
	limit := time.Now().Add(time.Hour)
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Now().Add(time.Until(deadline) * 4 / 5)
	}
	err := driver.Poll(ctx, func() (bool, error) {
		s.hasDownload(ctx)
		awaited := func(d driver.Download) bool { return !d.Done && !slices.Contains(s.slow, d.Path) }
		return !slices.ContainsFunc(s.downloads, awaited) || time.Now().After(limit), nil
	})
	return cmp.Or(err, s.keepDownloads())
}

// keepDownloads moves the downloads that have ended to the files folder, and tells of them.
// It returns the first failure, and warns of the others.
func (s *session) keepDownloads() (first error) {
	s.slow = nil
	for _, d := range s.downloads {
		d.Name = fileName(d.Name)
		if !d.Done && s.m.opts.FilesDir != "" {
			s.slow = append(s.slow, d.Path)
			s.warn(fmt.Sprintf("%s is still downloading; a later call in this session saves it", d.Name))
			continue
		}
		switch path, size, err := s.keep(d); {
		case err == nil:
			s.note(fmt.Sprintf("downloaded %s (%d bytes)", path, size))
		case first == nil:
			first = err
		default:
			s.warn(err.Error())
		}
	}
	s.downloads = nil
	return first
}

func (s *session) keep(d driver.Download) (path string, size int64, err error) {
	opts := s.m.opts
	own, err := os.OpenRoot(s.view.dir)
	if err != nil {
		return "", 0, err
	}
	defer own.Close()
	defer func() { _ = own.Remove(d.Path) }()
	info, err := own.Stat(d.Path)
	switch {
	case opts.FilesDir == "":
		return "", 0, fail.New(fail.Unsupported, "the download %s was not kept, as that needs --files-dir", d.Name).
			WithFix(filesFix + ", or read it with fetch")
	case d.TooLarge, err == nil && info.Size() > opts.MaxBytes:
		return "", 0, fail.New(fail.TooLarge, "the download %s is over the limit of %d bytes, and was not kept",
			d.Name, opts.MaxBytes).WithFix("raise --max-bytes")
	case d.Failure != "":
		return "", 0, fail.New(fail.Incomplete, "the download %s was not kept: %.200s", d.Name, d.Failure).
			WithFix("try again, or read it with fetch")
	}
	file, err := openPlain(own, d.Path)
	if err == nil {
		defer file.Close()
		path, size, err = s.m.writeFile(d.Name, io.LimitReader(file, opts.MaxBytes))
	}
	if err != nil {
		err = fail.New(fail.Engine, "cannot save the download %s: %s", d.Name, cause(err)).WithFix("check --files-dir")
	}
	return path, size, err
}

// writeFile makes a new file in the files folder. If name is taken it adds a number, as a browser does.
func (m *Manager) writeFile(name string, content io.Reader) (path string, size int64, err error) {
	root, err := m.openFiles()
	if err != nil {
		return "", 0, err
	}
	defer root.Close()
	ext := filepath.Ext(name)
	for n, stem := 1, strings.TrimSuffix(name, ext); ; n++ {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s (%d)%s", stem, n, ext)
			continue
		} else if err != nil {
			return "", 0, err
		}
		size, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = root.Remove(name)
		}
		return filepath.Join(root.Name(), name), size, err
	}
}

// fileName makes a site's suggestion one plain name on any system, and neither a hidden file's nor a flag.
func fileName(suggested string) string {
	const maxStem, maxExt = 200, 20
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, suggested)
	clip := func(s string, n int) string { return strings.ToValidUTF8(s[:min(len(s), n)], "") }
	ext := filepath.Ext(name)
	name = clip(strings.TrimSuffix(name, ext), maxStem) + clip(ext, maxExt)
	name = cmp.Or(strings.TrimRight(strings.TrimLeft(name, ". -"), ". "), "download")
	if !filepath.IsLocal(name) { // such as NUL
		name = "_" + name
	}
	return name
}
