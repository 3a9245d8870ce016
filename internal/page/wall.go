package page

import (
	"bytes"
	"net/http"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// mayBeWall reports, without building a tree, whether the signs of the page in src may matter.
//
// They do not if it has more text than a wall has. Nor do they if it has more than a shell
// has, with some prose, and has nothing to fill in, nowhere to go on to and no means of hiding text.
func mayBeWall(in Input, src []byte) bool {
	if in.Status >= http.StatusBadRequest {
		return true
	}
	var (
		size, shown, prose int
		aside              int       // open elements whose text is not prose
		last               atom.Atom // the tag just before
		titled             bool
		plain              = in.Header.Get("Refresh") == ""
	)
	for z := html.NewTokenizer(bytes.NewReader(src)); size <= maxWall; {
		switch tt := z.Next(); tt {
		case html.ErrorToken:
			return !plain || !titled || shown <= maxShell || prose <= maxThin
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			plain = plain && !mayConceal(z.Raw())
			name, _ := z.TagName()
			last = atom.Lookup(name)
			switch step := 1; last {
			case atom.Nav, atom.Header, atom.Footer, atom.Aside, atom.A, atom.Label, atom.Button:
				if tt == html.EndTagToken {
					step = -1
				}
				aside = max(aside+step, 0)
			case atom.Input, atom.Style, atom.Svg, atom.Template, atom.Dialog, atom.Select, atom.Textarea, atom.Datalist, atom.Canvas,
				atom.Iframe, atom.Object, atom.Video, atom.Audio, atom.Noembed, atom.Noframes, atom.Frameset, atom.Map, atom.Ruby:
				plain = false
			}
			if tt == html.EndTagToken {
				last = 0
			}
		case html.TextToken:
			if raw := z.Raw(); last != atom.Script && last != atom.Style && last != atom.Noscript && last != atom.Option {
				n := dom.Size(string(raw[:min(len(raw), 3*maxWall)]))
				size += n
				if last == atom.Title {
					titled = titled || n > 0
					break
				}
				if plain && bytes.IndexByte(raw, '&') >= 0 { // the name of a character is not text
					n = dom.Size(string(z.Text()))
				}
				if shown += n; aside == 0 {
					prose += n
				}
			}
			last = 0
		}
	}
	return false
}

// mayConceal reports whether a tag may hide its element, or send the reader on.
func mayConceal(tag []byte) bool {
	if !bytes.ContainsAny(tag, " \t\r\n") {
		return false
	}
	lower := strings.ToLower(string(tag))
	return dom.MayHide(lower) || strings.Contains(lower, "refresh")
}
