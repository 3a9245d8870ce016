package route

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/test/testnet/ntlm"
)

func siteLogin(password string) Config {
	return Config{Sites: Sites{Logins: []config.SiteLogin{{Host: "*.corp.test", User: `CORP\li`, Password: password}}}}
}

// ntlmSite is a proxy that answers for every site, and logs in the connection that proves the password "right".
// It hangs up on any other, and closes its first connection in the middle of the handshake.
func ntlmSite(t *testing.T) (hop string, tries *atomic.Int32) {
	var mu sync.Mutex
	tries = new(atomic.Int32)
	challenges, loggedIn := make(map[int][]byte), make(map[int]bool)
	return scriptedProxy(t, func(conn int, req *http.Request) string {
		mu.Lock()
		defer mu.Unlock()
		token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(req.Header.Get("Authorization"), "NTLM "))
		switch ntlm.Type(token) {
		case 1:
			challenges[conn] = ntlm.Challenge()
			header := []string{"WWW-Authenticate: NTLM " + base64.StdEncoding.EncodeToString(challenges[conn])}
			if len(challenges) == 1 {
				header = append(header, "Connection: close")
			}
			return answer(401, "who?", header...)
		case 3:
			tries.Add(1)
			_, err := ntlm.Verify(challenges[conn], token, "right")
			if loggedIn[conn] = err == nil; err != nil {
				return ""
			}
		}
		if !loggedIn[conn] {
			return answer(401, "who?", "WWW-Authenticate: NTLM")
		}
		body, _ := io.ReadAll(req.Body)
		return answer(200, "secret"+string(body))
	}), tries
}

func TestLoggedInConnectionServesOnlyItsUserAndSite(t *testing.T) {
	hop, tries := ntlmSite(t)
	r := routerFor(t, hop, siteLogin("right"))
	var wg sync.WaitGroup
	const callers = 4
	for range callers {
		wg.Go(func() {
			for range 5 {
				for _, tt := range []struct {
					access    Access
					url, want string
				}{
					{Access{}, "http://wiki.corp.test/", "secret"},
					{Access{Private: true}, "http://wiki.corp.test/", "who?"},
					{Access{}, "http://corp.test.other.test/", "who?"},
				} {
					if got, _, err := send(t, r.Client(tt.access), "GET", tt.url, nil); got != tt.want {
						t.Errorf("%+v got %q, %v", tt, got, err)
					}
				}
			}
		})
	}
	if wg.Wait(); tries.Load() > callers {
		t.Errorf("%d callers logged in %d times", callers, tries.Load())
	}
}

// The first request logs a connection in, and the others must not be let onto it.
func TestWhoseRequestsAreSigned(t *testing.T) {
	hop, _ := ntlmSite(t)
	r := routerFor(t, hop, siteLogin("right"))
	for _, tt := range []struct {
		asked, method, field, sender string
		want                         string // the page, or words of the refusal
	}{
		{"http://wiki.corp.test/", "POST", "Origin", "http://wiki.corp.test", "secret data"},
		{"http://wiki.corp.test/", "POST", "Referer", "http://sso.corp.test/form", "secret data"},
		{"http://other.test/", "GET", "Referer", "http://other.test/", "secret"},
		{"https://other.test/", "GET", "Referer", "http://wiki.corp.test/in-another-tab", "secret"},
		{"http://other.test/", "POST", "Origin", "http://other.test", "not listed"},
		{"http://other.test/", "POST", "Origin", "null", "not listed"},
		{"http://other.test/", "DELETE", "Accept", "*/*", "not listed"},
		{"https://wiki.corp.test/", "GET", "Accept", "*/*", "over plain http"},
		{"https://wiki.corp.test/", "GET", "Referer", "https://wiki.corp.test/", "over plain http"},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), tt.method, "http://wiki.corp.test/", strings.NewReader(" data"))
		req.Header.Set(tt.field, tt.sender)
		c := r.Client(Access{})
		c.StartAt(mustParse(t, tt.asked))
		resp, event, err := c.Sibling().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if got := fmt.Sprint(string(body), event.Failure); !strings.Contains(got, tt.want) {
			t.Errorf("%+v got %q", tt, got)
		}
	}
}

func TestSiteThatHangsUpOnAPassword(t *testing.T) {
	hop, tries := ntlmSite(t)
	c := routerFor(t, hop, siteLogin("wrong")).Client(Access{})
	for i := range 5 {
		_, event, err := send(t, c, "GET", fmt.Sprintf("http://wiki.corp.test/%d", i), nil)
		if err != nil || event.Status != http.StatusUnauthorized || !strings.Contains(fmt.Sprint(event.Failure), "hung up on the password") {
			t.Errorf("request %d: %+v, %v", i, event, err)
		}
	}
	if tries.Load() != 2 {
		t.Errorf("the password was tried %d times, want 2", tries.Load())
	}
}

func TestCertificateIsNotResumedByAnotherCaller(t *testing.T) {
	ca := testnet.NewCA(t)
	server := ca.ServerConfig()
	server.ClientAuth = tls.RequestClientCert
	page := testnet.NewTLSSiteWith(t, server, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.TLS.PeerCertificates))
	})).URL("a.test", "/")
	cert, key := ca.PEM(t, "li.test")
	certs := []config.ClientCert{{Host: "a.test", Cert: testnet.WriteFile(t, t.TempDir(), "li.pem", cert+key)}}
	r := routerFor(t, testnet.NewProxy(t, testnet.ProxyOptions{}).Hop, Config{CAFile: ca.File, Sites: Sites{Certs: certs}})
	for i, want := range []string{"1", "0", "1", "0"} {
		if got, _, err := send(t, r.Client(Access{Private: want == "0"}), "GET", page, nil); got != want {
			t.Errorf("request %d showed %q certificates (%v), want %s", i, got, err, want)
		}
	}
}

func TestWhichSitesAreListed(t *testing.T) {
	c := routerFor(t, "DIRECT", Config{Sites: Sites{Logins: []config.SiteLogin{{Host: "*.Corp.test"}, {Host: "a.test:443"}}}}).Client(Access{})
	for url, want := range map[string]bool{
		"http://WIKI.corp.test./": true, "https://a.test/": true,
		"http://a.test/": false, "http://corp.test/": false, "http://evilcorp.test/": false, "http://b.test/wiki.corp.test": false,
	} {
		if got := c.Identifies(mustParse(t, url)); got != want {
			t.Errorf("Identifies(%s) = %t", url, got)
		}
	}
	for _, host := range []string{"*", "*:443", "0.0.0.0/0", "a.test, b.test", "a.test/wiki", "li:hunter2@a.test"} {
		if _, err := New(Config{Sites: Sites{Logins: []config.SiteLogin{{Host: host}}}}); !fail.Is(err, fail.Invalid) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("host = %q: %v", host, err)
		}
	}
}

func TestSilentKDCIsNoWayPastTheLogin(t *testing.T) {
	t.Parallel()
	strict := scriptedProxy(t, func(int, *http.Request) string { return answer(407, "", "Proxy-Authenticate: Negotiate") })
	site, open := echo(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	silent := testnet.WriteFile(t, t.TempDir(), "krb5.conf", "[libdefaults]\nudp_preference_limit = 1\n[realms]\nCORP.TEST = {\nkdc = "+testnet.Listen(t).Addr().String()+"\n}\n")
	r := routerFor(t, strict+"; "+open.Hop, Config{Environ: append(testnet.StartKDC(t).Login(t), "KRB5_CONFIG="+silent)})
	_, err := r.Client(Access{}).Dial(t.Context(), mustParse(t, site.URL("a.test", "/")), nil)
	if !fail.Is(err, fail.ProxyAuth) || !strings.Contains(err.Error(), "KDC does not answer") || len(open.Requests()) > 0 {
		t.Errorf("error = %v, with %d requests to the next hop; want proxy_auth and none", err, len(open.Requests()))
	}
}
