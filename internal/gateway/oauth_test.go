package gateway_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A fake is a provider and its site, for the faults that a real provider cannot be made to have.
type fake struct {
	*testnet.Site
	r *rig

	mu        sync.Mutex
	issued    int
	valid     string           // the access token that the site takes
	onRefresh http.HandlerFunc // if set, it answers in place of the next refresh
}

func accessToken(n int) string {
	return fmt.Sprintf("Access%dTokenPart/with+punctuation_AndASecondPart%[1]d==", n)
}

func newFake(t *testing.T, pages map[string]http.HandlerFunc, flags ...string) *fake {
	f := &fake{r: newRig(t)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", f.token)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		valid := f.valid
		f.mu.Unlock()
		if page := pages[r.URL.Path]; page != nil {
			page(w, r)
		} else if r.Header.Get("Authorization") != "Bearer "+valid {
			http.Error(w, "who are you?", http.StatusUnauthorized)
		} else {
			w.Header().Set("Cache-Control", "max-age=600")
			fmt.Fprint(w, "private page")
		}
	})
	f.Site = testnet.NewSite(t, mux)
	f.configure("pacfetch")
	f.r.serve(flags...)
	return f
}

func (f *fake) configure(clientID string) {
	f.r.configure(fmt.Sprintf("[[oauth]]\nname='corp'\nauth-url=%q\ntoken-url=%q\nclient-id=%q\nhosts=[%q]",
		f.URL("login.test", "/auth"), f.URL("login.test", "/token"), clientID, f.api("")))
}

func (f *fake) api(path string) string { return f.URL("api.test", path) }

func (f *fake) token(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	fault := f.onRefresh
	f.onRefresh = nil
	f.mu.Unlock()
	if fault != nil {
		fault(w, r)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") != fmt.Sprint("refresh-secret-", f.issued) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	f.issued++
	f.valid = accessToken(f.issued)
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"refresh-secret-%d","token_type":"bearer"}`, f.valid, f.issued)
}

// expire makes the site refuse the token, and fault, if not nil, answer the refresh.
func (f *fake) expire(fault http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.valid, f.onRefresh = "none", fault
}

// A person is a browser that follows no redirect.
type person struct {
	t testing.TB
	*http.Client
}

func (f *fake) person() person {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return person{f.r.t, &http.Client{Transport: f.r.http.Transport, Jar: jar, CheckRedirect: stay}}
}

func (p person) open(method, address string, status int, want ...string) *http.Response {
	p.t.Helper()
	req, err := http.NewRequest(method, address, nil)
	check(p.t, err)
	resp, body := do(p.t, p.Client, req)
	contains(p.t, method+" "+address, resp.Status+body, append(want, fmt.Sprint(status, " "))...)
	return resp
}

// confirm presses the link's button, and returns where the provider would send the person back.
func (p person) confirm(link string) string {
	p.t.Helper()
	provider, err := p.open("POST", link, 303).Location()
	check(p.t, err)
	query := provider.Query()
	return query.Get("redirect_uri") + "?code=the-code&state=" + query.Get("state")
}

func (f *fake) connected(name string) agent {
	a, p := f.r.join(name), f.person()
	p.open("GET", p.confirm(linkIn(f.r.t, a.fetch(f.api("/"), "needs_connection"))), 200)
	return a
}

func TestConsentIsBoundToOneBrowserAndOneUse(t *testing.T) {
	f := newFake(t, nil)
	alice, p := f.r.join("alice"), f.person()
	link := linkIn(t, alice.fetch(f.api("/"), "needs_connection"))
	alice.call("connections", args{"action": "connect", "id": "corp"}, link)
	if other := linkIn(t, f.r.join("bob").fetch(f.api("/"))); other == link {
		t.Error("two users got one link")
	}
	page := p.open("GET", link, 200, "Gateway user</dt><dd>alice")
	contains(t, "the page's policy", page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	p.open("GET", link+"x", 404)
	if resp, _ := f.r.send("POST", match(t, `/connect/\w+`, link), "", "Origin", "https://other.test"); resp.StatusCode != http.StatusForbidden {
		t.Errorf("another site's form got %d", resp.StatusCode)
	}

	back := p.confirm(link)
	f.person().open("GET", back, 403, "another browser")
	p.open("GET", back, 400, "already used")
	p.open("GET", strings.Replace(p.confirm(link), "/callback/corp", "/callback/other", 1), 400)
	p.open("GET", strings.Replace(p.confirm(link), "code=the-code", "error=access_denied", 1), 403, "access_denied")
	back = p.confirm(link)
	p.open("GET", strings.Split(back, "&state")[0], 400)
	if n := len(f.Visits("/")); n != 0 {
		t.Fatalf("the provider and its site had %d requests before a good callback", n)
	}
	p.open("GET", back, 200, "alice is now connected")
	p.open("GET", back, 400)
	p.open("GET", link, 404)
	alice.fetch(f.api("/"), "private page")
	if f.r.proxy.Asked("login.test") == 0 {
		t.Error("the token request did not take the PAC's route")
	}

	link = linkIn(t, alice.call("connections", args{"action": "connect", "id": "corp"}))
	f.r.token("revoke", "alice")
	testnet.Eventually(t, "a revoked user's link to die", func() bool {
		resp, _ := f.r.send("GET", match(t, `/connect/\w+`, link), "")
		return resp.StatusCode == http.StatusNotFound
	})
}

func TestTokenStaysWithItsHosts(t *testing.T) {
	for _, engine := range []string{"http", "curl"} {
		t.Run(engine, func(t *testing.T) {
			if engine == "curl" {
				testnet.Program(t, "curl")
			}
			testTokenStays(t, engine)
		})
	}
}

func testTokenStays(t *testing.T, engine string) {
	sent := func(r *http.Request) string { return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") }
	f := newFake(t, map[string]http.HandlerFunc{
		"/redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.FormValue("to")+"?t="+url.QueryEscape(sent(r)), http.StatusFound)
		},
		"/refresh": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `<html><meta http-equiv="refresh" content="0;url=%s?t=%s">`, r.FormValue("to"), sent(r))
		},
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			defer z.Close()
			fmt.Fprint(z, sent(r), " ", strings.ReplaceAll(sent(r), "/", `\/`), " ", base64.StdEncoding.EncodeToString([]byte(sent(r))))
		},
	}, "--engine", engine)
	other := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "elsewhere", http.StatusUnauthorized) }))
	alice := f.connected("alice")
	for _, to := range []string{other.URL("other.test", "/"), other.URL("api.test", "/"), other.URL("sub.api.test", "/")} {
		for _, path := range []string{"/redirect", "/refresh"} {
			lacks(t, "the result", alice.fetch(f.api(path+"?to="+to), "elsewhere"), "TokenPart")
		}
	}
	lacks(t, "what other hosts got", fmt.Sprint(other.Visits("/")), "TokenPart", "Authorization")
	alice.fetch(other.URL("api.test", "/"), "no token was sent: those of corp are for "+f.api(""))
	alice.fetch(f.URL("other.test", "/redirect?to="+f.api("/")), "private page")

	lacks(t, "an echo", alice.fetch(f.api("/echo"), "repeats the access token"), "TokenPart", "SecondPart", "QWNjZXNz")
	alice.call("fetch", args{"url": f.api("/echo"), "startIndex": 2, "maxLength": 6}, "\n\nDACTED")
	f.r.assertNotKept("TokenPart", "refresh-secret", "the-code")
}

func TestBrowsersGetNoTokenAndDoNotPassForTheUser(t *testing.T) {
	testnet.Program(t, "servo-fetch")
	f := newFake(t, map[string]http.HandlerFunc{"/app": testnet.HTML(`<html><div id="root"></div><script src="/app.js"></script>`).ServeHTTP})
	alice := f.connected("alice")
	alice.fetch(f.api("/app"), "engine: http", "never given to a browser")
	alice.call("fetch", args{"url": f.api("/app"), "js": "1"}, "error: policy:", "never given to a browser")
	alice.call("fetch", args{"url": f.api("/app"), "engine": "servo"}, "error: policy:")
	if n := len(f.Visits("/app")); n != 1 {
		t.Errorf("the site had %d requests, want only the http engine's", n)
	}
}

func TestRefreshFaults(t *testing.T) {
	f := newFake(t, map[string]http.HandlerFunc{"/admin": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }})
	alice := f.connected("alice")
	fresh := args{"url": f.api("/"), "fresh": true}

	alice.fetch(f.api("/admin"), "needs_reconnect", "401 even to a new token")
	if tries, grants := len(f.Visits("/admin")), len(f.Visits("/token")); tries != 2 || grants != 2 {
		t.Errorf("a lasting 401 made %d requests and %d grants, want 2 and 2", tries, grants)
	}
	alice.call("fetch", fresh, "private page")

	for want, fault := range map[string]http.HandlerFunc{
		"answered 503": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "down, so not "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
		},
		"answered 307":           http.RedirectHandler(f.URL("other.test", "/token"), http.StatusTemporaryRedirect).ServeHTTP,
		"answered with no token": testnet.HTML("<h1>Sign in to the guest network</h1>").ServeHTTP,
	} {
		f.expire(fault)
		lacks(t, "the error", alice.call("fetch", fresh, "needs_reconnect", want, "connection is kept"), "refresh-secret")
		alice.call("fetch", fresh, "private page")
	}

	// The provider rotates the token after the caller has given up.
	ctx, cancel := context.WithCancel(t.Context())
	proceed := make(chan struct{})
	f.expire(func(w http.ResponseWriter, r *http.Request) {
		cancel()
		<-proceed
		f.token(w, r)
	})
	alice.try(ctx, "fetch", fresh)
	f.r.waitLog("outcome=cancelled")
	close(proceed)
	alice.call("fetch", fresh, "private page")
	f.r.assertNotKept("TokenPart", "refresh-secret")
}

func TestConnectionsAreEachUsersOwn(t *testing.T) {
	f := newFake(t, nil, "--robots", "enforce")
	alice, bob := f.connected("alice"), f.r.join("bob")
	alice.fetch(f.api("/"), "private page")
	alice.fetch(f.api("/"), "(cached)")
	id := idIn(t, alice.call("connections", nil, "corp: active"))
	lacks(t, "another user's view", bob.fetch(f.api("/"), "needs_connection")+bob.call("connections", nil, "not connected"), id)
	for _, action := range []string{"connect", "remove"} {
		bob.call("connections", args{"action": action, "id": id}, "invalid: you have no connection")
	}
	bob.call("connections", args{"action": "remove", "id": "corp"}, "removed")
	lacks(t, "the shared robots.txt request", fmt.Sprint(f.Visits("/robots.txt")), "Authorization")

	// A new token finds the connection, and a new user of the same name does not.
	f.r.token("revoke", "alice")
	alice = f.r.join("alice")
	alice.fetch(f.api("/"), "private page")
	f.r.token("revoke", "--purge", "alice")
	f.r.join("alice").fetch(f.api("/"), "needs_connection")

	carol := f.connected("carol")
	carol.fetch(f.api("/"), "private page")
	carol.call("connections", args{"action": "remove", "id": "corp"}, "removed")
	carol.fetch(f.api("/"), "needs_connection")

	dave := f.connected("dave")
	f.r.server.Kill()
	f.configure("another-client")
	f.r.serve()
	dave.fetch(f.api("/"), "needs_reconnect", "settings have changed")
}
