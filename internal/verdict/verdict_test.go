package verdict

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

const (
	password = `<form><label>Name</label><input name=u><input type=password name=p><button>Go</button></form>`
	script   = `<script src=/app.js></script>`
)

var prose = strings.Repeat("<p>The ferries keep to the tides, and leave the north pier when the water is high.</p>", 10)

// A trial is a request for /wiki, unless it says otherwise. Its want is a kind of failure, a part of a warning, or "".
type trial struct {
	name, asked, via, final, body string
	status                        int
	header, sent                  http.Header
	want                          string
}

func check(t *testing.T, trials []trial) {
	t.Helper()
	base := &url.URL{Scheme: "https", Host: "app.test", Path: "/wiki"}
	at := func(ref string) *url.URL {
		u, err := base.Parse(ref)
		if err != nil {
			t.Fatal(err)
		}
		return u
	}
	for _, tt := range trials {
		for _, format := range []page.Format{page.Markdown, page.Links} {
			a := Answer{
				Asked: at(tt.asked), Via: []*url.URL{at(tt.via)}, URL: at(cmp.Or(tt.final, tt.asked)),
				Status: cmp.Or(tt.status, 200), Header: tt.header, Sent: tt.sent,
			}
			doc, err := page.Read(t.Context(), page.Input{Body: []byte(tt.body), ContentType: "text/html", URL: a.URL, Status: a.Status, Header: a.Header},
				page.Options{Format: format})
			if err != nil {
				t.Fatal(err)
			}
			a.Signs = doc.Signs
			v := Judge(a)
			got := strings.Join(v.Warnings, "; ")
			if v.Failure != nil {
				got = string(v.Failure.Kind) + ": " + v.Failure.Error()
			}
			if kind, _, isFailure := strings.Cut(tt.want, ":"); !strings.Contains(got, strings.TrimPrefix(tt.want, kind+":")) ||
				isFailure != (v.Failure != nil) || isFailure && v.Failure.Kind != fail.Kind(kind) || tt.want == "" && got != "" {
				t.Errorf("%s, as %s: got %q, want %q", tt.name, format, got, tt.want)
			}
		}
	}
}

func TestSignInPages(t *testing.T) {
	check(t, []trial{
		{name: "OAuth", final: "https://sso.test/authorize?client_id=wiki", body: `<div id=root></div>` + script, want: "login:sso.test"},
		{name: "OAuth's next page", via: "https://sso.test/auth?client_id=a&response_type=code", final: "https://sso.test/i/7", body: `<h1>Choose</h1><a href=/a>Staff</a>`, want: "login:"},
		{name: "form", final: "/login?next=/wiki", body: password, want: "login:"},
		{name: "a short article", final: "/travel/passport", body: "<h1>Passports</h1><p>Renew yours six months ahead.</p>"},
		{name: "another", final: "/docs/sso", body: "<h1>SSO</h1><p>Ask the help desk to turn it on.</p>"},
		{name: "an article with the very name", final: "/docs/login", body: "<h1>Logging in</h1>" + prose[:170], want: "named like a sign-in page"},
		{name: "a wall before such an article", asked: "/docs/sso", final: "/login", body: password, want: "login:"},
		{name: "an unused mount point", body: "<h1>Closed</h1><p>The office is shut today.</p><div id=app></div>" + script, want: "scripts have not filled"},
		{name: "a link to sign in", body: `<nav><a href=/>Home</a></nav><h1>Anmeldung nötig</h1><p>Bitte <a href="/w?title=Special:UserLogin&returnto=Wiki">anmelden</a>.`, want: "login:asks for a sign-in"},
		{name: "a notice, and a title that names the link", body: `<title>需要登录</title><p>本站不公开。<p>请<a href="/signin?redirect=x">登录</a>后查看。`, want: "login:"},
		{name: "a link by any name", body: `<h1>Accès</h1><p>Veuillez vous <a href="/connexion?suite=/wiki">connecter</a>.`, want: "login:"},
		{name: "a product", body: `<h1>Desk</h1><p>120 cm. <a href="/login?next=/wiki">Sign in</a> to see your price.`},
		{name: "a notice, and a button", body: `<h1>会员专区</h1><p>本页仅对会员开放。</p><p><a href="/login?to=/wiki">登录</a>`, want: "login:"},
		{name: "a short page with such a link in its menu", body: `<header><a href="/login?next=/wiki">Sign in</a></header><h1>Lunch</h1><p>It is at noon.`},
		{name: "or above its headline", body: `<div><a href="/login?next=/wiki">Sign in</a></div><h1>Lunch</h1><p>It is at noon.`},
		{name: "or for comments", body: `<h1>Lunch</h1><p>It is at noon.<p><a href="/login?next=/wiki">Sign in</a> to join this conversation.`},
		{name: "a link that does not come back", body: `<h1>Portal</h1><p>Staff <a href="/login">sign in</a> here.`},
		{name: "form by any name", final: "/gate", body: "<h1>统一身份认证</h1>" + password, want: "login:"},
		{name: "form beside a legal notice", final: "/gate?to=%2Fwiki", body: prose + password, want: "login:"},
		{name: "buttons", final: "/users/sign_in", body: `<a href=/g>Continue with Example</a>`, want: "login:"},
		{name: "SAML", body: `<form method=post action=https://idp.test/><input type=hidden name=SAMLRequest value=x></form><script>document.forms[0].submit()</script>`, want: "login:"},
		{name: "email first", final: "https://id.test/u/7", body: `<h1>Welcome</h1><form><input type=email name=e><button>Next</button></form>`, want: "login:"},
		{name: "form in place", body: password, want: "sign-in form"},

		{name: "asked for", asked: "/login", body: password},
		{name: "asked for, and handed on", asked: "/account/sign-in", final: "https://sso.test/authorize?client_id=a", body: password},
		{name: "asked for by host", asked: "http://login.test/", final: "https://login.test/form", body: password},
		{name: "article with a box", final: "/articles/tides", body: prose + password},
		{name: "short page with a box in its header", final: "/home", body: "<header>" + password + "</header><p>Closed on Monday.</p>"},
		{name: "short page with a hidden box", final: "/home", body: "<div hidden>" + password + "</div><p>Closed on Monday.</p>"},
		{name: "article about signing in", final: "/docs/login", body: prose},
		{name: "newsletter", final: "/soon", body: `<p>Opening soon.</p><form><input type=email name=e><button>Subscribe</button></form>`},
		{name: "search", final: "/find", body: `<form><input name=q></form><p>Search the wiki.</p>`},
	})
}

func TestStatusesAndHeaders(t *testing.T) {
	check(t, []trial{
		{name: "Squid", status: 302, header: http.Header{"X-Squid-Error": {"403 Access Denied"}, "Location": {"http://filter.test/"}}, want: "blocked:Squid"},
		{name: "Proxy-Status", header: http.Header{"Proxy-Status": {"gate; error=http_request_denied"}}, body: prose, want: "blocked:gate"},
		{name: "Proxy-Status with no error", header: http.Header{"Proxy-Status": {"cdn; received-status=200"}}, body: prose},
		{name: "206", status: 206, header: http.Header{"Content-Range": {"bytes 0-9/99"}}, body: prose, want: "incomplete:206"},
		{name: "206 of the whole", status: 206, header: http.Header{"Content-Range": {"bytes 0-98/99"}}, body: prose},
		{name: "206 asked for", status: 206, sent: http.Header{"Range": {"bytes=0-9"}}, body: prose},
		{name: "304", status: 304, want: "http:304"},
		{name: "304 asked for", status: 304, sent: http.Header{"If-None-Match": {`"a"`}}},
		{name: "302 to nowhere", status: 302, body: prose, want: "http:302"},
		{name: "511", status: 511, want: "http:captive portal"},
		{name: "Negotiate", status: 401, header: http.Header{"Www-Authenticate": {"Negotiate", "NTLM"}}, want: "http:Kerberos"},
	})
}

func TestShellsChallengesAndNotices(t *testing.T) {
	check(t, []trial{
		{name: "shell", body: `<div id=root></div>` + script, want: "unrendered:"},
		{name: "described shell", body: `<meta name=description content="All about the tides"><div id=root></div>` + script, want: "unrendered:"},
		{name: "page with a part to come", body: `<p>The ferry leaves the north pier at nine, and is back by noon on weekdays.</p><p>Loading…</p>` + script, want: "only a part"},
		{name: "challenge", body: `<p>Wait</p><script>window._cf_chl_opt={}</script>`, want: "blocked:challenge"},
		{name: "refusing challenge", status: 403, body: `<title>Just a moment...</title>` + script, want: "blocked:challenge"},
		{name: "WeChat", body: `<h2>环境异常</h2><p>当前环境异常，完成验证后即可继续访问。</p>` + script, want: "reads like"},
		{name: "WeChat without scripts", body: `<h2>环境异常</h2><p>当前环境异常，完成验证后即可继续访问。</p>`, want: "reads like"},
		{name: "filter", body: `<h1>Web Page Blocked</h1><p>Access has been blocked in accordance with company policy.</p>`, want: "filter"},
		{name: "portal", final: "http://hotel.test/", body: `<h1>Hotel Wi-Fi</h1><p>Accept the terms to go on.</p>`, want: "captive portal"},
		{name: "not found", body: `<title>Page not found | Wiki</title><nav><a href=/>Home</a></nav><p>Sorry.</p>`, want: "not found"},
		{name: "empty", want: "empty"},
		{name: "description", body: `<meta name=description content="All about the tides&amp;hellip;">`, want: "only its description"},

		{name: "article about a refusal", body: `<title>Access Denied</title><h1>Access Denied</h1>` + prose},
		{name: "note about a refusal", body: `<h1>Why S3 says Access Denied, and what to do</h1><p>Check the bucket's rules.</p>`},
		{name: "note about a challenge", body: `<h1>Marks</h1><p>Look for <code>_cf_chl_opt</code>.</p>` + script},
		{name: "picture", body: `<img src=a.png>`},
		{name: "short", body: `OK`},
	})
}
