package browser

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
)

// Two Managers share only the folder, as two processes do.
func TestRenew(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	managers := []*Manager{NewManager(Options{Store: login.InStateDir(dir)}), NewManager(Options{Store: login.InStateDir(dir)})}
	named := func(name string, expires float64) []cookie.Cookie {
		return []cookie.Cookie{{Name: name, Value: "v", Domain: "app.test", Path: "/", Expires: expires}}
	}
	if err := managers[0].Renew(ctx, "work", login.Login{Cookies: named("early", -1)}); err != nil {
		t.Fatal(err)
	}
	if got, err := managers[1].Login(ctx, "work"); got != nil || err != nil {
		t.Errorf("with no login there are the cookies %v, %v", got, err)
	}
	first := &login.Login{Cookies: append(named("lapsed", 1000), named("deleted", -1)...)}
	if _, err := managers[0].saved.Update(ctx, "work", func(*login.Login) *login.Login { return first }); err != nil {
		t.Fatal(err)
	}
	const writers = 20
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			if err := managers[i%2].Renew(ctx, "Work", login.Login{Cookies: append(named(fmt.Sprint("c", i), -1), named("deleted", 1)...)}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, m := range managers {
		if got, err := m.Login(ctx, "work"); err != nil || len(got.Cookies) != 1+writers || got.Cookies[0].Name != "lapsed" {
			t.Errorf("want the lapsed cookie and %d new ones, got %v, %v", writers, got, err)
		}
		m.Close()
	}
}

func TestFileName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{"..", ".", "/", `\`, "C:", "-", " ", "\x00", "\n", "\u202e", "a", strings.Repeat("字", 90)}
		name := fileName(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "name"), ""))
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\:\x00\n\u202e") || strings.ContainsAny(name[:1], ".- ") || len(name) > 240 || !utf8.ValidString(name) {
			t.Fatalf("got %q", name)
		}
	})
}
