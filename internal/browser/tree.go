package browser

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pacfetch/internal/browser/driver"
)

// A node is a line of an accessibility tree, such as: - button "Go" [disabled, ref=e2].
type node struct {
	depth      int
	role, name string
	ref        string // empty if it cannot be acted on
	flags      []string
	options    []option // of a select
	context    string   // the nearest text above it, to tell it from its namesakes
}

var nodeSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^( *)- '?(\w+)(?: ("(?:[^"\\]|\\.)*"))?((?: \[[^\]]*\]| editable| clickable| focusable)*)(?:'?: (.*))?`)
})

func parseTree(tree string) []node {
	var nodes []node
	var context string
	owner := -1 // the select whose options are being listed
	for line := range strings.Lines(tree) {
		m := nodeSyntax().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		n := node{depth: len(m[1]), role: strings.ToLower(m[2]), name: unquote(m[3]), context: context}
		n.flags = strings.FieldsFunc(m[4], func(r rune) bool { return strings.ContainsRune("[], ", r) })
		for _, flag := range n.flags {
			if ref, ok := strings.CutPrefix(flag, "ref="); ok && driver.IsRef(ref) {
				n.ref = ref
			}
		}
		if owner >= 0 && n.depth <= nodes[owner].depth {
			owner = -1
		}
		switch {
		case n.role == "option" && owner >= 0:
			nodes[owner].options = append(nodes[owner].options, option{Label: n.name})
			continue
		case n.role == "combobox":
			owner = len(nodes)
		case !n.isControl() && n.name+m[5] != "":
			context = n.name + m[5]
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func unquote(s string) string {
	if text, err := strconv.Unquote(s); err == nil {
		return text
	}
	return strings.Trim(s, `"`)
}

func (n node) has(flag string) bool {
	return slices.Contains(n.flags, flag) || slices.Contains(n.flags, flag+"=true")
}

func (n node) isControl() bool {
	switch n.role {
	case "button", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "tab", "option", "treeitem", "disclosuretriangle":
		return true
	}
	return isField(n.role)
}

func isField(role string) bool {
	switch role {
	case "textbox", "searchbox", "spinbutton", "combobox", "slider", "date", "datetime", "inputtime", "colorwell":
		return true
	}
	return isToggle(role)
}

func isToggle(role string) bool { return role == "checkbox" || role == "radio" || role == "switch" }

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
		if slices.Contains([]string{"- LabelText", "- MenuListPopup", "- generic", `- LineBreak "\n"`}, body) || strings.HasPrefix(body, "- ListMarker ") {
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
