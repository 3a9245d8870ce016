package dom

import (
	"strconv"
	"strings"

	"pacfetch/internal/text"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A Stripper removes from a document what a person looking at it cannot read:
// scripts, styles, drawings and hidden elements. What the page says by other means
// than text, such as a field's value, an icon in a cell or the tab that opens a panel, it puts into words.
type Stripper struct {
	hiddenBy map[string]bool // ".class" and "#id" that the page's own styles hide
	scripted bool
	icons    map[string]int // the number of each icon that has no label, by its markup

	display, decoration property
	strikes             bool // a rule strikes text out
}

// NewStripper returns a Stripper for the document root.
func NewStripper(root *html.Node) *Stripper {
	s := &Stripper{
		hiddenBy:   map[string]bool{},
		icons:      map[string]int{},
		display:    property{name: "display"},
		decoration: property{name: "text-decoration"},
	}
	for n := range Elements(root) {
		switch {
		case n.DataAtom == atom.Script:
			s.scripted = true
		case n.DataAtom == atom.Style && n.FirstChild != nil && Attr(n, "media") != "print":
			s.readSheet(n.FirstChild.Data)
		}
	}
	return s
}

// Strip removes the unreadable nodes below root.
//
// Two things that are unreadable at first stay if they hold nearly all of the
// text: a page body that a script will reveal, and <noscript> content.
func (s *Stripper) Strip(root *html.Node) {
	if root.DataAtom == atom.Pre || root.DataAtom == atom.Code {
		s.Restyle(root)
	}
	s.markStruck(root)
	labelPanels(root)
	hidden, noscripts := s.sweep(root)
	if len(hidden)+len(noscripts) == 0 {
		return
	}
	visible := TreeSize(root)
	for _, n := range hidden {
		visible -= TreeSize(n)
	}
	for _, n := range hidden {
		size := TreeSize(n)
		isLong := s.scripted && size > 1000 || size > 4000
		if isLong && size > 2*visible && countBlocks(n) >= 5 {
			s.Strip(n)
		} else {
			Remove(n)
		}
	}
	for _, n := range noscripts {
		if !s.unwrapNoscript(n, visible) {
			Remove(n)
		}
	}
}

// sweep removes what is never text, and returns the outermost hidden elements,
// likewise cleaned, and the <noscript> elements, which are hidden with them.
func (s *Stripper) sweep(root *html.Node) (hidden, noscripts []*html.Node) {
	for n := root.FirstChild; n != nil; {
		next := Skip(n, root)
		switch {
		case n.Type == html.TextNode:
		case n.Type != html.ElementNode || isNeverText(n):
			Remove(n)
		case n.DataAtom == atom.Noscript:
			if c := n.FirstChild; c != nil { // its source is kept aside, so as not to count as text
				n.Attr = []html.Attribute{{Key: "source", Val: c.Data}}
				Remove(c)
			}
			noscripts = append(noscripts, n)
		case s.Hides(n):
			removeNeverText(n)
			hidden = append(hidden, n)
		case n.DataAtom == atom.Input, n.DataAtom == atom.Select:
			showValue(n)
		default:
			switch n.DataAtom {
			case atom.Pre:
				s.Restyle(n)
			case atom.Td, atom.Th:
				s.noteIcon(n)
			}
			s.markStruck(n)
			next = Next(n, root)
		}
		n = next
	}
	return hidden, noscripts
}

func removeNeverText(root *html.Node) {
	for n := root.FirstChild; n != nil; {
		if n.DataAtom == atom.Noscript || isNeverText(n) {
			next := Skip(n, root)
			Remove(n)
			n = next
		} else {
			n = Next(n, root)
		}
	}
}

func countBlocks(root *html.Node) int {
	count := 0
	for n := range Elements(root) {
		if IsBlock(n) || n.DataAtom == atom.Br {
			count++
		}
	}
	return count
}

// unwrapNoscript turns n into a <div> of its content, if that outweighs the
// visible text. Some forums serve whole threads this way.
func (s *Stripper) unwrapNoscript(n *html.Node, visible int) bool {
	source := Attr(n, "source")
	if len(source) < max(2*visible, 300) || isQuadratic([]byte(source)) {
		return false
	}
	div := NewElement(atom.Div, "")
	nodes, err := html.ParseFragmentWithOptions(strings.NewReader(source), div, html.ParseOptionEnableScripting(false))
	if err != nil {
		return false
	}
	for _, c := range nodes {
		div.AppendChild(c)
	}
	removeNeverText(div)
	s.Strip(div)
	if TreeSize(div) < max(2*visible, 200) {
		return false
	}
	n.Parent.InsertBefore(div, n)
	Remove(n)
	return true
}

// isNeverText reports whether n is a script, metadata or media, and so has nothing to read.
func isNeverText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script:
		return !strings.HasPrefix(Attr(n, "type"), "math/tex")
	case atom.Template:
		return Attr(n, "shadowrootmode") == ""
	case atom.Head, atom.Title, atom.Style, atom.Link, atom.Meta, atom.Svg, atom.Canvas, atom.Iframe,
		atom.Object, atom.Embed, atom.Video, atom.Audio, atom.Datalist,
		atom.Noembed, atom.Noframes, atom.Map, atom.Rp, atom.Rt:
		return true
	}
	return false
}

// Hides reports whether the element n is out of sight, whatever its ancestors are.
func (s *Stripper) Hides(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Html, atom.Body:
		return false
	case atom.Dialog:
		_, open := Lookup(n, "open")
		return !open
	}
	for _, a := range n.Attr {
		var hidden bool
		switch a.Key {
		case "hidden":
			// React streams finished parts of a page in hidden elements with such ids.
			hidden = a.Val != "until-found" && !strings.HasPrefix(Attr(n, "id"), "S:")
		case "aria-hidden":
			hidden = a.Val == "true" && s.isDecoration(n)
		case "style":
			hidden = hides(a.Val) && Attr(n, "data-w-id") == "" // Webflow fades such elements in
		case "class":
			hidden = s.hidesClass(a.Val) && !isSpokenFigure(n)
		case "id":
			hidden = len(s.hiddenBy) > 0 && s.hiddenBy["#"+a.Val]
		}
		if hidden {
			return !isOnlyFolded(n)
		}
	}
	return false
}

// isOnlyFolded reports whether n, though hidden, is meant to be read: the panel
// of a tab or an accordion, a WeChat article before its script shows it, or the
// MathML behind a picture of a formula.
func isOnlyFolded(n *html.Node) bool {
	role := Attr(n, "role")
	return role == "tabpanel" || n.FirstChild != nil && Attr(n.FirstChild, tabMark) != "" ||
		role == "region" && Attr(n, "aria-labelledby") != "" ||
		text.ContainsAny(strings.ToLower(Attr(n, "class")),
			"accordion", "faq", "tab-pane", "tab-content", "toggle-content", "spoiler", "rich_media_content") ||
		holdsFormula(n)
}

// isDecoration reports whether n, which is hidden from screen readers alone, is no text to read: the name
// that an icon font draws, a closed pop-up, or the drawing of a formula or a figure that its neighbour spells out.
func (s *Stripper) isDecoration(n *html.Node) bool {
	if text.ContainsAny(Attr(n, "class"), "icon", "symbols", "modal", "popup", "drawer") && First(n, atom.H1) == nil {
		return true
	}
	for _, twin := range [...]*html.Node{PrevElement(n), NextElement(n)} {
		if twin != nil && (holdsFormula(twin) || isSpokenFigure(twin) && s.hidesClass(Attr(twin, "class"))) {
			return true
		}
	}
	return false
}

// holdsFormula reports whether n opens with MathML.
func holdsFormula(n *html.Node) bool {
	return n.FirstChild != nil && n.FirstChild.DataAtom == atom.Math
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// isSpokenFigure reports whether n gives screen readers a figure, such as a price,
// that its neighbour shows only to the eye. One of the two must stay.
func isSpokenFigure(n *html.Node) bool {
	t := n.FirstChild
	if t == nil || t != n.LastChild || t.Type != html.TextNode || len(t.Data) > 60 || !hasDigit(t.Data) {
		return false
	}
	isTwin := func(twin *html.Node) bool {
		return twin != nil && Attr(twin, "aria-hidden") == "true" && hasDigit(Text(twin))
	}
	return isTwin(PrevElement(n)) || isTwin(NextElement(n))
}

func (s *Stripper) hidesClass(classes string) bool {
	hidden := false
	for c := range strings.FieldsSeq(classes) {
		// A framework's classes may have a prefix of a letter or two, as in "u-hidden". Some prefixes name a width.
		if prefix, name, _ := strings.Cut(c, "-"); name == "hidden" && len(prefix) <= 2 &&
			!text.ContainsAny(prefix, "x", "y", "sm", "md", "lg") {
			c = name
		}
		switch c {
		case "hidden", "hide", "d-none", "invisible", "sr-only", "visually-hidden", "visuallyhidden",
			"screen-reader-text", "screen-reader-only", "show-for-sr", "element-invisible", "jammer":
			hidden = true
		case "active", "show", "open", "is-active", "current", "selected":
			return false
		default:
			// Utility classes show at some widths what they hide at others.
			if strings.HasPrefix(c, "d-") ||
				strings.Contains(c, ":") && text.ContainsAny(c, ":block", ":flex", ":grid", ":inline", ":table") {
				return false
			}
			hidden = hidden || len(s.hiddenBy) > 0 && s.hiddenBy["."+c]
		}
	}
	return hidden
}

// hides reports whether CSS declarations put an element out of sight.
func hides(declarations string) bool {
	for d := range strings.SplitSeq(declarations, ";") {
		name, value := cutDeclaration(d)
		var hidden bool
		switch strings.ToLower(name) {
		case "display":
			hidden = strings.EqualFold(value, "none")
		case "visibility":
			hidden = strings.EqualFold(value, "hidden") || strings.EqualFold(value, "collapse")
		case "opacity":
			hidden = isZero(value) && !text.ContainsAny(declarations, "transform", "transition", "animation")
		case "font-size":
			// With one of these, it only closes the gaps between columns.
			hidden = isZero(value) && !text.ContainsAny(declarations, "padding", "text-align")
		case "height", "max-height", "width":
			hidden = isZero(value) && strings.Contains(declarations, "hidden") && !strings.Contains(declarations, "padding")
		case "left", "top", "text-indent", "margin-left":
			n, err := length(value)
			hidden = err == nil && n <= -999
		}
		if hidden {
			return true
		}
	}
	return false
}

func length(value string) (float64, error) {
	return strconv.ParseFloat(strings.TrimRight(value, "pxremt%"), 64)
}

func isZero(value string) bool {
	if !strings.HasPrefix(value, "0") {
		return false
	}
	n, err := length(value)
	return err == nil && n == 0
}

// readSheet notes the lone classes and ids that css hides outside any at-rule.
// One that a later rule displays, under whatever condition, is not hidden.
func (s *Stripper) readSheet(css string) {
	for depth := 0; ; {
		i := strings.IndexByte(css, '{')
		if i < 0 {
			return
		}
		prelude := css[:i]
		depth = max(depth-strings.Count(prelude, "}"), 0)
		prelude = strings.TrimSpace(prelude[strings.LastIndexAny(prelude, "};/")+1:])
		css = css[i+1:]
		if strings.HasPrefix(prelude, "@") {
			depth++
			continue
		}
		var block string
		block, css, _ = strings.Cut(css, "}")
		s.readRule(prelude, block, depth == 0)
	}
}

// readRule notes what one rule hides, displays or strikes out. Always is false within an at-rule.
func (s *Stripper) readRule(selectors, block string, always bool) {
	if always && strings.Contains(block, "text-decoration") {
		s.decoration.unread = append(s.decoration.unread, rule{selectors, block})
		s.strikes = s.strikes || strings.Contains(block, "line-through")
	}
	if !text.ContainsAny(block, "display", "visibility", "-999") {
		return
	}
	if always {
		s.display.unread = append(s.display.unread, rule{selectors, block})
	}
	hidden := hides(block)
	for sel := range strings.SplitSeq(selectors, ",") {
		sel = strings.TrimSpace(sel)
		switch i := strings.LastIndexAny(sel, ".#"); {
		case i < 0:
		case !hidden:
			delete(s.hiddenBy, sel[i:])
		case always && i == 0:
			s.hiddenBy[sel] = true
		}
	}
}
