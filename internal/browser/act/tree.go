package act

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pacfetch/internal/browser/driver"
)

// lineSyntax matches a line of an accessibility tree, such as: - button "Go" [disabled, ref=e2].
var lineSyntax = regexp.MustCompile(
	`^( *)- '?(\w+)(?: ("(?:[^"\\]|\\.)*"))?((?: \[[^\]]*\]| editable| clickable| focusable)*)(?:'?: (.*))?`)

// parseTree returns an element for each line of tree but a select's options, which go with their select.
// The Selector is the line's ref, and empty if it cannot be acted on.
func parseTree(tree string) []element {
	var elements []element
	var context string
	owner, ownerDepth := -1, 0 // the select whose options are being listed
	for line := range strings.Lines(tree) {
		m := lineSyntax.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		depth, text := len(m[1]), m[5]
		flags := strings.FieldsFunc(m[4], func(r rune) bool { return strings.ContainsRune("[], ", r) })
		has := func(flag string) bool { return slices.Contains(flags, flag) || slices.Contains(flags, flag+"=true") }
		e := element{
			Role: strings.ToLower(m[2]), Name: unquote(m[3]), Checked: has("checked"), Disabled: has("disabled"),
			Editable: has("contenteditable") || has("editable"), Focusable: has("tabindex"), context: context,
		}
		for _, flag := range flags {
			if ref, ok := strings.CutPrefix(flag, "ref="); ok && driver.IsRef(ref) {
				e.Selector = ref
			}
		}
		if depth <= ownerDepth {
			owner = -1
		}
		switch {
		case e.Role == "option" && owner >= 0:
			elements[owner].Options = append(elements[owner].Options, option{Label: e.Name})
			continue
		case e.Role == "combobox":
			owner, ownerDepth = len(elements), depth
		case !isControl(e.Role) && e.Name+text != "":
			context = e.Name + text
		}
		elements = append(elements, e)
	}
	return elements
}

func unquote(s string) string {
	if text, err := strconv.Unquote(s); err == nil {
		return text
	}
	return strings.Trim(s, `"`)
}

func isControl(role string) bool {
	switch role {
	case "button", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "tab", "option",
		"treeitem", "disclosuretriangle":
		return true
	}
	return isField(role)
}

func isField(role string) bool {
	switch role {
	case "textbox", "searchbox", "spinbutton", "combobox", "slider", "date", "datetime", "inputtime", "colorwell":
		return true
	}
	return isToggle(role)
}

func isToggle(role string) bool { return role == "checkbox" || role == "radio" || role == "switch" }

var wrappers = []string{"- LabelText", "- MenuListPopup", "- generic", `- LineBreak "\n"`}

// compact drops the lines of a tree that cost tokens and say nothing: Chromium's
// inner wrappers, and text that repeats the line above it.
func compact(tree string) string {
	var b strings.Builder
	var dropped []int // the depths of the wrappers that enclose this line
	var above string
	for line := range strings.Lines(tree) {
		line = strings.TrimSuffix(line, "\n")
		body := strings.TrimLeft(line, " ")
		depth := len(line) - len(body)
		for len(dropped) > 0 && dropped[len(dropped)-1] >= depth {
			dropped = dropped[:len(dropped)-1]
		}
		if slices.Contains(wrappers, body) || strings.HasPrefix(body, "- ListMarker ") {
			dropped = append(dropped, depth)
			continue
		}
		if quoted, ok := strings.CutPrefix(body, "- StaticText "); ok {
			if strings.HasSuffix(above, "]: "+unquote(quoted)) {
				continue
			}
			body = "- text " + quoted
		}
		above = body
		b.WriteString(line[:max(depth-2*len(dropped), 0)] + body + "\n")
	}
	return b.String()
}
