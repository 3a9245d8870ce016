package chromium

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/login"
)

// A journal follows local storage as pages write it. Chromium gives it out only
// for a page that is open, and a sign-in passes through several and may end with none.
type journal struct {
	mu      sync.Mutex
	origins []*area // the latest written last
}

type area struct {
	origin string
	items  map[string]string
}

// maxOrigins bounds what pages can make a journal hold. Chromium bounds each origin.
const maxOrigins = 50

func (j *journal) reset() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.origins = nil
}

// apply records changes to an origin or, if whole is set, all that it holds.
func (j *journal) apply(s login.Storage, whole bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	a := &area{s.Origin, make(map[string]string)}
	if i := j.index(s.Origin); i >= 0 {
		a = j.origins[i]
		j.origins = slices.Delete(j.origins, i, i+1)
	}
	j.origins = append(j.origins[max(len(j.origins)+1-maxOrigins, 0):], a)
	if whole {
		clear(a.items)
	}
	for _, item := range s.Items {
		a.items[item.Name] = item.Value
		if item.Deleted {
			delete(a.items, item.Name)
		}
	}
}

// askStorage asks a tab for all of its page's storage. Events alone miss what was
// written before the tab was watched, and at times what a page wrote just before it left.
func askStorage(d *devtools, session string) {
	const wholeStorage = `({origin: location.origin, ` +
		`localStorage: Object.entries(localStorage).map(([name, value]) => ({name, value}))})`
	d.post(session, "Runtime.evaluate", driver.Object{"expression": wholeStorage, "returnByValue": true})
}

// recordWhole applies msg if it is the answer to askStorage.
// An origin that stores nothing is not added, since it could push another out of the journal.
func (j *journal) recordWhole(msg message) {
	var answer struct {
		Result struct{ Value login.Storage }
	}
	if json.Unmarshal(msg.Result, &answer) != nil {
		return
	}
	if s := answer.Result.Value; s.IsWeb() && (len(s.Items) > 0 || j.has(s.Origin)) {
		j.apply(s, true)
	}
}

func (j *journal) has(origin string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.index(origin) >= 0
}

// index returns origin's place in j.origins, or -1. j.mu is held.
func (j *journal) index(origin string) int {
	return slices.IndexFunc(j.origins, func(a *area) bool { return a.origin == origin })
}

// record applies one of the DOMStorage domain's events.
func (j *journal) record(msg message) {
	var e struct {
		StorageID struct {
			SecurityOrigin, StorageKey string
			IsLocalStorage             bool
		}
		Key, NewValue string
	}
	_ = json.Unmarshal(msg.Params, &e)
	s := login.Storage{Origin: e.StorageID.SecurityOrigin}
	// A key with a caret is that of a frame in another site, whose storage is apart from the origin's own.
	if !e.StorageID.IsLocalStorage || strings.Contains(e.StorageID.StorageKey, "^") || !s.IsWeb() {
		return
	}
	cleared := msg.Method == "DOMStorage.domStorageItemsCleared"
	if !cleared {
		removed := msg.Method == "DOMStorage.domStorageItemRemoved"
		s.Items = []login.Item{{Name: e.Key, Value: e.NewValue, Deleted: removed}}
	}
	j.apply(s, cleared)
}

func (j *journal) all() (origins []login.Storage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, a := range j.origins {
		s := login.Storage{Origin: a.origin}
		for _, name := range slices.Sorted(maps.Keys(a.items)) {
			s.Items = append(s.Items, login.Item{Name: name, Value: a.items[name]})
		}
		if len(s.Items) > 0 {
			origins = append(origins, s)
		}
	}
	return origins
}
