package page

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/memory"
	"pacfetch/internal/page/dom"
)

// mayBeWall reports, without building a tree, whether the signs of the page in src may matter.
//
// They do not if it has more text than a wall has. Nor do they if it is a small page
// with more than a shell has, some of it prose, and it has nothing to fill in,
// nowhere to go on to and no means of hiding text.
func mayBeWall(in Input, src string) bool {
	if in.Status >= http.StatusBadRequest {
		return true
	}
	var (
		size, title, prose int
		aside              int       // open elements whose text is not prose
		last               atom.Atom // the start tag just before
		stripper           dom.Stripper
		plain              = len(src) < memory.Light && in.Header.Get("Refresh") == ""
	)
	for n, isEnd := range dom.Tokens(src) {
		switch {
		case n.Type == html.ElementNode:
			plain = plain && (isEnd || !stripper.Hides(n) && !mayConceal(n))
			if isFurniture(n) || n.DataAtom == atom.A || n.DataAtom == atom.Label || n.DataAtom == atom.Button {
				if aside++; isEnd {
					aside = max(aside-2, 0)
				}
			}
		case last != atom.Script && last != atom.Style && last != atom.Noscript && last != atom.Option:
			more := dom.Size(n.Data[:min(len(n.Data), 3*maxWall)])
			if size += more; size > maxWall {
				return false
			}
			if last == atom.Title {
				title += more
			} else if aside == 0 {
				prose += more
			}
		}
		if last = n.DataAtom; isEnd {
			last = 0
		}
	}
	return !plain || title == 0 || size-title <= maxShell || prose <= maxThin
}

// mayConceal reports whether n is a field, sends the reader on, or may hold or hide text that is not shown.
func mayConceal(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Input, atom.Style, atom.Svg, atom.Math, atom.Template, atom.Select, atom.Textarea, atom.Datalist, atom.Canvas, atom.Iframe,
		atom.Object, atom.Video, atom.Audio, atom.Noembed, atom.Noframes, atom.Frameset, atom.Map, atom.Rp, atom.Rt:
		return true
	case atom.Meta:
		return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return strings.EqualFold(a.Val, "refresh") })
	}
	return false
}
