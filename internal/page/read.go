package page

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"pacfetch/internal/fail"
)

func read(_ context.Context, in Input, opts Options) (Document, error) {
	var doc Document
	doc.MediaType, _, _ = mime.ParseMediaType(in.ContentType)
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(in.Body))
	if doc.MediaType == "" {
		doc.MediaType = sniffed
	}
	if !strings.HasPrefix(sniffed, "text/") {
		doc.Binary, doc.Content = true, fmt.Sprintf("%s, %d bytes", doc.MediaType, len(in.Body))
		return doc, nil
	}
	if opts.Format == Raw {
		doc.Content = string(decode(in))
		return doc, nil
	}
	if !strings.Contains(doc.MediaType, "html") || opts.Format == HTML {
		doc.Content = Clean(string(decode(in)))
		return doc, nil
	}
	root, err := parse(in)
	if err != nil {
		return doc, err
	}
	if n := cascadia.Query(root, cascadia.MustCompile("title")); n != nil {
		doc.Title = textOf(n)
	}
	nodes := []*html.Node{root}
	if opts.Selector != "" {
		sel, err := compile(opts.Selector)
		if err != nil {
			return doc, err
		}
		nodes = cascadia.QueryAll(root, sel)
	}
	for _, n := range nodes {
		md, err := htmltomarkdown.ConvertNode(n, converter.WithDomain(fmt.Sprint(in.URL)))
		if err != nil {
			return doc, fail.From(err, fail.Unsupported)
		}
		doc.Content += Clean(string(md)) + "\n"
	}
	if strings.TrimSpace(doc.Content) == "" && bytes.Contains(in.Body, []byte("<script")) {
		doc.Needs = NeedScript
	}
	return doc, nil
}

func decode(in Input) []byte {
	if in.Rendered {
		return in.Body
	}
	enc, _, _ := charset.DetermineEncoding(in.Body, in.ContentType)
	text, _ := enc.NewDecoder().Bytes(in.Body)
	return text
}

func parse(in Input) (*html.Node, error) {
	root, err := html.Parse(bytes.NewReader(decode(in)))
	if err != nil {
		return nil, fail.From(err, fail.Unsupported)
	}
	return root, nil
}

func textOf(n *html.Node) string {
	var b strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		}
	}
	return Clean(strings.Join(strings.Fields(b.String()), " "))
}

func compile(selector string) (cascadia.Matcher, error) {
	sel, err := cascadia.ParseGroup(selector)
	if err != nil {
		return nil, fail.New(fail.Invalid, "bad CSS selector %q: %w", selector, err)
	}
	return sel, nil
}

// CheckSelector reports whether selector is valid CSS.
func CheckSelector(selector string) error {
	_, err := compile(selector)
	return err
}

// Extract returns a JSON object with what each selector matches.
func Extract(_ context.Context, in Input, selectors map[string]string) (json.RawMessage, error) {
	root, err := parse(in)
	if err != nil {
		return nil, err
	}
	out := map[string]any{}
	for name, s := range selectors {
		s, attr, _ := strings.Cut(s, "@")
		sel, err := compile(s)
		if err != nil {
			return nil, err
		}
		var values []string
		for _, n := range cascadia.QueryAll(root, sel) {
			if attr == "" {
				values = append(values, textOf(n))
			}
			for _, a := range n.Attr {
				if a.Key == attr {
					values = append(values, a.Val)
				}
			}
		}
		if out[name] = values; len(values) == 1 {
			out[name] = values[0]
		}
	}
	return json.Marshal(out)
}

// Find returns the passages of content that match query.
func Find(content, query string, maxLength int) string {
	var b strings.Builder
	at := 0
	for p := range strings.SplitAfterSeq(content, "\n\n") {
		if strings.Contains(strings.ToLower(p), strings.ToLower(query)) {
			if b.Len()+len(p) > maxLength && maxLength > 0 {
				return b.String() + "More passages match."
			}
			fmt.Fprintf(&b, "[startIndex=%d]\n%s", at, p)
		}
		at += len(p)
	}
	if b.Len() == 0 {
		return fmt.Sprintf("No passage matches %q.", query)
	}
	return b.String()
}
