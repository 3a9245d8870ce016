package login

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pacfetch/internal/cookie"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and so can change it
	m.Run()
}

func TestParseCookies(t *testing.T) {
	const clean = "# Netscape HTTP Cookie File\n\n#HttpOnly_.app.test\tTRUE\t/\tTRUE\t4102444800\tid\ta b\n例子.test\tFALSE\t/x\tFALSE\t0\tempty\t\n"
	want := []cookie.Cookie{
		{Name: "id", Value: "a b", Domain: ".app.test", Path: "/", Expires: 4102444800, HTTPOnly: true, Secure: true},
		{Name: "empty", Domain: "xn--fsqu00a.test", Path: "/x", Expires: -1},
	}
	for _, change := range [][2]string{
		{"\n", "\n"}, {"\n", "\r\n"}, {"\n", "\r"}, {"\n", " \n  "}, {"\t", "    "}, {"\t", " \t "}, {"TRUE", "true"},
		{"4102444800", "4102444800000"}, {"4102444800", "4102444800.25"}, {"4102444800", "4.1024448e9"},
		{"4102444800", "4102444800000000"}, {"\t0\t", "\t-1\t"}, {"4102444800", "15746918400000000"},
	} {
		if got, err := ParseCookies(strings.ReplaceAll(clean, change[0], change[1])); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %q as %q: got %+v, %v", change[0], change[1], got, err)
		}
	}
}

func TestImport(t *testing.T) {
	m := &Saved{Store: InStateDir(t.TempDir())}
	line := func(expiry, name, value string) string {
		return "app.test\tFALSE\t/\tFALSE\t" + expiry + "\t" + name + "\t" + value + "\n"
	}
	for _, text := range []string{line("0", "a", "old") + line("0", "b", "kept"), line("0", "a", "new") + line("1", "c", "expired")} {
		if _, _, err := m.Import(t.Context(), "work", text); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		"":                                    "no cookies",
		`[{"name":"a","value":"secret"}]`:     "JSON",
		line("0", "d", "x") + "a=secret; b=c": "line 2",
		line("soon", "a", "secret"):           "expiry",
		line("2030.01.01", "a", "secret"):     "line 1 is not a cookie: its expiry",
		line("2030-12-31", "a", "secret"):     "expiry",
		line("1e99", "a", "secret"):           "expiry",
		line("NaN", "a", "secret"):            "expiry",
		line("1", "a", "secret"):              "expired",
		line("0", "a", "secret\x1b[0m"):       "character",
		"http://" + line("0", "a", "secret"):  "host name",
	} {
		if _, _, err := m.Import(t.Context(), "work", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("importing %q: %v; want an error about %q", text, err, want)
		}
	}
	saved, err := m.Load("work")
	if err != nil || len(saved.Cookies) != 2 || saved.Cookies[0].Value != "new" || saved.Cookies[1].Value != "kept" {
		t.Errorf("the login is %+v, %v", saved, err)
	}
}

func TestLoginFormat(t *testing.T) {
	fixture, err := os.ReadFile("testdata/login-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	store := FileStore(t.TempDir())
	m := &Saved{Store: store}
	load := func(data []byte) (*Login, error) {
		if err := store.Save("a", data); err != nil {
			t.Fatal(err)
		}
		return m.Load("a")
	}
	if _, err := load(fixture); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Update(t.Context(), "a", func(l *Login) *Login { return l.With(Login{}) }); err != nil {
		t.Fatal(err)
	}
	if again, err := store.Load("a"); err != nil || !bytes.Equal(again, bytes.TrimSpace(fixture)) {
		t.Errorf("saved again, it is %s, %v", again, err)
	}
	for data, want := range map[string]string{`{"version":2,"cookies":"other"}`: "newer pacfetch", `{"vers`: "damaged"} {
		if _, err := load([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("loading %s: %v; want %q", data, err, want)
		}
	}
}

func TestChanges(t *testing.T) {
	logins := rapid.Custom(func(t *rapid.T) *Login {
		l := new(Login)
		for _, name := range []string{"a", "b", "c"} {
			if value := rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "cookie"); value != "" {
				l.Cookies = append(l.Cookies, cookie.Cookie{Name: name, Value: value, Expires: -1})
			}
			if value := rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "item"); value != "" {
				l.Origins = append(l.Origins, Storage{Origin: name, Items: []Item{{Name: "k", Value: value}}})
			}
		}
		return l
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := logins.Draw(t, "a"), logins.Draw(t, "b"), logins.Draw(t, "c")
		if got := a.With(b.Since(a).Then(c.Since(b))); !got.Since(c).IsEmpty() || len(got.Cookies) != len(c.Cookies) || len(got.Origins) != len(c.Origins) {
			t.Fatalf("got %+v, want %+v", got, c)
		}
	})
}

func TestChangesToOneOriginDoNotUndoEachOther(t *testing.T) {
	with := func(items ...Item) *Login {
		return &Login{Origins: []Storage{{Origin: "https://a.test", Items: items}}}
	}
	token, theme, draft := Item{Name: "token", Value: "1"}, Item{Name: "theme", Value: "dark"}, Item{Name: "draft", Value: "x"}
	renewed := Item{Name: "token", Value: "2"}
	start := with(token, draft)
	got := start.With(with(renewed, draft).Since(start)).With(with(token, theme).Since(start))
	if want := with(renewed, theme); !reflect.DeepEqual(got.Origins, want.Origins) {
		t.Errorf("got %+v, want %+v", got.Origins, want.Origins)
	}
}
