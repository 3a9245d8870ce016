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
