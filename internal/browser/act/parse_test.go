package act

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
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
		if len(nodes) != 1 || nodes[0].Name != name || nodes[0].Selector != "e1" {
			t.Fatalf("got %+v", nodes)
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
