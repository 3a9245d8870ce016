package markdown

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

func (c *converter) inline(n *html.Node) {
	switch n.DataAtom {
	case atom.A:
		c.link(n)
		c.addDate(n)
	case atom.Img:
		c.image(n)
	case atom.B, atom.Strong:
		c.emphasis(n, "**")
	case atom.I, atom.Em:
		c.emphasis(n, "*")
	case atom.Del, atom.S, atom.Strike:
		c.emphasis(n, "~~")
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		c.codeSpan(n)
	case atom.Sup:
		c.superscript(n)
	case atom.Q:
		c.pushSpan(span{open: `"`, close: `"`})
		c.children(n)
		c.popSpan()
	case atom.Math:
		c.formula(n)
	case atom.Script:
		if strings.HasPrefix(dom.Attr(n, "type"), "math/tex") {
			c.tex(dom.Text(n))
		} else { // only a selector gets one this far
			c.codeBlock(n)
		}
	case atom.Frame:
		if src := c.address(dom.Attr(n, "src")); src != "" {
			c.lineBreak(2)
			c.markup("Frame: <" + src + ">")
		}
	case atom.Input:
		c.checkbox(n)
	case atom.Button, atom.Label:
		c.space = c.space || n.PrevSibling != nil && n.PrevSibling.DataAtom == n.DataAtom
		c.apart(n)
		c.children(n)
	case atom.Cite:
		c.children(n)
		c.space = c.space || bytes.HasSuffix(c.buf, []byte(":")) // "Ann wrote:"
	default:
		if n.DataAtom == atom.Time || n.DataAtom != atom.Ins && dateOf(n) != "" {
			c.time(n)
			return
		}
		if hasDiffName(n) && signOf(n) == '-' {
			c.emphasis(n, "~~")
			return
		}
		switch dom.Attr(n, "class") {
		case "":
		case "katex-html":
			c.markup(c.cellSafe(strings.TrimSpace(drawnFormula(n))))
			return
		default:
			c.apart(n)
		}
		c.children(n)
	}
}

// time writes a time as it is shown and, if that lacks the year, as "3 days ago" does, with its date.
func (c *converter) time(n *html.Node) {
	c.apart(n)
	c.children(n)
	if dom.SizeUpTo(n, 0) == 0 {
		c.text(" " + cmp.Or(dom.Attr(n, "datetime"), dateOf(n)) + " ")
	}
	c.addDate(n)
}

// addDate writes the date that n stands for, if its own words are a short time that lacks the year.
func (c *converter) addDate(n *html.Node) {
	if date := dateOf(n); date != "" {
		if shown := dom.Text(n); shown != "" && len(shown) < 30 && !year().MatchString(shown) {
			c.text(" (" + date + ")")
		}
	}
}

var year = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(19|20)\d\d\b`) })

// dateOf returns the day in n's datetime, or its title if that is a date with a time, or else "".
func dateOf(n *html.Node) string {
	date, title := dom.Attr(n, "datetime"), dom.Attr(n, "title")
	switch {
	case date != "" && year().MatchString(date):
		return date[:min(len(date), len(time.DateOnly))]
	case len(title) < 50 && strings.ContainsAny(title, ":-") && year().MatchString(title):
		return title
	}
	return ""
}

// apart puts a space between n and an element that it directly follows, where
// the two would otherwise fuse into one word. Style sheets nearly always set
// such labels apart.
func (c *converter) apart(n *html.Node) {
	prev := n.PrevSibling
	if prev == nil || prev.Type != html.ElementNode || len(c.buf) == 0 || len(prev.Attr) == 0 {
		return
	}
	if t := prev.LastChild; t != nil && t.Type == html.TextNode && len(t.Data) == 1 {
		return // a dropped capital, or letters animated one by one
	}
	first := n
	for first.FirstChild != nil {
		first = first.FirstChild
	}
	last := c.buf[len(c.buf)-1]
	closesWord := last == '~' || last == ')' && prev.DataAtom == atom.A
	if first.Type == html.TextNode && first.Data != "" && (closesWord || last < utf8.RuneSelf && isWordByte(last)) {
		c.space = c.space || first.Data[0] == '$' || first.Data[0] < utf8.RuneSelf && isWordByte(first.Data[0])
	}
}

func (c *converter) emphasis(n *html.Node, mark string) {
	if (c.plain || c.oneLine > 0) && mark != "~~" || c.inSpan(mark) { // struck text would read as if it held
		c.children(n)
		return
	}
	c.pushSpan(span{open: mark, close: mark})
	c.children(n)
	c.popSpan()
}

// superscript marks an exponent, so that 10 to the 6th does not read as 106.
func (c *converter) superscript(n *html.Node) {
	t := n.FirstChild
	if t != nil && t == n.LastChild && t.Type == html.TextNode && !c.space && c.breaks == 0 && len(c.buf) > 0 {
		r, _ := utf8.DecodeRuneInString(t.Data)
		if unicode.IsDigit(r) || r == '-' || r == '−' || len(t.Data) == 1 && unicode.IsLetter(r) {
			c.markup("^")
		}
	}
	c.children(n)
}

// checkbox marks a box that is ticked, and an empty one where it
// stands for "no": in a list of tasks, or if it is fixed.
func (c *converter) checkbox(n *html.Node) {
	_, checked := dom.Lookup(n, "checked")
	_, fixed := dom.Lookup(n, "disabled")
	isTask := c.listDepth > 0 && c.carried < len(c.indents) && dom.Attr(n, "type") == "checkbox"
	isChoice := checked && dom.Attr(n, "name") != "" && dom.Attr(n, "type") == "checkbox"
	if !isTask && !fixed && !isChoice && (!checked || n.Parent.DataAtom != atom.Label) {
		return
	}
	c.space = true
	if checked {
		c.markup("[x]")
	} else {
		c.markup("[ ]")
	}
	c.space = true
}

func (c *converter) link(n *html.Node) {
	href := strings.TrimSpace(dom.Attr(n, "href"))
	if isPermalink(n, href) {
		return
	}
	c.apart(n)
	// A link within the page leads to nothing that the reader lacks.
	if c.plain || c.inLink || isFragment(href) || c.isSelf(href) {
		c.children(n)
		return
	}
	hasText := dom.SizeUpTo(n, 0) > 0
	if !hasText && isThumbnail(n) {
		return
	}
	target := c.address(href)
	if !hasText && isPicture(href) && dom.First(n, atom.Img) != nil {
		target = "" // a larger copy of the image inside
	}
	c.inLink, c.linkHasText = true, hasText
	switch t := n.FirstChild; {
	case target == "", c.NoLinks:
		c.children(n)
	case t != nil && t == n.LastChild && t.Type == html.TextNode && strings.TrimSpace(t.Data) == target:
		c.markup("<" + target + ">")
	case !c.inCell && c.oneLine == 0 && hasHeading(n):
		c.cardLink = target
		c.children(n)
		c.cardLink = ""
	default:
		c.linked(n, target)
	}
	c.inLink, c.linkHasText = false, false
}

func (c *converter) linked(n *html.Node, target string) {
	c.pushSpan(span{open: "[", close: "](" + target + ")", once: true})
	c.children(n)
	c.popSpan()
}

// isThumbnail reports whether link, which has no text, is soon followed by one
// that has, and leads to the same place.
func isThumbnail(link *html.Node) bool {
	href := dom.Attr(link, "href")
	n := dom.Skip(link, nil)
	for steps := 0; n != nil && steps < 40; steps++ {
		if n.DataAtom == atom.A && dom.Attr(n, "href") == href && dom.TreeSize(n) > 0 {
			return true
		}
		n = dom.Next(n, nil)
	}
	return false
}

func isPicture(href string) bool {
	switch strings.ToLower(path.Ext(href)) {
	case ".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg":
		return true
	}
	return false
}

// isFragment reports whether href names a place in this page, rather than a
// route of a single-page application.
func isFragment(href string) bool {
	return strings.HasPrefix(href, "#") && !strings.HasPrefix(href, "#/") && !strings.HasPrefix(href, "#!/")
}

// isSelf reports whether href names a place in this page by the page's file name.
func (c *converter) isSelf(href string) bool {
	i := strings.IndexByte(href, '#')
	return i > 0 && c.Base != nil && c.Base.RawQuery == "" && isFragment(href[i:]) &&
		!strings.HasSuffix(c.Base.Path, "/") && href[:i] == path.Base(c.Base.Path)
}

// isPermalink reports whether n is the sign that generators hang on headings.
func isPermalink(n *html.Node, href string) bool {
	if !strings.Contains(href, "#") {
		return false
	}
	switch dom.Text(n) {
	case "#", "¶", "§", "🔗", "^", "↩", "↩︎", "↑", "\uf0c1":
		return true
	}
	return false
}

func hasHeading(root *html.Node) bool {
	for n := range dom.Elements(root) {
		if dom.HeadingLevel(n) > 0 {
			return true
		}
	}
	return false
}

// address returns ref resolved and fit to stand in parentheses, or "".
func (c *converter) address(ref string) string {
	if c.plain || *c.addressBudget <= 0 {
		return ""
	}
	s := unescapePath(dom.Resolve(c.Base, ref))
	*c.addressBudget -= len(s)
	if strings.ContainsAny(s, "<>|\\") || !balanced(s) {
		s = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C").Replace(s)
	}
	return s
}

func balanced(s string) bool {
	depth := 0
	for i := 0; i < len(s) && depth >= 0; i++ {
		switch s[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return depth == 0
}

// unescapePath spells out the letters in an address's path, as browsers show
// them: an ideograph costs a token, and its nine bytes of escapes cost six.
func unescapePath(address string) string {
	end := strings.IndexAny(address, "?#")
	if end < 0 {
		end = len(address)
	}
	if !strings.Contains(address[:end], "%") {
		return address
	}
	path, err := url.PathUnescape(address[:end])
	if err != nil {
		return address
	}
	spelled := 0
	for _, r := range path {
		if r >= utf8.RuneSelf && unicode.IsLetter(r) {
			spelled += utf8.RuneLen(r)
		}
	}
	if spelled != strings.Count(address[:end], "%") { // some escape has a meaning
		return address
	}
	return path + address[end:]
}

// image writes the pictures that a reader may want to fetch: not icons,
// avatars, or those marked as decoration by an empty description.
func (c *converter) image(n *html.Node) {
	alt, described := dom.Lookup(n, "alt")
	alt = strings.Join(strings.Fields(alt), " ")
	class := dom.Attr(n, "class")
	if alt != "" && len(alt) <= 32 && (dom.Size(alt) == 0 || c.inCell && isSmall(n)) {
		c.text(alt) // an emoji, or a tick in a table
		return
	}
	if c.plain || c.oneLine > 0 || isSmall(n) || text.ContainsAny(class, "avatar", "icon", "emoji", "smilie", "logo") {
		return
	}
	inProse := n.Parent != nil && (n.Parent.DataAtom == atom.P || n.Parent.DataAtom == atom.Figure)
	if alt == "" && !inProse && (described || c.inLink || c.inCell) || c.inLink && c.cardLink != "" {
		return
	}
	src := c.imageSource(n)
	if src == "" {
		return
	}
	if c.linkHasText && c.opened < len(c.spans) {
		// The link's target is kept for its text.
		spans := c.spans
		c.spans = spans[:c.opened]
		defer func() { c.spans = spans }()
	}
	alt = strings.NewReplacer("[", "(", "]", ")", `\`, "", "`", "'").Replace(alt)
	switch {
	case !c.NoLinks:
		c.markup("![" + c.cellSafe(alt) + "](" + src + ")")
	case alt != "":
		c.markup("![" + c.cellSafe(alt) + "]")
	}
}

// imageSource prefers the attributes of lazy loaders, whose src is a stand-in.
func (c *converter) imageSource(n *html.Node) string {
	for _, key := range [...]string{"data-src", "data-original", "data-lazy-src", "data-actualsrc", "zoomfile",
		"data-srcset", "data-lazy-srcset", "src", "srcset"} {
		if src := c.address(firstSource(n, key)); src != "" {
			return src
		}
	}
	if source := dom.PrevElement(n); source != nil && source.DataAtom == atom.Source { // of a <picture>
		return c.address(cmp.Or(firstSource(source, "data-srcset"), firstSource(source, "srcset")))
	}
	return ""
}

// firstSource returns the address in n's attribute key, or the first of them if it is a set.
func firstSource(n *html.Node, key string) string {
	value := dom.Attr(n, key)
	if strings.HasSuffix(key, "srcset") {
		for first := range strings.FieldsSeq(value) {
			return strings.TrimSuffix(first, ",")
		}
	}
	return value
}

func isSmall(n *html.Node) bool {
	for _, key := range [...]string{"width", "height"} {
		if v := dom.Attr(n, key); v != "" {
			if px, err := strconv.Atoi(strings.TrimSuffix(v, "px")); err == nil && px <= 50 {
				return true
			}
		}
	}
	return false
}

func (c *converter) cellSafe(s string) string {
	if c.inGrid && !c.plain {
		return strings.ReplaceAll(s, "|", `\|`)
	}
	return s
}
