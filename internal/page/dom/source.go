package dom

import (
	"bytes"
	"encoding/hex"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// FromXHTML rewrites what XML has and HTML has not: an element that closes
// itself, such as <script/>, and a CDATA section.
func FromXHTML(src []byte) []byte {
	out := make([]byte, 0, len(src))
	z := html.NewTokenizer(bytes.NewReader(src))
	z.AllowCDATA(true)
	for {
		switch tt, raw := z.Next(), z.Raw(); {
		case tt == html.ErrorToken:
			return out
		case tt == html.TextToken && bytes.HasPrefix(raw, []byte("<![CDATA[")) && bytes.HasSuffix(raw, []byte("]]>")):
			out = append(out, html.EscapeString(string(raw[len("<![CDATA["):len(raw)-len("]]>")]))...)
		case tt == html.SelfClosingTagToken && !isVoid(tagKind(raw[1:])):
			out = append(out, raw[:len(raw)-len("/>")]...)
			name, _ := z.TagName()
			out = append(append(append(out, "></"...), name...), '>')
			z.NextIsNotRawText()
		default:
			out = append(out, raw...)
		}
	}
}

// Unmask restores the email addresses under root that Cloudflare hid for its
// script to restore. It masks whatever looks like one, in code too.
func Unmask(root *html.Node) {
	for n := root; n != nil; n = Next(n, root) {
		for i, a := range n.Attr {
			switch {
			case a.Key == "data-cfemail" && unmasked(a.Val) != "":
				*n = html.Node{
					Parent: n.Parent, PrevSibling: n.PrevSibling, NextSibling: n.NextSibling,
					Type: html.TextNode, Data: unmasked(a.Val),
				}
			case a.Key == "href" && n.DataAtom == atom.A:
				path, masked, _ := strings.Cut(a.Val, "#")
				if strings.HasSuffix(path, "/email-protection") && unmasked(masked) != "" {
					n.Attr[i].Val = "mailto:" + unmasked(masked)
				}
			}
		}
	}
}

// unmasked decodes hexadecimal in which the first byte is the key of the rest.
func unmasked(masked string) string {
	b, err := hex.DecodeString(masked)
	if err != nil || len(b) < 2 {
		return ""
	}
	for i := 1; i < len(b); i++ {
		b[i] ^= b[0]
	}
	return strings.ToValidUTF8(string(b[1:]), "\ufffd")
}
