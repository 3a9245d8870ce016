package dom

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
)

// Tokens yields the tags and texts of src without building a tree, each as a lone
// node that is valid until the next, and says whether it is an end tag.
func Tokens(src string) iter.Seq2[*html.Node, bool] {
	return func(yield func(*html.Node, bool) bool) {
		var n, parent html.Node
		for z := html.NewTokenizer(strings.NewReader(src)); z.Next() != html.ErrorToken; {
			t := z.Token()
			n = html.Node{Parent: &parent, Type: html.ElementNode, DataAtom: t.DataAtom, Data: t.Data, Attr: t.Attr}
			if t.Type == html.TextToken {
				n.Type = html.TextNode
			}
			if t.Type != html.CommentToken && t.Type != html.DoctypeToken && !yield(&n, t.Type == html.EndTagToken) {
				return
			}
		}
	}
}
