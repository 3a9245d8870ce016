package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Signs are what a document shows of being something other than the page that
// was asked for. What they add up to is for the verdict to say.
type Signs struct {
	// Needs is empty unless the page wants a browser. Unsure means that only
	// its wording says so, or that it has some content all the same.
	Needs  Need
	Unsure bool
	// Thin means that the page has no more text than a form or a notice has.
	Thin bool
	// Bare means that it has hardly any text but that of links, buttons and labels.
	Bare   bool
	Form   Form
	Notice Notice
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

// signs reads the stripped page.
func (p *htmlPage) signs() (s Signs) {
	if s.Needs, s.Unsure = p.challenge(); s.Needs == "" && p.refresh() == nil {
		s.Needs, s.Unsure = p.shell()
	}
	s.Described = p.isOnlyDescribed()
	s.Empty = p.size == 0 && !s.Described && len(p.meta.frames)+len(p.meta.data) == 0 &&
		dom.First(p.root, atom.Img) == nil && dom.First(p.root, atom.Frame) == nil
	if p.size > maxWall {
		return s
	}
	s.Form = p.form()
	prose := proseSize(p.root)
	if prose > maxThin {
		return s
	}
	s.Thin = p.size <= maxShell
	s.Bare = s.Thin && s.Needs == "" && prose < maxStandIn/3
	headings := strings.FieldsFunc(p.meta.title, func(r rune) bool { return strings.ContainsRune("|-–—:·_", r) })
	for _, level := range [...]atom.Atom{atom.H1, atom.H2} {
		if h := dom.First(p.root, level); h != nil {
			headings = append(headings, dom.Text(h))
			break
		}
	}
	var body string
	if s.Thin {
		body = dom.Text(p.root)
	}
	s.Notice = noticeIn(append(headings, body), body)
	return s
}

// proseSize returns the size of the text outside menus, links and a form's own words.
func proseSize(root *html.Node) int {
	size := 0
	for n := root; n != nil; {
		switch {
		case n.Type == html.TextNode:
			size += dom.Size(n.Data)
		case isFurniture(n), n.DataAtom == atom.A, n.DataAtom == atom.Label, n.DataAtom == atom.Button:
			n = dom.Skip(n, root)
			continue
		}
		n = dom.Next(n, root)
	}
	return size
}

// A formInput is a form's field, with the element that it stood in before stripping.
type formInput struct{ field, parent *html.Node }

// form returns the kind of sign-in form that a person would see in the body of the page.
func (p *htmlPage) form() Form {
	var typed []formInput
	for _, in := range p.meta.inputs {
		kind := strings.ToLower(dom.Attr(in.field, "type"))
		switch name := dom.Attr(in.field, "name"); {
		case name == "SAMLRequest", name == "SAMLResponse", name == "wa" && dom.Attr(in.field, "value") == "wsignin1.0":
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
	field := typed[0].field
	names := strings.ToLower(dom.Attr(field, "type") + dom.Attr(field, "name") + dom.Attr(field, "autocomplete"))
	if !dom.ContainsAny(names, "email", "user", "login", "identifier", "account") ||
		dom.ContainsAny(strings.ToLower(dom.Text(p.root)), "subscribe", "newsletter", "notify", "waitlist", "订阅", "訂閱") {
		return NoForm
	}
	return AccountForm
}

// showsInBody reports whether in is visible, and outside the menus, where any page may have a sign-in box.
func (p *htmlPage) showsInBody(in formInput) bool {
	n := in.parent
	for n.Parent != nil && !isFurniture(n) {
		n = n.Parent
	}
	return n == p.root && !isConcealed(in.field)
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
	switch {
	case heads("page blocked", "site blocked", "url blocked", "access blocked", "content blocked", "request blocked", "access denied",
		"access restricted", "403 forbidden", "request rejected", "环境异常", "禁止访问", "访问被拒绝", "访问受限", "访问被阻止", "已被拦截"),
		dom.ContainsAny(body, "blocked", "denied", "not permitted", "not allowed") &&
			dom.ContainsAny(body, "company policy", "corporate policy", "usage policy", "use policy", "access policy", "organization's", "organisation's", "your administrator",
				"system administrator", "network administrator", "web filter", "category:"),
		dom.ContainsAny(body, "当前环境异常", "该网站已被", "网页已被阻止", "已停止访问该网页", "上网策略", "上网行为管理"):
		return FilterNotice
	case dom.ContainsAny(body, "wi-fi", "wifi", "hotspot", "guest network", "captive portal", "上网认证") &&
		dom.ContainsAny(body, "accept", "sign in", "log in", "login", "get online", "认证"):
		return PortalNotice
	case heads("page not found", "404 not found", "error 404", "404 error", "页面不存在", "页面未找到", "找不到页面", "頁面不存在"),
		slices.ContainsFunc(headings, func(h string) bool { h = strings.TrimSpace(h); return h == "404" || strings.EqualFold(h, "not found") }),
		dom.ContainsAny(body, "page you requested", "page you are looking for", "page you're looking for", "page you were looking for") &&
			dom.ContainsAny(body, "not be found", "not found", "not exist", "doesn't exist", "can't be found", "can't find", "couldn't find"),
		dom.ContainsAny(body, "访问的页面不存在", "该内容已被发布者删除", "此内容因违规无法查看"):
		return MissingNotice
	}
	return NoNotice
}
