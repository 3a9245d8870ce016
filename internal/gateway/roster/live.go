package roster

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Live follows a roster's file. It is safe for concurrent use.
type Live struct {
	dir string

	mu   sync.Mutex
	info fs.FileInfo // of the file that view was read from; nil if there was none
	view *View
}

// A View is the roster at one moment.
type View struct {
	Purged []string

	byHash map[string]User
}

// Follow returns a Live for the roster of a state folder.
func Follow(dir string) *Live { return &Live{dir: dir} }

// Current returns the roster as it stands, reading the file only if it has
// changed. Until it does, the same View is returned.
func (l *Live) Current() (*View, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, _ := os.Stat(filepath.Join(l.dir, fileName)) // Read reports the error
	if l.view != nil && same(info, l.info) {
		return l.view, nil
	}
	// No earlier roster stands in for a damaged one: the edit may have been a revocation.
	l.view = nil
	r, err := Read(l.dir)
	if err != nil {
		return nil, err
	}
	l.info, l.view = info, &View{Purged: r.Purged, byHash: make(map[string]User)}
	for _, u := range r.Users {
		if u.Hash != "" {
			l.view.byHash[u.Hash] = u
		}
	}
	return l.view, nil
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Lookup returns the user whose token this is.
func (v *View) Lookup(token string) (User, bool) {
	u, ok := v.byHash[hash(token)]
	return u, ok
}

// Holds reports whether u's token is still good.
func (v *View) Holds(u User) bool { return v.byHash[u.Hash].ID == u.ID }

// Len returns the number of users who have a token.
func (v *View) Len() int { return len(v.byHash) }
