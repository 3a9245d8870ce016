package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// A role is a set of things that an element's markup says about it.
type role uint16

const (
	roleLandmark  role = 1 << iota // furniture, by its tag or ARIA role
	roleFurniture                  // furniture, by its class or id
	roleComments                   // readers' comments
	roleMain                       // the main landmark
	roleBody                       // the body of an article
	roleThread                     // a discussion, by its microdata
	roleAnswer                     // one answer to a question
	rolePost                       // perhaps one post of a thread
	roleReplies                    // answers or replies
	roleQuestion                   // a question
	roleTopic                      // perhaps a discussion
	roleReviews                    // customers' reviews
	roleSignature                  // of a post, or else of a function
	roleData                       // an infobox or a table with headings
	roleContents                   // a table of contents
)

// knownNames has the roles of the lists of classes met so far, which a page repeats many times.
type knownNames map[string]role

func (known knownNames) roleOf(n *html.Node) role {
	r := tagRole(n)
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body {
		return (microdataRole(dom.Attr(n, "itemtype")) | namesRole(dom.Attr(n, "class"))) & (roleThread | roleTopic)
	}
	for _, a := range n.Attr {
		switch a.Key {
		case "role":
			if a.Val != "banner" || !inSection(n) { // else it is a picture with a caption
				r |= ariaRole(a.Val)
			}
		case "itemprop", "itemtype":
			r |= microdataRole(a.Val)
		case "class", "data-testid":
			named, ok := known[a.Val]
			if !ok {
				named = namesRole(a.Val)
				known[a.Val] = named
			}
			r |= named
		case "id":
			if !isSlug(n) {
				r |= namesRole(a.Val)
			}
		}
	}
	if r&roleData != 0 && n.DataAtom != atom.Table || r&roleMain != 0 {
		r &^= roleLandmark | roleFurniture | roleComments
	}
	return r
}

// isSlug reports whether n's id is likely made from the words of a heading or
// the name of a function, and so tells its topic and not its role.
func isSlug(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Dt, atom.Span, atom.A:
		return true
	case atom.Section, atom.Div:
		first := n.FirstChild
		for first != nil && (first.Type == html.TextNode || first.FirstChild == nil) {
			first = first.NextSibling
		}
		if first == nil || dom.HeadingLevel(first) == 0 {
			return false
		}
		return dom.Size(dom.Attr(n, "id")) == dom.TreeSize(first) && (len(n.Attr) == 1 || dom.HasClass(n, "section"))
	}
	return dom.HeadingLevel(n) > 0
}

func tagRole(n *html.Node) role {
	switch n.DataAtom {
	case atom.Nav, atom.Dialog:
		return roleLandmark
	case atom.Footer:
		if p := n.Parent.DataAtom; p != atom.Blockquote && p != atom.Figure {
			return roleLandmark
		}
	case atom.Aside:
		if !text.ContainsAny(dom.Attr(n, "class"),
			"note", "tip", "warning", "caution", "admonition", "callout", "quote", "onebox") {
			return roleLandmark
		}
	case atom.Header:
		if !inSection(n) {
			return roleFurniture
		}
	case atom.Main:
		return roleMain
	case atom.Article:
		return roleBody
	case atom.Table:
		if isDataTable(n) {
			return roleData
		}
	}
	return 0
}

// inSection reports whether a header belongs to a part of the page, not the site.
func inSection(n *html.Node) bool {
	for p := n.Parent; p != nil; p = p.Parent {
		switch p.DataAtom {
		case atom.Article, atom.Main, atom.Section, atom.Li:
			return true
		}
	}
	return false
}

// isDataTable reports whether a table opens with a row of headings.
func isDataTable(table *html.Node) bool {
	row := dom.First(table, atom.Tr)
	if row == nil {
		return false
	}
	headings := 0
	for c := row.FirstChild; c != nil; c = c.NextSibling {
		if c.DataAtom == atom.Th {
			headings++
		}
	}
	return headings >= 2 && dom.First(table, atom.Table) == nil
}

func ariaRole(value string) role {
	switch value {
	case "navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog",
		"menu", "menubar", "toolbar", "tooltip":
		return roleLandmark
	case "main":
		return roleMain
	}
	return 0
}

func microdataRole(value string) role {
	switch value[strings.LastIndexByte(value, '/')+1:] {
	case "articleBody":
		return roleBody
	case "DiscussionForumPosting", "QAPage":
		return roleThread
	case "Answer", "acceptedAnswer", "suggestedAnswer":
		return roleAnswer | roleReplies
	case "BreadcrumbList", "SiteNavigationElement", "WPSideBar", "WPFooter":
		return roleFurniture
	}
	return 0
}

// namesRole reads a list of classes, or an id.
func namesRole(names string) role {
	var r role
	for name := range strings.FieldsSeq(names) {
		r |= nameRole(name)
	}
	return r
}

// nameRole reads the words of one name, such as "site-footer" or "relatedPosts".
func nameRole(name string) role {
	if strings.ContainsAny(name, ":[(") { // a utility class with a condition or a value
		return 0
	}
	var (
		r        role
		previous string
	)
	for name != "" {
		var word string
		word, name = nextWord(name)
		switch word {
		case "":
			continue
		case "has", "with", "no", "without", "is", "not", "category", "tag", "enable", "enabled":
			if previous == "" || word == "with" || word == "has" {
				return r // what follows is a state or a topic
			}
		case "content", "body", "text":
			switch previous {
			case "entry", "post", "article", "markdown", "story", "blog", "news", "rich":
				r |= roleBody
			}
		case "footer":
			if previous == "card" { // it has the author, the date or the price
				continue
			}
		}
		r |= wordRole(word)
		previous = word
	}
	return r
}

// nextWord returns the letters that start name, up to a capital that follows a
// small letter, in lower case.
func nextWord(name string) (word, rest string) {
	n, lower := 0, false
	for ; n < len(name); n++ {
		c := name[n]
		if c-'0' < 10 {
			rest = strings.TrimLeft(name[n:], "0123456789")
			if rest == "" || !isLetter(rest[0]) {
				return strings.ToLower(name[:n]), rest
			}
			// Letters among digits are a hash, which may spell "ad" by chance.
			return "", strings.TrimLeftFunc(rest, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) })
		}
		if !isLetter(c) {
			return strings.ToLower(name[:n]), name[n+1:]
		}
		if c < 'a' && lower {
			break
		}
		lower = c >= 'a'
	}
	return strings.ToLower(name[:n]), name[n:]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// wordRole knows the words that many sites, and the common generators, use.
func wordRole(word string) role {
	switch word {
	case "nav", "navbar", "navigation", "subnav", "topnav", "sidenav", "menu", "submenu", "megamenu", "menubar", "topbar",
		"breadcrumb", "breadcrumbs", "crumb", "crumbs", "pagination", "pager", "paging", "pagenav", "skip", "masthead",
		"footer", "foot", "copyright", "sidebar", "aside", "sider", "toolbar", "dropdown", "tooltip",
		"cookie", "cookies", "consent", "gdpr", "modal", "popup", "popover", "drawer", "offcanvas",
		"share", "sharing", "social", "newsletter", "subscribe", "signup", "login", "signin", "feedback", "qrcode",
		"related", "recommend", "recommended", "recommendations", "similar", "upsell", "trending", "popular", "recent",
		"ad", "ads", "advert", "advertisement", "adsbygoogle", "sponsor", "promo",
		"filter", "filters", "facet", "facets", "tags", "actions", "reactions", "respond",
		"noprint", "editsection", "navbox", "catlinks", "printfooter":
		return roleFurniture
	case "toc":
		return roleFurniture | roleContents
	case "comment", "comments", "commentlist", "disqus":
		return roleComments
	case "reviews":
		return roleComments | roleReviews
	case "post", "message", "msg", "floor":
		return rolePost
	case "thread", "discussion", "viewtopic":
		return roleTopic
	case "question":
		return roleQuestion
	case "answer":
		return roleAnswer | roleReplies
	case "answers", "reply", "replies":
		return roleReplies | rolePost
	case "signature", "sign":
		return roleSignature
	case "infobox":
		return roleData
	}
	return 0
}
