package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// This file reads code that is laid out as a table, or as rows of <div>s: a file with its line
// numbers, a diff in one column or two, or a file beside the commits that last changed its lines.

// A codeLayout says what each column of such rows holds. Those that it does not name are notes on the code.
type codeLayout struct {
	width   int
	code    []int // one column, or the old and the new one
	gutters []int // those with nothing but line numbers and signs
	numbers []int // the gutters that have numbers
}

// across returns r's cells by column, and whether each has its column to itself. A cell that
// spans columns stands in the last of them. A short row lacks cells at its start.
func (r row) across(width int) (cells []*html.Node, single []bool) {
	cells, single = make([]*html.Node, width), make([]bool, width)
	for _, n := range slices.Backward(r) {
		if width > 0 {
			cells[width-1], single[width-1] = n, spanOf(n, "colspan") == 1
			width -= spanOf(n, "colspan")
		}
	}
	return cells, single
}

// layoutOf returns the layout of the rows in n, if they are code.
func layoutOf(n *html.Node, rows []row) (l codeLayout, ok bool) {
	const maxWidth = 10
	for _, r := range rows {
		width := 0
		for _, cell := range r {
			width += spanOf(cell, "colspan")
		}
		l.width = max(l.width, width)
	}
	if l.width == 0 || l.width > maxWidth {
		return l, false
	}
	if !isIn(n, hasCodeName) && !slices.ContainsFunc(rows[:min(len(rows), 4)],
		func(r row) bool { return looksLikeCode(r[len(r)-1]) }) {
		return l, false
	}
	var (
		hasText          [maxWidth]bool
		latest           [maxWidth]int // number
		signed, indented bool
		named, odd       bool // a cell is named as code; a gutter has something besides numbers and signs
		steps, leaps     int  // from one number to the next
	)
	for _, r := range rows {
		cells, single := r.across(l.width)
		for i, cell := range cells {
			if !single[i] || r.isHeader() {
				continue
			}
			number, isGutter := numberIn(cell)
			hasText[i] = hasText[i] || !isGutter
			signed = signed || signAt(cell, n, i < l.width-1) != 0
			named = named || hasCodeName(cell) || isLine(cell) || isLine(cell.Parent)
			odd = odd || isGutter && i < l.width-1 && strings.Trim(dom.Text(cell), gutterSigns) != ""
			switch {
			case i == l.width-1:
				indented = indented || !isGutter && isIndented(Source(codeIn(cell)))
			case number == 0:
			case latest[i] == 0 || number == latest[i]+1:
				steps, latest[i] = steps+1, number
			default:
				leaps, latest[i] = leaps+1, number
			}
		}
	}
	l.code = []int{l.width - 1}
	if half := l.width / 2; l.width%2 == 0 && hasText[half-1] && (!hasText[half] || half == 1 && signed) {
		l.code = []int{half - 1, l.width - 1}
	}
	for i := range l.width - 1 {
		if !hasText[i] {
			l.gutters = append(l.gutters, i)
		}
		if !hasText[i] && latest[i] > 0 {
			l.numbers = append(l.numbers, i)
		}
	}
	// A table of data may have numbered rows and a column of codes, but its cells are not indented.
	isPlain := l.width == len(l.gutters)+len(l.code)
	isNumbered := l.numbers != nil && steps > 2*leaps
	isLabelled := rows[0].isHeader() && len(rows[0]) > 1 && dom.SizeUpTo(rows[0][len(rows[0])-1], 0) > 0
	last := rows[len(rows)-1]
	isTyped := looksLikeCode(last[len(last)-1])
	isFile := isNumbered && (indented ||
		isPlain && !isLabelled && (named || dom.First(last[len(last)-1], atom.Pre) != nil)) || isGutter(last[0]) ||
		l.width == 1 && (indented && (named || isTyped) || dom.HasClass(last[0], "pre"))
	// A struck item in a list is no diff, nor is a table of operators.
	isDiff := isPlain && signed &&
		(isIn(last[len(last)-1], isNamedDiff) || !isLabelled && !odd && (isTyped || len(l.numbers) == 2))
	return l, hasText[l.width-1] && (isFile || isDiff)
}

const gutterSigns = "0123456789 .…+-−|<>"

func isIndented(code string) bool {
	return strings.HasPrefix(code, "  ") || strings.HasPrefix(code, "\t")
}

// isIn reports whether n or something close around it passes a test.
func isIn(n *html.Node, test func(*html.Node) bool) bool {
	for i := 0; n != nil && i < 5; n, i = n.Parent, i+1 {
		if test(n) {
			return true
		}
	}
	return false
}

func hasDiffName(n *html.Node) bool {
	class := dom.Attr(n, "class")
	return strings.Contains(class, "iff") && dom.HasWord(class, "diff", "ssdiff")
}

// isNamedDiff reports whether n is a diff by its name. What opens with the title is only a page about one.
func isNamedDiff(n *html.Node) bool {
	if !hasDiffName(n) {
		return false
	}
	left := 1000 // since every set of rows in n may ask
	for e := range dom.Elements(n) {
		if left--; e.DataAtom == atom.H1 || left == 0 {
			return left == 0
		}
	}
	return true
}

func hasCodeName(n *html.Node) bool {
	class := dom.Attr(n, "class")
	return class == "pre" || text.ContainsAny(class, "ode", "iff", "blob", "hunk", "lineno") &&
		dom.HasWord(class, "code", "diff", "ssdiff", "blob", "hunk", "lineno", "linenos")
}

// looksLikeCode reports whether a cell is named as code, or holds nothing else.
func looksLikeCode(cell *html.Node) bool {
	return slices.ContainsFunc(wrappers(cell), func(n *html.Node) bool {
		return n.DataAtom == atom.Pre || n.DataAtom == atom.Code || n.DataAtom == atom.Tt || hasCodeName(n) ||
			keepsSpace(n) || isLine(n)
	}) || cell.Parent.DataAtom == atom.Tr && hasCodeName(cell.Parent)
}

// wrappers returns n and the elements in it that hold all that it does.
func wrappers(n *html.Node) (all []*html.Node) {
	for n != nil {
		all = append(all, n)
		n = firstElement(n)
		if n != nil && !isLast(n) {
			break
		}
	}
	return all
}

// codeIn returns the element that holds a cell's code, without the lines of white space that a template sets around it.
func codeIn(cell *html.Node) *html.Node {
	for _, n := range wrappers(cell)[1:] {
		if before := n.PrevSibling; before != nil && !strings.Contains(before.Data, "\n") || isControl(n) {
			break
		}
		if n.DataAtom != atom.Ins && n.DataAtom != atom.Del {
			cell = n
		}
	}
	return cell
}

// numberIn returns the line number that a cell shows, as text or from an attribute, and whether the cell has
// no more than a gutter has: numbers, or one character.
func numberIn(cell *html.Node) (number int, isGutter bool) {
	if dom.SizeUpTo(cell, 9) > 9 && dom.First(cell, atom.Pre) == nil {
		return 0, false
	}
	shown := dom.Text(cell)
	isGutter = len([]rune(shown)) <= 1 || strings.Trim(shown, gutterSigns) == ""
	for _, n := range wrappers(cell) {
		for _, a := range n.Attr {
			if strings.HasPrefix(a.Key, "data-") && strings.Trim(a.Val, "0123456789") == "" {
				shown = cmp.Or(shown, a.Val)
			}
		}
	}
	first, _, _ := strings.Cut(shown, " ")
	number, _ = strconv.Atoi(first)
	return number, isGutter
}

// signAt returns the sign that a cell gives its line: by being one if it is in the gutter,
// or by its own markup or that of what it lies in, below top.
func signAt(cell, top *html.Node, inGutter bool) (sign byte) {
	if inGutter && dom.SizeUpTo(cell, 0) == 0 {
		sign = signIn(dom.Text(cell))
	}
	for _, n := range wrappers(cell) {
		if !isControl(n) && n.DataAtom != atom.A {
			sign = cmp.Or(sign, signOf(n))
		}
	}
	for n := cell; n != top && !inGutter; n = n.Parent {
		sign = cmp.Or(sign, signOf(n), colourOf(n))
	}
	return sign
}

var background = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`background[^;#]*#(\w{6}|\w{3})`) })

// colourOf returns the sign that a whole line has by its colour or its age, or 0.
func colourOf(n *html.Node) byte {
	var red, green, blue string
	if m := background().FindStringSubmatch(strings.ToLower(dom.Attr(n, "style"))); m != nil {
		width := len(m[1]) / 3
		red, green, blue = m[1][:width], m[1][width:2*width], m[1][2*width:]
	}
	switch class := dom.Attr(n, "class"); {
	case dom.HasWord(class, "label", "badge", "tag", "alert"): // whose colour tells a state
	case dom.HasWord(class, "green", "success", "new"), green > max(red, blue):
		return '+'
	case dom.HasWord(class, "red", "danger", "old"), red > max(green, blue) && green[0] == blue[0]:
		return '-'
	}
	return 0
}

// codeRows writes the rows of n. What is not code, such as a reviewer's comment, stands between code blocks.
func (c *converter) codeRows(n *html.Node, rows []row, layout codeLayout) {
	top := n
	if len(rows) == 1 {
		n = cmp.Or(dom.First(rows[0][len(rows[0])-1], atom.Pre), n) // which names the language
	}
	l := listing{inDiff: hasDiffName(n)}
	isDiff := false
	flush := func() {
		if isDiff && l.signs == nil && l.buf != nil { // unchanged lines of a diff are still marked as such
			l.signs = []byte{0}
		}
		c.fenced(&l, n)
	}
	for _, r := range rows {
		cells, single := r.across(layout.width)
		previous := ""
		for i, cell := range cells {
			if cell == nil || single[i] && !r.isHeader() && slices.Contains(slices.Concat(layout.code, layout.gutters), i) {
				continue
			}
			switch words := dom.Text(cell); {
			case words == "" || words == previous:
			case strings.HasPrefix(words, "@@ "):
				l.buf, previous = append(l.buf, words+"\n"...), words
			default:
				flush()
				c.block(cell, 2)
				previous = words
			}
			cells[i] = nil
		}
		layout.addLine(&l, cells, top)
		isDiff = isDiff || l.signs != nil || len(layout.code) == 2
	}
	flush()
}

// addLine adds to l the code in the cells of one row, which lies in top.
func (layout codeLayout) addLine(l *listing, cells []*html.Node, top *html.Node) {
	add := func(cell *html.Node, sign byte) {
		start := len(l.buf)
		l.add(codeIn(cell), nil)
		if len(l.buf) == start || l.buf[len(l.buf)-1] != '\n' {
			l.buf = append(l.buf, '\n')
		}
		l.sign(start, sign)
	}
	hasNumber := func(side int) bool {
		cell := cells[layout.numbers[side]]
		if cell == nil {
			return false
		}
		number, _ := numberIn(cell)
		return number > 0
	}
	isNumbered := len(layout.numbers) == 2
	old, current := cells[layout.code[0]], cells[layout.width-1]
	if len(layout.code) == 2 {
		// A side has a line if it has text or a number. Its sign is that of its side.
		has := func(side int, cell *html.Node) bool {
			return cell != nil && (isNumbered && hasNumber(side) || !isNumbered && (old == nil || current == nil) ||
				dom.Text(cell) != "")
		}
		switch hasOld, hasNew := has(0, old), has(1, current); {
		case old != nil && current != nil && hasOld == hasNew && Source(codeIn(old)) == Source(codeIn(current)):
			start := len(l.buf)
			add(current, 0)
			l.signs = l.signs[:min(start, len(l.signs))]
		default:
			if hasOld {
				add(old, '-')
			}
			if hasNew {
				add(current, '+')
			}
		}
		return
	}
	if current == nil {
		return
	}
	var sign byte
	for _, i := range layout.gutters {
		if cells[i] != nil {
			sign = cmp.Or(sign, signAt(cells[i], top, true))
		}
	}
	switch {
	case isNumbered && hasNumber(0) && !hasNumber(1):
		sign = '-'
	case isNumbered && !hasNumber(0) && hasNumber(1):
		sign = '+'
	}
	add(current, cmp.Or(sign, signAt(current, top, false)))
}

// divRows returns the children of n as rows, if they are blocks with no more structure than lines of code have.
func divRows(n *html.Node) (rows []row) {
	first := firstElement(n)
	if first == nil || first.DataAtom != atom.Div && first.DataAtom != atom.Li || isLast(first) || dom.HasOwnText(n) {
		return nil
	}
	if !isIn(n, hasCodeName) && !slices.ContainsFunc(append(dom.Children(first), first), looksLikeCode) {
		return nil
	}
	for _, line := range dom.Children(n) {
		if line.DataAtom != first.DataAtom || !isFlat(line) {
			return nil
		}
		r := row{line}
		for _, inner := range wrappers(line) {
			if inner.DataAtom == atom.Div {
				line = inner
			}
		}
		if cell := firstElement(line); cell != nil && !isLast(cell) && !dom.HasOwnText(line) {
			_, isNumber := numberIn(cell)
			if isNumber && (dom.IsBlock(cell) || len(dom.Children(line)) <= 4) {
				r = dom.Children(line)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// isFlat reports whether root holds no paragraph, heading, list, table or picture.
func isFlat(root *html.Node) bool {
	for n := range dom.Elements(root) {
		if n.DataAtom == atom.Img || dom.IsBlock(n) && n.DataAtom != atom.Div && n.DataAtom != atom.Pre {
			return false
		}
	}
	return true
}
