// Package login holds what keeps a user signed in to sites: cookies and local storage. It saves
// them by the name of their session, and merges what fetches, browsers and other processes change.
package login

import (
	"cmp"
	"slices"
	"strings"

	"pacfetch/internal/cookie"
)

// MaxBytes bounds a Login's bytes.
const MaxBytes = 32 << 20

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
	// Deleted is set only among changes.
	Deleted bool `json:"deleted,omitempty"`
}

// IsWeb reports whether s is a site's, and not a blank page's or the browser's own.
func (s Storage) IsWeb() bool { return strings.HasPrefix(s.Origin, "http") }

// A Login also stands for changes to another. There a cookie that has expired, or
// an item that is Deleted, is a deletion. Each side of a merge passes on only the cookies
// and items that it changed, so none undoes another's work. A nil Login is an empty one.

// IsEmpty reports whether l has neither cookies nor origins.
func (l Login) IsEmpty() bool { return len(l.Cookies)+len(l.Origins) == 0 }

// Then returns the changes l followed by later, as one.
func (l Login) Then(later Login) Login {
	return Login{
		Cookies: merge(l.Cookies, later.Cookies, cookie.Cookie.Key),
		Origins: byOrigin(merge(l.items(), later.items(), storedItem.key)),
	}
}

// With returns a copy of l with changes made.
func (l *Login) With(changes Login) *Login {
	merged := cmp.Or(l, new(Login)).Then(changes)
	merged.Cookies = slices.DeleteFunc(merged.Cookies, func(c cookie.Cookie) bool {
		// A cookie that has only run out is kept, so that a fetch can report that the login has expired.
		return c.Expired() && slices.Contains(changes.Cookies, c)
	})
	merged.Origins = merged.undeletedOrigins()
	return &merged
}

// Since returns the changes that turn old into l.
func (l *Login) Since(old *Login) Login {
	now, before := l.Live(), old.Live()
	return Login{
		Cookies: diff(before.Cookies, now.Cookies, cookie.Cookie.Key, cookie.Cookie.Deletion),
		Origins: byOrigin(diff(before.items(), now.items(), storedItem.key, storedItem.deletion)),
	}
}

// Live returns a copy of l with no version and no expired cookie. Its lists are not nil.
func (l *Login) Live() *Login {
	l = cmp.Or(l, new(Login))
	return &Login{
		Cookies: slices.DeleteFunc(append([]cookie.Cookie{}, l.Cookies...), cookie.Cookie.Expired),
		Origins: append([]Storage{}, l.Origins...),
	}
}

// WithoutDeletions returns those of the changes l that take nothing away. Sites also delete a cookie by emptying it.
func (l Login) WithoutDeletions() Login {
	return Login{
		Cookies: slices.DeleteFunc(l.Live().Cookies, func(c cookie.Cookie) bool { return c.Value == "" }),
		Origins: l.undeletedOrigins(),
	}
}

func (l Login) undeletedOrigins() []Storage {
	return byOrigin(slices.DeleteFunc(l.items(), func(item storedItem) bool { return item.Deleted }))
}

// A storedItem is an Item with its origin.
type storedItem struct {
	origin string
	Item
}

func (s storedItem) key() [2]string { return [2]string{s.origin, s.Name} }

func (s storedItem) deletion() storedItem {
	return storedItem{s.origin, Item{Name: s.Name, Deleted: true}}
}

func (l Login) items() (items []storedItem) {
	for _, s := range l.Origins {
		for _, item := range s.Items {
			items = append(items, storedItem{s.Origin, item})
		}
	}
	return items
}

// byOrigin is the reverse of Login.items. The result is not nil.
func byOrigin(items []storedItem) []Storage {
	origins := []Storage{}
	for _, item := range items {
		i := slices.IndexFunc(origins, func(s Storage) bool { return s.Origin == item.origin })
		if i < 0 {
			i = len(origins)
			origins = append(origins, Storage{Origin: item.origin})
		}
		origins[i].Items = append(origins[i].Items, item.Item)
	}
	return origins
}

// merge keeps the last of the elements that have one key, in the place of the first. The result is not nil.
func merge[E, K comparable](earlier, later []E, key func(E) K) []E {
	merged, index := []E{}, make(map[K]int)
	for _, e := range slices.Concat(earlier, later) {
		if i, ok := index[key(e)]; ok {
			merged[i] = e
			continue
		}
		index[key(e)] = len(merged)
		merged = append(merged, e)
	}
	return merged
}

// diff returns the elements of now that old lacks, and a deletion for each key that only old has.
func diff[E, K comparable](old, now []E, key func(E) K, deletion func(E) E) []E {
	had := make(map[E]bool)
	var deletions []E
	for _, e := range old {
		had[e] = true
		deletions = append(deletions, deletion(e))
	}
	return slices.DeleteFunc(merge(deletions, now, key), func(e E) bool { return had[e] })
}
