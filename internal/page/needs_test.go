package page

import (
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/page/signs"
)

func TestNeeds(t *testing.T) {
	const script = `<script src="/app.js"></script>`
	article := strings.Repeat("<p>Some sites say they are checking your browser, and set _cf_chl_opt.</p>", 40)
	for _, tt := range []struct {
		status int
		body   string
		want   signs.Need
	}{
		{200, `<div id=root></div>` + script, signs.NeedScript},
		{200, `<noscript>You need to enable JavaScript to run this app.</noscript><div id=x></div>` + script, signs.NeedScript},
		{200, `<nav><a href=/>Home</a></nav><div id=app><img src=spin.gif></div><footer>All rights reserved</footer>` + script, signs.NeedScript},
		{200, `<h1>Shop</h1><p>Loading…</p>` + script, signs.NeedScript},
		{200, `<div>正在加载中...</div>` + script, signs.NeedScript},
		{200, `<h1>Prices</h1><div id=out></div><script>document.getElementById("out").innerHTML = "x"</script>`, signs.NeedScript},
		{403, `<title>Just a moment...</title><p>Wait.` + script, signs.NeedChallenge},
		{503, `<h1>Checking your browser before accessing site.test</h1>`, signs.NeedChallenge},
		{200, `<p>Hold on.<script id=anubis_challenge>{}</script>`, signs.NeedChallenge},
		{412, script, signs.NeedChallenge},

		{200, ``, ""},
		{200, `<p>OK`, ""},
		{200, `<h1>Hello</h1>` + script, ""},
		{200, `<p>你好，世界。</p>` + script, ""},
		{200, `<img src=photo.jpg>` + script, ""},
		{200, `<div id=root><p>Rendered on the server.</p></div>` + script, ""},
		{200, `<h1>Loading docks</h1><p>Open at nine.</p>` + script, ""},
		{200, `<script type="application/ld+json">{}</script><div id=app></div>`, ""},
		{200, `<title>Just a moment</title><div id=app></div>` + article + script, ""},
		{403, `<title>ERROR</title><h1>Access Denied.</h1><p>Access control configuration prevents your request.`, ""},
		{404, `<div id=root></div>` + script, ""},
	} {
		in := input("text/html", tt.body)
		in.Status = tt.status
		if got := mustRead(t, in, Options{}).Needs; got != tt.want {
			t.Errorf("%d %.90s needs %q, want %q", tt.status, tt.body, got, tt.want)
		}
	}

	in := input("text/html", "<p>Wait.")
	in.Header = http.Header{"Cf-Mitigated": {"challenge"}}
	if got := mustRead(t, in, Options{Format: Raw}).Needs; got != signs.NeedChallenge {
		t.Errorf("a page with Cf-Mitigated needs %q, want %q", got, signs.NeedChallenge)
	}
	if doc, _ := Read(t.Context(), input("text/html", `<div id=root></div>`+script), Options{Selector: ".price"}); doc.Needs != signs.NeedScript {
		t.Errorf("a shell without the selected element needs %q, want %q", doc.Needs, signs.NeedScript)
	}
}

func TestShellsOfFrameworks(t *testing.T) {
	const (
		script = `<script src="/assets/index-4f2a.js"></script>`
		menu   = `<div class=top><a href=/>Home</a><a href=/p>Products</a><a href=/s>Solutions</a><a href=/d>Documentation</a><a href=/c>Contact sales</a></div>`
		notice = `<div class=cookie-bar>We use cookies to remember your choices and to count visits. By going on you agree to our terms of use and our privacy notice, which explain what we keep, for how long, and how to ask us to delete it.</div>`
		foot   = `<div class=footer>Harbour Supplies Limited is registered in England and Wales, and has its office at the old pier. All rights reserved.</div>`
	)
	for name, body := range map[string]string{
		"React":            `<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>` + script,
		"React in a frame": menu + `<div id=root></div>` + notice + foot + script,
		"Vue":              `<noscript><strong>We're sorry but it doesn't work properly without JavaScript enabled.</strong></noscript><div id=app></div>` + script,
		"Vue in the page":  `<div id=shop><h1>{{ title }}</h1><p v-for="p in items">{{ p.name }} {{ p.price }}</p></div>` + script,
		"Next":             `<div id=__next><div class=spinner></div></div><script id=__NEXT_DATA__ type=application/json>{}</script>` + script,
		"Next app router":  menu + `<!--$!--><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template><!--/$-->` + foot + script,
		"skeleton":         menu + `<h1>Orders</h1><div class=animate-pulse><div class="skeleton h-4"></div><div class="skeleton h-4"></div></div>` + script,
		"busy":             `<h1>Orders</h1><div aria-busy=true></div>` + script,
		"Nuxt":             `<div id=__nuxt><div id=nuxt-loading><div>Loading...</div></div></div>` + script,
		"Angular":          `<shop-root></shop-root><noscript>Please enable JavaScript to continue using this application.</noscript>` + script,
		"Angular's splash": `<app-root><h1>Harbour</h1><p>Starting up</p></app-root>` + script,
		"SvelteKit":        `<div style="display: contents"><script>import("/start.js")</script></div>`,
		"Blazor":           `<div id=app><svg></svg></div><div id=blazor-error-ui>An unhandled error has occurred. <a href="">Reload</a></div>` + script,
		"Ant Design":       `<div id=root><div class=page-loading-warp></div><div>正在加载资源</div><div>初次加载资源可能需要较多时间 请耐心等待</div></div>` + script,
		"logo":             `<div id=mount><img src=logo.png></div><noscript>请开启 JavaScript</noscript>` + script,
		"redirect":         `<p>Redirecting…</p><script>location.replace("/home")</script>`,
		"Chinese redirect": `<p>页面跳转中，请稍候</p><script>window.location.href = "/home"</script>`,
	} {
		if got := mustRead(t, input("text/html", "<title>Harbour</title>"+body), Options{}).Needs; got != signs.NeedScript {
			t.Errorf("%s needs %q, want %q", name, got, signs.NeedScript)
		}
	}
}

func TestChallenges(t *testing.T) {
	for name, tt := range map[string]struct {
		status int
		body   string
	}{
		"Cloudflare": {403, `<title>Einen Augenblick…</title><noscript>JavaScript aktivieren</noscript><script>window._cf_chl_opt={}</script>`},
		"Turnstile":  {403, `<title>site.test</title><p>One more step<div class=cf-turnstile></div><script src=/turnstile/v0/api.js></script>`},
		"Akamai":     {200, `<meta http-equiv=refresh content="5; URL='/?bm-verify=AAQ'"><script>xhr.open("POST", "/_sec/verify?provider=interstitial")</script>`},
		"Imperva":    {200, `<script src="/_Incapsula_Resource?SWJIYLWA=1"></script><iframe src="/_Incapsula_Resource?SWUDNSAI=31">Request unsuccessful.</iframe>`},
		"Kasada":     {429, `<script>window.KPSDK={}</script><script src=/ips.js></script>`},
		"F5":         {200, `<script>window["bobcmn"] = "1011"</script><noscript>Please enable JavaScript to view the page content. Your support ID is: 1</noscript>`},
		"Alibaba":    {200, `<script>var arg1='A1';document.cookie="acw_sc__v2="+x;location.reload()</script>`},
		"slider":     {200, `<title>滑动验证页面</title><p>别离开，为了更好的访问体验，请滑动滑块进行验证</p><script src=/nc.js></script>`},
		"Jiasule":    {521, `<script>document.cookie=('_')+('_')+('j');location.href=location.pathname</script>`},
		"RiverSafe":  {202, `<meta content="x" r="m"><script r="m">$_ts=window['$_ts'];</script>`},
		"Tencent":    {200, `<title>Security Verification</title><p>正在验证连接安全性，请勾选下方复选框。</p><script src=/c.js></script>`},
		"WeChat":     {200, `<h2>环境异常</h2><p>当前环境异常，完成验证后即可继续访问。</p><a>去验证</a><script src=/v.js></script>`},
	} {
		in := input("text/html", tt.body)
		in.Status = tt.status
		if got := mustRead(t, in, Options{}).Needs; got != signs.NeedChallenge {
			t.Errorf("%s needs %q, want %q", name, got, signs.NeedChallenge)
		}
	}
}

func TestSmallPagesNeedNothing(t *testing.T) {
	const script = `<script async src="/count.js"></script>`
	for name, tt := range map[string]struct {
		status   int
		rendered bool
		body     string
	}{
		"welcome":          {200, false, `<h1>Welcome to nginx!</h1><p>If you see this page, the server works.</p>` + script},
		"listing":          {200, false, `<h1>Index of /</h1><pre><a href=a/>a/</a></pre>` + script},
		"login":            {200, false, `<form><label>Name</label><input><button>Sign in</button></form><div id=error></div>` + script},
		"comments":         {200, false, `<h1>Closed</h1><p>Back on Monday.</p><div id=disqus_thread></div><noscript>Please enable JavaScript to view the comments.</noscript>` + script},
		"template syntax":  {200, false, `<h1>Slots</h1><p>Write <code>{{ name }}</code> or <code>{{ age }}</code>.</p>` + script},
		"link by a script": {200, false, `<p>Open at nine.</p><script>b.onclick = () => { location.href = "/map" }</script>`},
		"firewall":         {403, false, `<title>Attention Required! | Cloudflare</title><h1>Sorry, you have been blocked</h1><script src=/cdn-cgi/challenge-platform/main.js></script>`},
		"Akamai's refusal": {403, false, `<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this server.<p>Reference #18`},
		"maintenance":      {503, false, `<h1>Back soon</h1>` + script},
		"rendered app":     {200, true, `<noscript>You need to enable JavaScript to run this app.</noscript><div id=root><p>3 orders</p></div>` + strings.Repeat(script, 9)},
		"rendered Angular": {200, true, `<app-root ng-version=17><p>3 orders</p></app-root>` + script},
	} {
		in := input("text/html", tt.body)
		in.Status, in.Rendered = tt.status, tt.rendered
		if got := mustRead(t, in, Options{}).Needs; got != "" {
			t.Errorf("%s needs %q, want nothing", name, got)
		}
	}
}
