// Package signs tells what a document shows of being something other than the
// page that was asked for: a script's shell, a challenge, a sign-in form or a notice.
package signs

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// Signs are what a document shows of being something other than the page that
// was asked for. What they add up to is for the verdict to say.
type Signs struct {
	// Needs is empty unless the page wants a browser. Unsure means that only
	// its wording says so, or that it has some content all the same.
	Needs  Need
	Unsure bool
	// Scripted means that the page has scripts.
	Scripted bool
	// Thin means that the page has no more text than a form or a notice has.
	Thin bool
	// Bare means that it has hardly any text but that of links, buttons and labels.
	Bare   bool
	Form   Form
	Notice Notice
	// Excuse is the text, in lower case, of a short page which says that something could not be loaded.
	Excuse string
	// Offers are the links that a page is there for, if it says no more than a sentence or two.
	Offers []*url.URL
	// Empty means that there is nothing to read, and Described that there is
	// only the page's description of itself.
	Empty, Described bool
	// Garbled says why the text may have been decoded wrongly, and what to do.
	Garbled string
}

// A Need is a reason why a page cannot be read without a browser.
type Need string

// The needs. Each completes the sentence "the page is ...".
const (
	NeedScript    Need = "an empty script shell"
	NeedChallenge Need = "a bot challenge"
	NeedStorage   Need = "a page whose scripts may sign in from the session's local storage"
)

// A Form is a kind of sign-in form.
type Form uint8

// The forms, each a stronger sign than the one before.
const (
	NoForm       Form = iota
	AccountForm       // it asks only for an email address or a user name
	PasswordForm      // it asks for a password
	HandOverForm      // it posts a SAML or WS-Federation message to another site
)

// A Notice is what a short page's wording resembles.
type Notice uint8

// The notices.
const (
	NoNotice Notice = iota
	FilterNotice
	PortalNotice
	MissingNotice
)

// maxThin is the size of the prose around a sign-in form or in a notice: about a hundred words.
const maxThin = 500

// A Page is an HTML document that has been stripped of what nobody can see.
type Page struct {
	meta.Meta
	Root     *html.Node
	Source   []byte
	Status   int  // 0 if unknown
	Rendered bool // it is a browser's DOM
	// Size is that of the visible text. Read sets it, and it is exact only for a short page.
	Size int
}

// OfText returns the signs of a body of plain text.
func OfText(body string) (s Signs) {
	s.Thin = len(body) <= maxThin
	if s.Thin {
		first, _, _ := strings.Cut(body, "\n")
		s.Notice, s.Excuse = noticeIn([]string{first}, body), excuseIn(body)
	}
	return s
}

// Onward returns where the page sends its reader, or nil. A late refresh on a full page is a session's timeout.
func (p *Page) Onward() *url.URL {
	if p.RefreshDelay <= 1 || p.RefreshDelay <= 15 && p.Size < 1000 {
		return p.Refresh
	}
	return nil
}

// IsScant reports whether the page has too little text to be more than a frame around its content.
func (p *Page) IsScant() bool { return p.Size <= 2*maxStandIn }

// Read returns the page's signs.
func (p *Page) Read() (s Signs) {
	p.Size = dom.SizeUpTo(p.Root, maxWall)
	s.Scripted = len(p.Scripts) > 0
	s.Needs, s.Unsure = p.challenge()
	if s.Needs == "" && p.Onward() == nil {
		s.Needs, s.Unsure = p.shell()
	}
	s.Described = p.Size < maxStandIn/3 && dom.Size(p.Description) > 4*p.Size
	s.Empty = p.Size == 0 && !s.Described && len(p.Frames)+len(p.Data) == 0 &&
		dom.First(p.Root, atom.Img) == nil && dom.First(p.Root, atom.Frame) == nil
	if p.Size > maxWall {
		return s
	}
	s.Form = p.form()
	prose := sizeOutside(p.Root, func(n *html.Node) bool {
		return dom.IsLandmark(n) || n.DataAtom == atom.A || n.DataAtom == atom.Label || n.DataAtom == atom.Button
	})
	if prose > maxThin {
		return s
	}
	s.Thin = p.Size <= maxShell
	s.Offers = p.offers()
	s.Bare = s.Thin && s.Needs == "" && prose < maxStandIn/3
	headings := strings.FieldsFunc(p.Title, func(r rune) bool { return strings.ContainsRune("|-–—:·_", r) })
	for _, level := range [...]atom.Atom{atom.H1, atom.H2} {
		if h := dom.First(p.Root, level); h != nil {
			headings = append(headings, dom.Text(h))
			break
		}
	}
	var body string
	if s.Thin {
		body = dom.Text(p.Root)
	}
	s.Notice, s.Excuse = noticeIn(append(headings, body), body), excuseIn(p.Title+" "+body)
	return s
}

// offers returns the links under the headline of a page that has no more than a short notice. A notice with
// figures tells something of its own, and a link for commenting or editing is not what its page is there for.
func (p *Page) offers() (links []*url.URL) {
	const maxNotice = 300
	area := p.Root
	for n := range dom.Elements(p.Root) {
		if n.DataAtom == atom.Main || dom.Attr(n, "role") == "main" {
			area = n
		}
	}
	var notice string
	for n := area; n != nil; {
		if n.DataAtom == atom.H1 {
			links, notice = nil, ""
		}
		if dom.IsLandmark(n) && dom.First(n, atom.H1) == nil || dom.HeadingLevel(n) > 0 {
			n = dom.Skip(n, area)
			continue
		}
		if n.Type == html.TextNode && !strings.Contains(n.Data, "://") {
			notice += strings.ToLower(n.Data)
		}
		if link, err := weburl.Resolve(p.Base, dom.Attr(n, "href")); n.DataAtom == atom.A && err == nil {
			links = append(links, link)
		}
		n = dom.Next(n, area)
	}
	hasFigures := strings.ContainsAny(strings.NewReplacer("401", "", "403", "").Replace(notice), "0123456789")
	isBeside := text.ContainsAny(notice, "comment", "reply", "conversation", "discussion", "to edit", "评论", "回复")
	if dom.Size(notice) > maxNotice || len(links) > 4 || hasFigures || isBeside {
		return nil
	}
	return links
}

// sizeOutside returns the size of root's text, without the nodes that are to be skipped.
func sizeOutside(root *html.Node, skipped func(*html.Node) bool) (size int) {
	for n := root; n != nil; {
		if skipped(n) {
			n = dom.Skip(n, root)
			continue
		}
		if n.Type == html.TextNode {
			size += dom.Size(n.Data)
		}
		n = dom.Next(n, root)
	}
	return size
}

// form returns the kind of sign-in form that a person would see in the body of the page.
func (p *Page) form() Form {
	var typed []meta.Input
	for _, in := range p.Inputs {
		kind := strings.ToLower(dom.Attr(in.Field, "type"))
		switch name := dom.Attr(in.Field, "name"); {
		case name == "SAMLRequest", name == "SAMLResponse", name == "wa" && dom.Attr(in.Field, "value") == "wsignin1.0":
			return HandOverForm
		case !p.showsInBody(in):
		case kind == "password":
			return PasswordForm
		case kind == "", kind == "text", kind == "email", kind == "tel":
			typed = append(typed, in)
		}
	}
	if len(typed) != 1 {
		return NoForm
	}
	field := typed[0].Field
	names := strings.ToLower(dom.Attr(field, "type") + dom.Attr(field, "name") + dom.Attr(field, "autocomplete"))
	if !text.ContainsAny(names, "email", "user", "login", "identifier", "account") ||
		text.ContainsAny(strings.ToLower(dom.Text(p.Root)), "subscribe", "newsletter", "notify", "waitlist", "订阅", "訂閱") {
		return NoForm
	}
	return AccountForm
}

// showsInBody reports whether in is visible, and outside the menus, where any page may have a sign-in box.
func (p *Page) showsInBody(in meta.Input) bool {
	n := in.Parent
	for n.Parent != nil && !dom.IsLandmark(n) {
		n = n.Parent
	}
	return n == p.Root && !meta.IsConcealed(in.Field)
}

// noticeIn returns what a short page reads like. A heading must be little more
// than the phrase, so that a note about such errors is not taken for one.
func noticeIn(headings []string, body string) Notice {
	heads := func(phrases ...string) bool {
		return slices.ContainsFunc(headings, func(heading string) bool {
			heading = strings.ToLower(heading)
			return slices.ContainsFunc(phrases, func(phrase string) bool {
				return strings.Contains(heading, phrase) && dom.Size(heading) <= dom.Size(phrase)+10
			})
		})
	}
	body = strings.ToLower(strings.ReplaceAll(body, "’", "'"))
	says := func(phrases ...string) bool { return text.ContainsAny(body, phrases...) }
	citesPolicy := says("company policy", "corporate policy", "usage policy", "use policy", "access policy",
		"organization's", "organisation's", "your administrator", "system administrator", "network administrator",
		"web filter", "category:")
	speaksOfThePage := says("page you requested", "page you are looking for", "page you're looking for",
		"page you were looking for")
	isHeaded404 := slices.ContainsFunc(headings, func(h string) bool {
		h = strings.TrimSpace(h)
		return h == "404" || strings.EqualFold(h, "not found")
	})
	switch {
	case heads("page blocked", "site blocked", "url blocked", "access blocked", "content blocked", "request blocked",
		"access denied", "access restricted", "403 forbidden", "request rejected",
		"环境异常", "禁止访问", "访问被拒绝", "访问受限", "访问被阻止", "已被拦截"),
		citesPolicy && says("blocked", "denied", "not permitted", "not allowed"),
		says("当前环境异常", "该网站已被", "网页已被阻止", "已停止访问该网页", "上网策略", "上网行为管理"):
		return FilterNotice
	case says("wi-fi", "wifi", "hotspot", "guest network", "captive portal", "上网认证") &&
		says("accept", "sign in", "log in", "login", "get online", "认证"):
		return PortalNotice
	case isHeaded404,
		heads("page not found", "404 not found", "error 404", "404 error", "页面不存在", "页面未找到", "找不到页面", "頁面不存在"),
		speaksOfThePage &&
			says("not be found", "not found", "not exist", "doesn't exist", "can't be found", "can't find", "couldn't find"),
		says("访问的页面不存在", "该内容已被发布者删除", "此内容因违规无法查看"):
		return MissingNotice
	}
	return NoNotice
}

// excuseIn returns words in lower case if they say that a page could not be loaded, and otherwise "".
func excuseIn(words string) string {
	words = strings.ToLower(words)
	if !excuse().MatchString(words) {
		return ""
	}
	return words
}

var excuse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(unable to|failed to|not|n['’]t|issue|problem|error)( be)? ` +
		`(load|retriev|reach|connect|resolv|display)|unreachable|(dns|lookup|connection) (failure|failed|timed out)|` +
		`(无法|無法|不能)(访问|连接|加载|显示|打开|解析|連線|載入|顯示)`)
})

// IsProse reports whether the paragraphs in source hold so much text that it can show none of the signs. It reads no
// further than it must, and builds no tree.
func IsProse(source []byte) bool {
	enough := maxShell
	if bytes.Contains(source, []byte("<input")) { // a form is looked for on a longer page
		enough = maxWall
	}
	inParagraph := false
	for z := html.NewTokenizer(bytes.NewReader(source)); enough >= 0; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return false
		case html.TextToken:
			if inParagraph {
				enough -= dom.Size(string(z.Raw()))
			}
		default:
			name, _ := z.TagName()
			tag := &html.Node{DataAtom: atom.Lookup(name)}
			if dom.IsBlock(tag) || tag.DataAtom == atom.Script || tag.DataAtom == atom.Style {
				inParagraph = tag.DataAtom == atom.P && kind == html.StartTagToken
			}
		}
	}
	return true
}
