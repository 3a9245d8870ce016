package source

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// A save is several events, and the file is whole only after the last.
	settleTime = 50 * time.Millisecond
	// Polling finds what events miss: network drives, a link swapped further
	// up the path, a folder that is replaced, a system out of watches.
	pollInterval = 2 * time.Second
	// Most commands are over before this, and need not pay for a watcher.
	commandWatchDelay = 500 * time.Millisecond
)

// stampFile returns what identifies the version of the file that path leads to, or nil if there is none.
func stampFile(path string) os.FileInfo {
	info, _ := os.Stat(path)
	return info
}

func sameStamp(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// watch asks for a refresh whenever the file changes from the version in stamp.
func (s *Source) watch(ctx context.Context, stamp os.FileInfo) {
	if !s.opts.Background {
		select {
		case <-ctx.Done():
			return
		case <-time.After(commandWatchDelay):
		}
	}
	w := newFileWatcher(s.origin.path)
	defer w.close()
	for written := false; ctx.Err() == nil; written = w.wait(ctx) {
		w.follow()
		if now := stampFile(s.origin.path); written || !sameStamp(now, stamp) {
			stamp = now
			signal(s.poke)
		}
	}
}

// A fileWatcher watches the folders of a path and of its target, since editors
// and Kubernetes replace a file or a link rather than write to it.
type fileWatcher struct {
	path, target string
	notify       *fsnotify.Watcher // nil if the system has none to give
}

func newFileWatcher(path string) *fileWatcher {
	w := &fileWatcher{}
	w.path, _ = filepath.Abs(path)
	w.notify, _ = fsnotify.NewWatcher()
	return w
}

// follow moves the watches to where the path now leads.
func (w *fileWatcher) follow() {
	if w.notify == nil {
		return
	}
	w.target, _ = filepath.EvalSymlinks(w.path)
	dirs := map[string]bool{filepath.Dir(w.path): true}
	if w.target != "" {
		dirs[filepath.Dir(w.target)] = true
	}
	// Polling makes up for a failure here.
	for _, dir := range w.notify.WatchList() {
		if !dirs[dir] {
			_ = w.notify.Remove(dir)
		}
	}
	for dir := range dirs {
		_ = w.notify.Add(dir)
	}
}

// wait returns when the file may have changed. It reports whether an event named
// the file itself, which tells of a write too quick to change the stamp.
func (w *fileWatcher) wait(ctx context.Context) (written bool) {
	var events <-chan fsnotify.Event
	var errs <-chan error
	if w.notify != nil {
		events, errs = w.notify.Events, w.notify.Errors
	}
	poll := time.After(pollInterval)
	var settled <-chan time.Time
	for {
		select {
		case event := <-events:
			named := (event.Name == w.path || event.Name == w.target) && event.Op != fsnotify.Chmod
			// A busy neighbour must not put the check off.
			if named || settled == nil {
				settled = time.After(settleTime)
			}
			written = written || named
		case <-errs: // events were lost; the poll will notice
		case <-settled:
			return written
		case <-poll:
			return written
		case <-ctx.Done():
			return false
		}
	}
}

func (w *fileWatcher) close() {
	if w.notify != nil {
		_ = w.notify.Close()
	}
}
