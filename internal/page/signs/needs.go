package signs

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// Sizes of visible text, in the units of dom.Size.
const (
	maxWall      = 3000 // a sign-in form or a notice, among a site's menus
	maxChallenge = 1200 // a longer page only talks about challenges
	maxShell     = 1500 // menus and a footer, around nothing
	maxStandIn   = 150  // a heading and "Loading, please wait"
)

// MarksChallenge reports whether a response's header says that it is a challenge.
func MarksChallenge(h http.Header) bool {
	action := h.Get("X-Amzn-Waf-Action")
	return h.Get("Cf-Mitigated") == "challenge" || h.Get("X-Vercel-Mitigated") == "challenge" ||
		action == "challenge" || action == "captcha"
}

// challenge returns NeedChallenge if the stripped page is a test that a browser
// may pass. A plain refusal is not one.
func (p *Page) challenge() (need Need, byWording bool) {
	size, refused := p.Size, p.Status >= http.StatusBadRequest
	if size > maxChallenge || len(p.Scripts) == 0 && !refused {
		return "", false
	}
	shown := dom.Text(p.Root)
	carries := func(marks ...string) bool { // in its markup; a page that shows a mark is about it
		return slices.ContainsFunc(marks, func(mark string) bool {
			return bytes.Contains(p.Source, []byte(mark)) && !strings.Contains(shown, mark)
		})
	}
	// What Cloudflare, DataDome, HUMAN, AWS, Anubis, DDoS-Guard, Sucuri, Akamai,
	// Imperva, Alibaba, Jiasule and SafeLine put on challenges and on no other page.
	if carries("_cf_chl_opt", "cf-browser-verification", "captcha-delivery.com", "px-captcha", "window.gokuProps",
		"anubis_challenge", "ddos-guard/js-challenge", "sucuri_cloudproxy_js", "sec-if-cpt-container",
		"/_sec/verify?provider=", "_Incapsula_Resource?CWUDNSAI", "_Incapsula_Resource?SWUDNSAI", "acw_sc__v2",
		"aliyun_waf_aa", "__jsl_clearance", "SafeLineChallenge") {
		return NeedChallenge, false
	}
	// Ordinary forms have these too.
	hasWidget := carries("cf-turnstile", "h-captcha", "g-recaptcha", "geetest", "challenge-form", "/challenge-platform/h/")
	switch {
	case p.speaksOfChallenge(shown, refused):
		return NeedChallenge, !refused && !hasWidget
	case refused && size < 2*maxStandIn && hasWidget:
		return NeedChallenge, false
	}
	// A refusal with nothing to read sends its script to earn a cookie.
	switch p.Status {
	case http.StatusAccepted, http.StatusForbidden, http.StatusPreconditionFailed, http.StatusTooManyRequests,
		http.StatusServiceUnavailable, 521:
		explains := slices.ContainsFunc(p.Noscripts, func(s string) bool {
			return !strings.Contains(strings.ToLower(s), "script") && dom.Size(s) > maxStandIn/3
		})
		if size == 0 && len(p.Scripts) > 0 && !explains {
			return NeedChallenge, false
		}
	}
	return "", false
}

func (p *Page) speaksOfChallenge(shown string, refused bool) bool {
	title := strings.ToLower(strings.TrimRight(p.Title, ".…!? "))
	switch title {
	case "just a moment", "one moment, please", "client challenge", "pardon our interruption", "are you a robot",
		"robot check", "human verification", "bot verification", "security verification",
		"滑动验证页面", "验证码中间页", "请稍候", "安全验证", "百度安全验证", "人机验证", "访问验证":
		if refused || p.Size < 3*maxStandIn {
			return true
		}
	}
	words := strings.ToLower(title + " " + shown + " " + strings.Join(p.Noscripts, " "))
	return (refused || p.Size < 2*maxStandIn) && text.ContainsAny(words,
		"checking your browser", "verifying your browser", "verify you are human", "verifying you are human",
		"verify that you are human", "verify you are a human", "you are not a robot", "you're not a bot",
		"if the site connection is secure", "enable javascript and cookies to continue",
		"enable javascript to view the page content",
		"正在检查您的浏览器", "正在验证您是否是真人", "请完成安全验证", "请完成验证", "正在进行安全检",
		"完成验证后即可继续", "滑块进行验证", "滑块完成验证", "正在验证连接")
}

// shell returns NeedScript if the stripped page waits for its scripts to supply
// the content. Being short is not enough: there must be a sign that something is missing.
func (p *Page) shell() (need Need, partly bool) {
	size := p.Size
	if len(p.Scripts) == 0 || size > maxShell || p.Status >= http.StatusBadRequest {
		return "", false
	}
	own := sizeOutside(p.Root, dom.IsLandmark)
	if own > 2*maxStandIn {
		return "", false
	}
	unmounted, vacant := p.vacancies(own)
	isBlank := size == 0 && dom.First(p.Root, atom.Img) == nil
	asksForScripts := own <= maxStandIn && demandsScript(strings.ToLower(dom.Text(p.Root)))
	awaitsScripts := !p.Rendered && p.awaitsScripts(size, own)
	if !unmounted && !vacant && !isBlank && !asksForScripts && !awaitsScripts {
		return "", false
	}
	data := p.Supplement(p.Root)
	switch said := p.saidSize(); {
	case data != nil && dom.TreeSize(data) > 2*maxStandIn:
		return NeedScript, true
	case p.Rendered:
		return NeedScript, said > 0
	default: // only its name says that an empty element is the page, so a heading with some text outweighs it
		return NeedScript, vacant && said > maxStandIn/3 || unmounted && said > 0 && dom.First(p.Root, atom.H1) != nil
	}
}

// saidSize returns the size of the text that is not a menu, a heading or a placeholder.
func (p *Page) saidSize() int {
	return sizeOutside(p.Root, func(n *html.Node) bool {
		if n.Type == html.TextNode {
			return isPlaceholder(n.Data) || demandsScript(strings.ToLower(n.Data))
		}
		return dom.IsLandmark(n) || n.DataAtom == atom.A || dom.HeadingLevel(n) > 0
	})
}

// awaitsScripts reports whether the page has a sign that its scripts are yet to
// run. These signs outlast the scripts, so they say nothing of a rendered page.
func (p *Page) awaitsScripts(size, own int) bool {
	isAllScripts := size < maxStandIn/3 && len(p.Scripts) >= 8
	asksForScripts := own <= maxStandIn/3 && slices.ContainsFunc(p.Noscripts, func(s string) bool {
		s = strings.ToLower(s)
		return demandsScript(s) && !strings.Contains(s, "comments")
	})
	// Next.js marks what it left for the browser to render.
	isLeftToBrowser := bytes.Contains(p.Source, []byte("BAILOUT_TO_CLIENT_SIDE_RENDERING")) &&
		dom.First(p.Root, atom.P) == nil
	if isAllScripts || asksForScripts || isLeftToBrowser {
		return true
	}
	slots := 0
	for n := p.Root; n != nil; n = dom.Next(n, p.Root) {
		switch {
		case n.Type == html.TextNode && n.Parent.DataAtom != atom.Code && n.Parent.DataAtom != atom.Pre:
			slots += min(strings.Count(n.Data, "{{"), strings.Count(n.Data, "}}"))
		case n.Data == "app-root" && dom.Attr(n, "ng-version") == "": // Angular stamps what it has rendered
			return true
		}
	}
	return slots >= 2
}

// vacancies reports whether the place for the whole application stands empty,
// and whether another one does that a script is to fill. The text outside the
// page's menus has the size own.
func (p *Page) vacancies(own int) (unmounted, vacant bool) {
	const maxSearches = 20 // of the scripts, which may be long
	searches := 0
	for n := p.Root; n != nil; n = dom.Next(n, p.Root) {
		if n.Type == html.TextNode && own <= maxStandIn && isPlaceholder(n.Data) {
			vacant = true
		}
		if n.Type != html.ElementNode || !isVacant(n) {
			continue
		}
		id := dom.Attr(n, "id")
		switch {
		case isMountPoint(n, id):
			return true, true
		case vacant || own > maxStandIn:
		case isSkeleton(n):
			vacant = true
		case id != "" && searches < maxSearches:
			searches++
			vacant = p.scriptFills(id)
		}
	}
	return false, vacant
}

func demandsScript(words string) bool {
	return text.ContainsAny(words, "enable javascript", "javascript enabled", "javascript is required",
		"requires javascript", "javascript is disabled", "javascript to run", "turn on javascript", "启用javascript",
		"启用 javascript", "开启javascript", "开启 javascript")
}

// isPlaceholder reports whether words only ask the reader to wait.
func isPlaceholder(words string) bool {
	if len(words) > 200 {
		return false
	}
	words = strings.ToLower(strings.TrimSpace(words))
	bare := strings.TrimRight(words, ".… ")
	trailsOff := strings.HasSuffix(words, "...") || strings.HasSuffix(words, "…")
	return bare == "loading" || bare == "please wait" || bare == "加载中" || bare == "redirecting" ||
		len(words) < 60 && text.ContainsAny(words, "正在加载", "跳转中", "正在跳转") ||
		trailsOff && text.ContainsAny(words, "loading", "please wait", "加载", "载入", "載入", "読み込み")
}

// isVacant reports whether n holds nothing, or only a spinner or a placeholder.
func isVacant(root *html.Node) bool {
	nodes := 0
	for n := root.FirstChild; n != nil; n = dom.Next(n, root) {
		nodes++
		if nodes > 50 || n.Type == html.TextNode && dom.Size(n.Data) > 0 && !isPlaceholder(n.Data) {
			return false
		}
	}
	return true
}

// isMountPoint reports whether n is where frameworks put an application.
func isMountPoint(n *html.Node, id string) bool {
	switch id {
	case "root", "app", "__next", "__nuxt", "___gatsby", "q-app", "svelte", "react-root", "app-root", "application",
		"swagger-ui":
		return true
	}
	_, angular := dom.Lookup(n, "ng-view")
	return angular || n.Data == "app-root" || n.Data == "redoc" || n.DataAtom == atom.Main && dom.First(n, atom.Img) == nil
}

// isSkeleton reports whether n, which is vacant, is drawn in the shape of content to come.
func isSkeleton(n *html.Node) bool {
	return dom.Attr(n, "aria-busy") == "true" ||
		text.ContainsAny(strings.ToLower(dom.Attr(n, "class")), "skeleton", "animate-pulse")
}

// scriptFills reports whether the element with the given id seems meant for
// content that a script supplies.
func (p *Page) scriptFills(id string) bool {
	switch id {
	case "content", "main", "container", "page", "results":
		return true
	case "year", "date", "time", "clock":
		return false
	}
	return slices.ContainsFunc(p.Scripts, func(n *html.Node) bool {
		return n.FirstChild != nil &&
			text.ContainsAny(n.FirstChild.Data, `"`+id+`"`, `'`+id+`'`, "#"+id, id+".inner", id+".text") &&
			text.ContainsAny(n.FirstChild.Data, "innerHTML", "innerText", "textContent", "append", "insertAdjacent",
				"replaceChildren", ".html(", "render(")
	})
}
