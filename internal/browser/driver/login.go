package driver

import (
	"encoding/json"
	"slices"
	"time"

	"pacfetch/internal/textfile"
)

// MaxLogin bounds a Login's bytes.
const MaxLogin = 32 << 20

// A Login is what keeps a user signed in. Without its version, its JSON form is Playwright's storage state.
type Login struct {
	Version int       `json:"version,omitempty"`
	Cookies []Cookie  `json:"cookies"`
	Origins []Storage `json:"origins"`
}

// A Cookie is one of a Login's.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"` // with a leading dot if subdomains get it too
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // in Unix seconds, or -1 for a session cookie
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

// Expired reports whether c's time has passed.
func (c Cookie) Expired() bool { return c.Expires > 0 && c.Expires < float64(time.Now().Unix()) }

// A Storage is an origin's local storage.
type Storage struct {
	Origin string `json:"origin"`
	Items  []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"localStorage"`
}

// Live returns a copy of l with no version and no expired cookie. Its lists are not nil.
func (l *Login) Live() Login {
	return Login{Cookies: slices.DeleteFunc(append([]Cookie{}, l.Cookies...), Cookie.Expired), Origins: append([]Storage{}, l.Origins...)}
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
