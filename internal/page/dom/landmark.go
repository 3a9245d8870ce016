package dom

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// IsLandmark reports whether n is a menu, a header, a footer or a sidebar by its tag.
func IsLandmark(n *html.Node) bool {
	return n.DataAtom == atom.Nav || n.DataAtom == atom.Header || n.DataAtom == atom.Footer || n.DataAtom == atom.Aside
}
