package chromium

import (
	"context"
	"html"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"pacfetch/internal/browser/driver"
)

// A capture is the answer to DOMSnapshot.captureSnapshot: the documents of one process, each as the flat tree
// that it is drawn from, with shadow roots in place. Its texts are indexes into Strings, where -1 is empty.
type capture struct {
	Strings   []string
	Documents []document
}

type document struct {
	DocumentURL, BaseURL int
	Nodes                struct {
		ParentIndex, NodeType, NodeName, NodeValue, BackendNodeID []int
		Attributes                                                [][]int

		InputValue, TextValue, InputChecked, OptionSelected, ContentDocumentIndex, ShadowRootType sparse
	}
	// Only what is displayed has a box.
	Layout struct {
		NodeIndex, Text []int
		Styles          [][]int
		Bounds          [][4]float64
	}
}

const elementNode = 1

// A sparse holds a value for a few nodes, or with no values just lists them.
type sparse struct{ Index, Value []int }

func (s sparse) of(node int) (value int, ok bool) {
	i, ok := slices.BinarySearch(s.Index, node)
	if !ok || s.Value == nil {
		return -1, ok
	}
	return s.Value[i], true
}

func (c *capture) text(i int) string {
	if i < 0 {
		return ""
	}
	return c.Strings[i]
}

// A box is how a node is displayed.
type box struct {
	children []int // the last first
	// filled means that something in the node can be seen, and shown that or the node itself.
	filled, shown bool
	// flat means that it is too thin to show anything, as a tracker's frame is.
	flat bool
	// text is what a style sheet has generated, if the node is a pseudo-element.
	text   string
	styles [len(styleNames)]string
}

var styleNames = [...]string{
	"visibility", "text-decoration-line", "white-space-collapse", "content-visibility", "display", "margin-inline",
}

// The indexes of styleNames.
const (
	visibility = iota
	decoration
	whiteSpace
	contentVisibility
	display
	margin
)

// Markup reaches closed shadow roots, and the frames of other sites.
func (c *Browser) Markup(ctx context.Context) (string, error) {
	page, err := c.capture(ctx, c.session)
	if err != nil {
		return "", err
	}
	w := writer{Browser: c, Builder: new(strings.Builder), session: c.session, page: page}
	w.document(ctx, 0)
	return w.String(), nil
}

func (c *Browser) capture(ctx context.Context, session string) (page *capture, err error) {
	styles := driver.Object{"computedStyles": styleNames}
	err = c.devtools.callFor(ctx, session, "DOMSnapshot.captureSnapshot", styles, &page)
	if err == nil && len(page.Documents) == 0 {
		err = driver.ErrReplaced
	}
	return page, err
}

// A writer writes one document as HTML.
type writer struct {
	*Browser
	*strings.Builder
	session string
	page    *capture
	doc     *document
	boxes   []box    // by node
	base    *url.URL // nil unless the document is a frame's, which gives only its body, with absolute addresses
}

// document writes one of the page's documents.
func (w *writer) document(ctx context.Context, index int) {
	w.doc = &w.page.Documents[index]
	layout := w.doc.Layout
	w.boxes = make([]box, len(w.doc.Nodes.ParentIndex))
	for i, node := range layout.NodeIndex {
		b := &w.boxes[node]
		for j, value := range layout.Styles[i] {
			b.styles[j] = w.page.text(value)
		}
		b.text += w.page.text(layout.Text[i])
		b.shown, b.flat = b.styles[visibility] == "visible", min(layout.Bounds[i][2], layout.Bounds[i][3]) <= 1
	}
	for node, parent := range slices.Backward(w.doc.Nodes.ParentIndex) {
		if parent >= 0 {
			b := &w.boxes[parent]
			b.filled = b.filled || w.boxes[node].shown
			b.shown, b.children = b.shown || b.filled, append(b.children, node)
		}
	}
	w.children(ctx, 0, place{})
}

// A place is what a node takes from those around it.
type place struct {
	// unjudged means that having no box says nothing here: it is already hidden, or folded, or never has one.
	unjudged bool
	raw      bool // text is not escaped
	listing  bool // generated text is only line numbers and quotation marks
	keeps    bool // white space is kept
}

// isOneOf reports whether name is among the words of list, which begins and ends with a space.
func isOneOf(name, list string) bool { return strings.Contains(list, " "+name+" ") }

func (w *writer) name(node int) string {
	return strings.ToLower(w.page.text(w.doc.Nodes.NodeName[node]))
}

func (w *writer) children(ctx context.Context, parent int, at place) {
	var after string // it is listed before the element's own children
	for _, node := range slices.Backward(w.boxes[parent].children) {
		name := w.name(node)
		_, inShadow := w.doc.Nodes.ShadowRootType.of(node)
		text := w.page.text(w.doc.Nodes.NodeValue[node])
		switch {
		case name == "#text" && at.raw:
			w.WriteString(text)
		case name == "#text":
			w.WriteString(html.EscapeString(text))
		case name == "::before" && !at.listing:
			w.WriteString(w.boxes[node].generated())
		case name == "::after" && !at.listing:
			after = w.boxes[node].generated()
		case name == "slot":
			w.children(ctx, node, at)
		case (w.base != nil || inShadow) && isOneOf(name, " head style script "):
			// The reader would apply their styles and metadata to the whole page.
		case w.doc.Nodes.NodeType[node] == elementNode && name[0] != ':':
			w.element(ctx, node, name, at)
		}
	}
	w.WriteString(after)
}

func (w *writer) element(ctx context.Context, node int, name string, at place) {
	b, attrs := w.boxes[node], w.attributes(node, name)
	if isOneOf(name, " iframe frame ") && b.shown && !b.flat {
		if w.frame(ctx, node, attrs["src"]) {
			return
		}
		w.devtools.watcher.note("a frame could not be read: " + driver.FirstLine(attrs["src"]))
	}
	at = b.mark(name, attrs, at)
	if name == "frameset" || w.base != nil && isOneOf(name, " html body main ") {
		name = "div"
	}
	w.WriteString("<" + name + attrs.String() + ">")
	if value, ok := w.doc.Nodes.TextValue.of(node); ok {
		w.WriteString("\n" + html.EscapeString(w.page.text(value))) // a parser drops the first line end
	} else {
		w.children(ctx, node, at)
	}
	if !isOneOf(name, " area base br col embed hr img input link meta source track wbr ") {
		w.WriteString("</" + name + ">")
	}
}

// mark puts in an element's attributes how b displays it, and returns the place of its children.
func (b box) mark(name string, attrs attributes, at place) place {
	at.raw = isOneOf(name, " script style noscript xmp noembed noframes ")
	at.listing = at.listing || isOneOf(name, " pre code q ")
	hasNoBox := at.raw || isOneOf(name, " head meta link template source col colgroup wbr ")
	if !at.unjudged && !hasNoBox && attrs["hidden"] != "until-found" {
		attrs.set("hidden", "", !b.shown)
	}
	_, open := attrs["open"]
	isFolded := name == "details" && !open || b.styles[contentVisibility] != "visible" && !b.filled
	at.unjudged = at.unjudged || !b.shown || isFolded || isOneOf(name, " svg math select ")
	if strings.Contains(b.styles[decoration], "line-through") {
		attrs["style"] += ";text-decoration:line-through"
	}
	if value := b.styles[whiteSpace]; value != "" && (value != "collapse") != at.keeps {
		at.keeps = !at.keeps
		attrs["style"] += map[bool]string{true: ";white-space:pre", false: ";white-space:normal"}[at.keeps]
	}
	return at
}

// frameTimeout is how long a frame in another process, whose script may be busy, has to answer.
const frameTimeout = 5 * time.Second

// frame writes the document in a frame's element, and reports whether it could.
func (w *writer) frame(ctx context.Context, node int, src string) bool {
	inner := *w
	index, isNear := w.doc.Nodes.ContentDocumentIndex.of(node)
	if !isNear {
		ctx, cancel := context.WithDeadline(ctx, driver.Grace(ctx, frameTimeout))
		defer cancel()
		var err error
		_, inner.session = w.frameOf(ctx, w.session, w.doc.Nodes.BackendNodeID[node])
		inner.page, err = w.capture(ctx, inner.session)
		if err != nil || inner.session == w.session {
			return false
		}
		index = 0
	}
	doc := inner.page.Documents[index]
	address := inner.page.text(doc.DocumentURL)
	// A lazy frame stays blank until it is scrolled to.
	isBlank := (address == "" || address == "about:blank") && src != "" && src != address
	inner.base, _ = url.Parse(inner.page.text(doc.BaseURL))
	if isBlank || strings.HasPrefix(address, "chrome-error:") || inner.base == nil {
		return false
	}
	inner.document(ctx, index)
	return true
}

// generated returns a pseudo-element's text as HTML, without the characters of icon fonts.
func (b box) generated() string {
	text := strings.Map(func(r rune) rune {
		if !b.shown || unicode.Is(unicode.Co, r) {
			return -1
		}
		return r
	}, b.text)
	if text != "" && (b.styles[display] != "inline" || b.styles[margin] != "0px") {
		text = " " + text + " "
	}
	return html.EscapeString(text)
}
