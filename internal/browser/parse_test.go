package browser

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
)

func TestParseTarget(t *testing.T) {
	for _, tt := range []struct{ in, ref, role, name string }{
		{in: " e12 ", ref: "e12"},
		{in: "@e3", ref: "e3"},
		{in: "ref=e3", ref: "e3"},
		{in: `- checkbox "Gift" [checked=false, ref=e4]`, ref: "e4"},
		{in: `Button "Sign  In"`, role: "button", name: "sign in"},
		{in: `button Sign in`, role: "button", name: "sign in"},
		{in: `link: 首页`, role: "link", name: "首页"},
		{in: `role=link[name="Say \"hi\""]`, role: "link", name: `say "hi"`},
		{in: "email"},
		{in: "button.primary"},
		{in: "input[name=e1]"},
	} {
		if got, err := parseTarget(tt.in, false); err != nil || got.ref != tt.ref || got.role != tt.role || got.name != tt.name {
			t.Errorf("parseTarget(%q) = %+v, %v; want %+v", tt.in, got, err, tt)
		}
	}
}

func TestCompact(t *testing.T) {
	const in = `- LabelText
  - StaticText "Name "
  - textbox "Name" [ref=e1]: ada
    - StaticText "ada"
- combobox "Size" [expanded=false, ref=e2]: S
  - MenuListPopup
    - option "S" [selected, ref=e3]
- generic [ref=e4] clickable [onclick]
  - StaticText "Go"`
	const want = `- text "Name "
- textbox "Name" [ref=e1]: ada
- combobox "Size" [expanded=false, ref=e2]: S
  - option "S" [selected, ref=e3]
- generic [ref=e4] clickable [onclick]
  - text "Go"
`
	if got := compact(in); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// A page chooses its elements' names, and must not be able to forge a ref with one.
func TestNamesStayNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{`"`, `\`, " [ref=e9]", "\n", "- ", ": ", "字", "a"})).Draw(t, "name"), "")
		nodes := parseTree(compact(fmt.Sprintf("- button %q [ref=e1]\n", name)))
		if len(nodes) != 1 || nodes[0].name != name || nodes[0].ref != "e1" {
			t.Fatalf("got %+v", nodes)
		}
	})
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
		if got, err := parseCookies(strings.ReplaceAll(clean, change[0], change[1])); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %q as %q: got %+v, %v", change[0], change[1], got, err)
		}
	}
}

func TestImportCookies(t *testing.T) {
	m := NewManager(Options{StateDir: t.TempDir()})
	defer m.Close()
	line := func(expiry, name, value string) string {
		return "app.test\tFALSE\t/\tFALSE\t" + expiry + "\t" + name + "\t" + value + "\n"
	}
	for _, text := range []string{line("0", "a", "old") + line("0", "b", "kept"), line("0", "a", "new") + line("1", "c", "expired")} {
		if _, err := m.ImportCookies(t.Context(), "Work", text); err != nil {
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
		if _, err := m.ImportCookies(t.Context(), "work", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("importing %q: %v; want an error about %q", text, err, want)
		}
	}
	saved, err := m.loadLogin("work")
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
	m := NewManager(Options{Store: store})
	defer m.Close()
	load := func(data []byte) (*driver.Login, error) {
		if err := store.Save("a", data); err != nil {
			t.Fatal(err)
		}
		return m.loadLogin("a")
	}
	if _, err := load(fixture); err != nil {
		t.Fatal(err)
	}
	if _, err := m.updateLogin(t.Context(), "a", func(l *driver.Login) *driver.Login { return l.With(driver.Login{}) }); err != nil {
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

// Two Managers share only the folder, as two processes do.
func TestRenew(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	managers := []*Manager{NewManager(Options{StateDir: dir}), NewManager(Options{StateDir: dir})}
	named := func(name string, expires float64) []cookie.Cookie {
		return []cookie.Cookie{{Name: name, Value: "v", Domain: "app.test", Path: "/", Expires: expires}}
	}
	if err := managers[0].Renew(ctx, "work", named("early", -1)); err != nil {
		t.Fatal(err)
	}
	if got, err := managers[1].Cookies(ctx, "work"); got != nil || err != nil {
		t.Errorf("with no login there are the cookies %v, %v", got, err)
	}
	first := &driver.Login{Cookies: append(named("lapsed", 1000), named("deleted", -1)...)}
	if _, err := managers[0].updateLogin(ctx, "work", func(*driver.Login) *driver.Login { return first }); err != nil {
		t.Fatal(err)
	}
	const writers = 20
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			if err := managers[i%2].Renew(ctx, "Work", append(named(fmt.Sprint("c", i), -1), named("deleted", 1)...)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, m := range managers {
		if got, err := m.Cookies(ctx, "work"); err != nil || len(got) != 1+writers || got[0].Name != "lapsed" {
			t.Errorf("want the lapsed cookie and %d new ones, got %v, %v", writers, got, err)
		}
		m.Close()
	}
}

func TestChanges(t *testing.T) {
	logins := rapid.Custom(func(t *rapid.T) *driver.Login {
		l := new(driver.Login)
		for _, name := range []string{"a", "b", "c"} {
			if value := rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "cookie"); value != "" {
				l.Cookies = append(l.Cookies, cookie.Cookie{Name: name, Value: value, Expires: -1})
			}
			if value := rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "item"); value != "" {
				l.Origins = append(l.Origins, driver.Storage{Origin: name, Items: []driver.Item{{Name: "k", Value: value}}})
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

func TestParseChord(t *testing.T) {
	for in, want := range map[string]string{
		"enter": "Enter", " ctrl + A ": "Control+a", "cmd+shift+z": "Meta+Shift+Z", "Control++": "Control++", "+": "+", " ": "Space", "A": "A",
		"": "", "hello": "", "a+b": "", "Control+": "", "--help": "", "\x1b": "", "字": "",
	} {
		if got, err := parseChord(in); got != want || (err == nil) != (want != "") {
			t.Errorf("parseChord(%q) = %q, %v; want %q", in, got, err, want)
		}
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
