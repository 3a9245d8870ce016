package meta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

const (
	maxSupplemented = 1200    // the size of content under which structured data may add to it
	maxStructured   = 1 << 20 // bytes of JSON-LD that are read
)

// A thing is what is read of a schema.org item in JSON-LD.
type thing struct {
	Type     json.RawMessage `json:"@type"`
	Name     string          `json:"name"`
	URL      string          `json:"url"`
	Body     string          `json:"articleBody"`
	Text     string          `json:"text"`
	Price    json.RawMessage `json:"price"` // a number or a string
	Currency string          `json:"priceCurrency"`

	Graph   things `json:"@graph"`
	Main    things `json:"mainEntity"`
	Answers things `json:"acceptedAnswer"`
	Others  things `json:"suggestedAnswer"`
	Offers  things `json:"offers"`
	Parts   things `json:"hasPart"`
	Entries things `json:"itemListElement"`
	Item    things `json:"item"`
}

// things are the values of a property, which may be one or a list.
type things []thing

// UnmarshalJSON never fails: a value of another shape is passed over, and the
// rest is still of use.
func (ts *things) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*ts = make(things, 1)
		_ = json.Unmarshal(data, &(*ts)[0])
	} else {
		_ = json.Unmarshal(data, (*[]thing)(ts))
	}
	return nil
}

// Supplement returns a section with what the page's JSON-LD says and its thin
// content does not, or nil. Scripts often build the page from the same data.
func (m *Meta) Supplement(content ...*html.Node) *html.Node {
	if len(m.Data) == 0 {
		return nil
	}
	size := 0
	for _, n := range content {
		size += dom.SizeUpTo(n, maxSupplemented)
	}
	if size > maxSupplemented {
		return nil
	}
	s := section{root: dom.NewElement(atom.Div, "")}
	for _, n := range content {
		s.shown += dom.Text(n) + " "
	}
	if len(s.shown) > 10*maxSupplemented { // it is searched for every item
		return nil
	}
	budget := maxStructured
	for _, source := range m.Data {
		budget -= len(source)
		if budget >= 0 && nesting(source) <= 12 {
			var ts things
			_ = json.Unmarshal([]byte(source), &ts)
			s.add(ts)
		}
	}
	if s.root.FirstChild == nil {
		return nil
	}
	s.root.InsertBefore(dom.NewElement(atom.P, "From the page's structured data:"), s.root.FirstChild)
	return s.root
}

// nesting returns the depth of the braces in source. Each level is decoded anew.
func nesting(source string) int {
	depth, deepest := 0, 0
	for i := range len(source) {
		switch source[i] {
		case '{':
			depth++
			deepest = max(deepest, depth)
		case '}':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

// A section collects text that is not yet shown.
type section struct {
	root  *html.Node
	shown string
}

func (s *section) add(ts things) {
	for _, t := range ts {
		if text.ContainsAny(string(t.Type), "BreadcrumbList", "SiteNavigationElement") {
			continue
		}
		if len(t.Answers)+len(t.Others) > 0 {
			s.addText(t.Name)
		}
		s.addText(cmp.Or(t.Body, t.Text))
		if len(t.Offers) > 0 {
			offer := t.Offers[0]
			price := strings.Trim(string(offer.Price), `"`)
			if strings.Trim(price, "0.") != "" && price != "null" && !strings.Contains(s.shown, price) {
				s.addText("Price: " + price + " " + offer.Currency)
			}
		}
		for _, entry := range slices.Concat(t.Parts, t.Entries) {
			s.addEntry(entry)
		}
		s.add(slices.Concat(t.Graph, t.Main, t.Answers, t.Others))
	}
}

// addText adds text, which may be HTML, except for the paragraphs whose ends are shown.
func (s *section) addText(text string) {
	for line := range strings.Lines(WithoutTags(text)) {
		line = strings.Join(strings.Fields(line), " ")
		if !strings.Contains(s.shown, line[max(len(line)-60, 0):]) {
			s.root.AppendChild(dom.NewElement(atom.P, line))
		}
	}
}

func (s *section) addEntry(t thing) {
	if len(t.Item) > 0 && t.Item[0].Name != "" {
		t = t.Item[0]
	}
	name := text.Brief(html.UnescapeString(t.Name), passage.MaxTitle)
	if strings.Contains(s.shown, name) {
		return
	}
	item, link := dom.NewElement(atom.Li, ""), dom.NewElement(atom.A, name)
	link.Attr = []html.Attribute{{Key: "href", Val: t.URL}}
	item.AppendChild(link)
	s.root.AppendChild(item)
}

// WithoutTags returns the text of an HTML fragment, with a line for each block.
func WithoutTags(fragment string) string {
	var b strings.Builder
	for z := html.NewTokenizer(strings.NewReader(fragment)); z.Next() != html.ErrorToken; {
		if t := z.Token(); t.Type == html.TextToken {
			b.WriteString(t.Data)
		} else if t.DataAtom == atom.Br || dom.IsBlock(&html.Node{DataAtom: t.DataAtom}) {
			b.WriteByte('\n')
		}
	}
	return b.String()
}
