package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// A role is a set of things that an element's markup says about it.
type role uint32

const (
	roleLandmark  role = 1 << iota // furniture, by its tag or ARIA role
	roleFurniture                  // furniture, by its class or id
	roleBox                        // a sidebar
	roleNotes                      // footnotes
	roleComments                   // readers' comments
	roleMain                       // the main landmark
	roleBody                       // the body of an article
	roleThread                     // a discussion, by its microdata
	roleAnswer                     // one answer to a question
	rolePost                       // perhaps one post of a thread
	roleReplies                    // answers or replies
	roleTopic                      // perhaps a discussion
	roleReviews                    // customers' reviews
	roleSignature                  // of a post, or else of a function
	roleCode                       // a listing, or a word of code
	roleConsent                    // a notice about cookies
	roleContents                   // a table of contents
	roleQuestion                   // a question
	roleMember                     // about the author of a post
	roleData                       // an infobox or a table with headings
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
	if r&roleContents != 0 && leadsWithin(n) {
		r |= roleFurniture
	}
	if r&roleData != 0 && n.DataAtom != atom.Table || r&(roleMain|roleNotes) != 0 {
		r &^= roleLandmark | roleFurniture | roleBox | roleComments
	}
	return r
}

// leadsWithin reports whether the first link in n is to a place in the same page.
func leadsWithin(n *html.Node) bool {
	link := dom.First(n, atom.A)
	return link != nil && strings.HasPrefix(dom.Attr(link, "href"), "#")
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
		if p := n.Parent.DataAtom; p == atom.Blockquote || p == atom.Figure {
			return 0
		}
		links := 0
		for e := range dom.Elements(n) {
			if e.DataAtom == atom.A {
				links++
			}
		}
		if n.Parent.DataAtom != atom.Body && links < 3 && !isLegal(n) { // it may have an author and a date
			return 0
		}
		if inSection(n) {
			return roleBox
		}
		return roleLandmark
	case atom.Aside:
		return roleBox
	case atom.Header:
		if !inSection(n) {
			return roleFurniture
		}
	case atom.Pre, atom.Code:
		return roleCode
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
		if dom.Attr(p, "role") == "main" {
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
	case "navigation", "banner", "contentinfo", "search", "dialog", "alertdialog",
		"menu", "menubar", "toolbar", "tooltip":
		return roleLandmark
	case "complementary":
		return roleBox
	case "doc-endnotes", "doc-footnote", "doc-bibliography":
		return roleNotes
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
		word, name = dom.NextWord(name)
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
		case "menu":
			if previous == "dropdown" { // it is closed
				r |= roleLandmark
			}
		case "footer":
			if previous == "card" || previous == "entry" || previous == "comment" { // it has the author, the date or the price
				continue
			}
		}
		r |= wordRole(word)
		previous = word
	}
	return r
}

// wordRole knows the words that many sites, and the common generators, use.
func wordRole(word string) role {
	switch word {
	case "nav", "navbar", "navigation", "subnav", "topnav", "sidenav", "menu", "submenu", "megamenu", "menubar", "topbar",
		"breadcrumb", "breadcrumbs", "crumb", "crumbs", "pagination", "pagenav", "skip", "masthead",
		"footer", "foot", "copyright", "toolbar", "tooltip", "filters", "facet", "facets", "editsection", "noprint",
		"modal", "popup", "popover", "drawer", "offcanvas",
		"share", "sharing", "social", "newsletter", "subscribe", "signup", "login", "signin", "feedback", "qrcode",
		"ad", "ads", "advert", "advertisement", "adsbygoogle", "sponsor", "respond", "actions", "reactions":
		return roleFurniture
	case "sidebar", "aside", "sider", "promo", "navbox",
		"related", "recommend", "recommended", "recommendations", "similar", "upsell", "trending", "popular", "recent":
		return roleBox
	case "cookie", "cookies", "consent", "gdpr":
		return roleFurniture | roleConsent
	case "toc":
		return roleContents
	case "footnote", "footnotes", "endnotes":
		return roleNotes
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
	case "user", "userinfo", "author", "member", "poster", "profile", "postprofile":
		return roleMember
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
