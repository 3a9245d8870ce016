package driver

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pacfetch/internal/cookie"
	"pacfetch/internal/textfile"
)

// MaxLogin bounds a Login's bytes.
const MaxLogin = 32 << 20

// A Login is what keeps a user signed in. Without its version, its JSON form is Playwright's storage state.
type Login struct {
	Version int             `json:"version,omitempty"`
	Cookies []cookie.Cookie `json:"cookies"`
	Origins []Storage       `json:"origins"`
}

// A Storage is an origin's local storage.
type Storage struct {
	Origin string `json:"origin"`
	Items  []Item `json:"localStorage"`
}

// An Item is one of a Storage's.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Replaces reports whether s and old are the same origin's.
func (s Storage) Replaces(old Storage) bool { return s.Origin == old.Origin }

// IsWeb reports whether s is a site's, and not a blank page's or the browser's own.
func (s Storage) IsWeb() bool { return strings.HasPrefix(s.Origin, "http") }

// WithWrites returns s with the items that its origin has in after, and did not have in before.
func (s Storage) WithWrites(before, after *Login) Storage {
	items := func(l *Login) []Item {
		if i := slices.IndexFunc(l.Origins, s.Replaces); i >= 0 {
			return l.Origins[i].Items
		}
		return nil
	}
	old := items(before)
	written := slices.DeleteFunc(slices.Clone(items(after)), func(item Item) bool { return slices.Contains(old, item) })
	return Storage{Origin: s.Origin, Items: merge(s.Items, written, func(item Item) string { return item.Name })}
}

// A Login also stands for changes to another. There a cookie that has expired,
// or an origin with no items, is a deletion.

// IsEmpty reports whether l has neither cookies nor origins.
func (l Login) IsEmpty() bool { return len(l.Cookies)+len(l.Origins) == 0 }

// Then returns the changes l followed by later, as one.
func (l Login) Then(later Login) Login {
	return Login{Cookies: merge(l.Cookies, later.Cookies, cookieKey), Origins: merge(l.Origins, later.Origins, storageKey)}
}

// With returns a copy of l with changes made.
func (l *Login) With(changes Login) *Login {
	merged := l.Then(changes)
	merged.Cookies = slices.DeleteFunc(merged.Cookies, func(c cookie.Cookie) bool { return c.Expired() && slices.Contains(changes.Cookies, c) })
	merged.Origins = slices.DeleteFunc(merged.Origins, func(s Storage) bool { return len(s.Items) == 0 })
	return &merged
}

// Since returns the changes that make l of old, which may be nil. A nil l has none.
func (l *Login) Since(old *Login) (changes Login) {
	if l == nil || l == old {
		return changes
	}
	old = cmp.Or(old, new(Login))
	for _, c := range old.Cookies {
		if !slices.ContainsFunc(l.Cookies, c.Replaces) && !c.Expired() {
			c.Value, c.Expires = "", 1
			changes.Cookies = append(changes.Cookies, c)
		}
	}
	for _, c := range l.Cookies {
		if !slices.Contains(old.Cookies, c) && !c.Expired() {
			changes.Cookies = append(changes.Cookies, c)
		}
	}
	for _, s := range old.Origins {
		if !slices.ContainsFunc(l.Origins, s.Replaces) {
			changes.Origins = append(changes.Origins, Storage{Origin: s.Origin})
		}
	}
	for _, s := range l.Origins {
		if !slices.ContainsFunc(old.Origins, func(was Storage) bool { return s.Replaces(was) && slices.Equal(s.Items, was.Items) }) {
			changes.Origins = append(changes.Origins, s)
		}
	}
	return changes
}

func cookieKey(c cookie.Cookie) [3]string { return [3]string{c.Domain, c.Path, c.Name} }

func storageKey(s Storage) string { return s.Origin }

// merge keeps the last of the elements that have one key, in the place of the first. The result is not nil.
func merge[E any, K comparable](earlier, later []E, key func(E) K) []E {
	merged, index := []E{}, make(map[K]int)
	for _, e := range slices.Concat(earlier, later) {
		if i, ok := index[key(e)]; ok {
			merged[i] = e
			continue
		}
		index[key(e)], merged = len(merged), append(merged, e)
	}
	return merged
}

// Live returns a copy of l with no version and no expired cookie. Its lists are not nil.
func (l *Login) Live() Login {
	return Login{Cookies: slices.DeleteFunc(append([]cookie.Cookie{}, l.Cookies...), cookie.Cookie.Expired), Origins: append([]Storage{}, l.Origins...)}
}

// WriteState writes l for a program to read.
func (l *Login) WriteState(path string) error {
	data, err := json.Marshal(l.Live())
	if err != nil {
		return err
	}
	return textfile.Write(path, data, 0o600)
}

// ReadState reads a login that a program wrote.
func ReadState(path string) (*Login, error) {
	data, err := ReadFile(path, MaxLogin)
	if err != nil {
		return nil, err
	}
	l := new(Login)
	return l, json.Unmarshal(data, l)
}
