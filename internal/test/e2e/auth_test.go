package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"pacfetch/internal/test/testnet"
)

const awkwardPassword = "s3cret p@ss:w%41rd#/"

func TestPasswordAuthentication(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		for name, start := range map[string]func(*testing.T) string{
			"Basic": func(t *testing.T) string {
				return tr.squid(t, testnet.SquidOptions{User: "user", Password: awkwardPassword}).Hop
			},
			"SOCKS5": func(t *testing.T) string {
				return testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: []string{"squid.test"}, User: "user", Password: awkwardPassword}).Hop
			},
		} {
			t.Run(name, func(t *testing.T) {
				hop := start(t)
				u := tr.user(t, testnet.Routes{"*": hop + "; " + openProxy(t).Hop})
				u.Setenv("PACFETCH_PROXY_AUTH", "user:not-"+awkwardPassword)
				bad := tr.fetch(u, "squid.test", "/", "--log-level", "debug")
				wantFailure(t, bad, "proxy_auth", hop)

				u.Setenv("PACFETCH_PROXY_AUTH", "user:"+awkwardPassword)
				good := tr.fetch(u, "squid.test", "/", "--log-level", "debug")
				wantPage(t, good, "squid.test", hop)
				wantNone(t, bad.Output.Stdout+bad.Output.Stderr+good.Output.Stdout+good.Output.Stderr, "s3cret")
				wantNone(t, fmt.Sprint(tr.site.Visits("/")), "Authorization")
			})
		}
	})
}

func TestCredentialsInProxyVariable(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{User: "user", Password: awkwardPassword})
	u := w.user(t, nil)
	u.Setenv("https_proxy", "http://"+url.UserPassword("user", awkwardPassword).String()+"@"+proxy.Addr)
	page := w.secure.URL("a.test", "/")
	wantPage(t, u.Fetch(page), "a.test", proxy.Hop)
	for _, args := range [][]string{{"config"}, {"route", "--json", page}, {"health", page}} {
		out := u.Run(append(args, "--log-level", "debug")...)
		wantExit(t, out, 0)
		wantNone(t, out.Stdout+out.Stderr, "s3cret")
	}
}

// wantUser checks that Squid served a request for host to a user of that name.
func wantUser(t *testing.T, squid *testnet.Squid, host, name string) {
	t.Helper()
	if t.Failed() {
		return // the line will never come
	}
	if got := squid.WaitLog(t, "200", host); !strings.Contains(strings.ToLower(got.User), strings.ToLower(name)) {
		t.Errorf("Squid logged %+v, want the user %s", got, name)
	}
}

func TestNTLM(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		// Basic is offered too, for another user: only the stronger scheme gets through.
		squid := tr.squid(t, testnet.SquidOptions{NTLM: true, NTLMPassword: awkwardPassword, User: "other", Password: "other"})
		u := tr.user(t, testnet.Routes{"*": squid.Hop})
		u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:not-`+awkwardPassword)
		wantFailure(t, tr.fetch(u, "squid.test", "/"), "proxy_auth", squid.Hop, "rejected the password")

		u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:`+awkwardPassword)
		wantPage(t, tr.fetch(u, "squid.test", redirectTo("/second")), "squid.test", squid.Hop)
		wantUser(t, squid, "squid.test", "clerk")
	})
}

func TestNTLMInsideNegotiate(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{NegotiateNTLM: true, NTLMPassword: awkwardPassword})
	u := w.user(t, testnet.Routes{"*": squid.Hop})
	u.Setenv("KRB5CCNAME", "FILE:"+u.Home+"/no-tickets")
	u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:wrong`)
	wantFailure(t, u.Fetch(w.plain.URL("squid.test", "/")), "proxy_auth", "rejected the password")
	u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:`+awkwardPassword)
	wantPage(t, u.Fetch(w.plain.URL("squid.test", redirectTo(w.secure.URL("squid.test", "/")))), "squid.test", squid.Hop)
	wantUser(t, squid, "squid.test", "clerk")
}

// Squid's own helper sends a challenge with fields that point outside it.
func TestNTLMWithASloppyChallenge(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{NTLM: true})
	u := w.user(t, testnet.Routes{"*": squid.Hop})
	u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:any`)
	wantPage(t, u.Fetch(w.secure.URL("squid.test", "/")), "squid.test", squid.Hop)
}

func TestKerberos(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		kdc := testnet.StartKDC(t)
		squid := tr.squid(t, testnet.SquidOptions{KDC: kdc})
		u := tr.user(t, testnet.Routes{"*": squid.Hop})
		u.Setenv("KRB5_CONFIG", kdc.ConfigFile)
		u.Setenv("KRB5CCNAME", "FILE:"+u.Home+"/no-tickets")
		wantFailure(t, tr.fetch(u, "squid.test", "/"), "proxy_auth", squid.Hop, "kinit")

		u.Env = append(u.Env, kdc.Login(t)...)
		wantPage(t, tr.fetch(u, "squid.test", redirectTo("/second")), "squid.test", squid.Hop)
		wantUser(t, squid, "squid.test", testnet.KerberosUser)
	})
}

func TestNegotiateGivesWayToBasic(t *testing.T) {
	t.Parallel()
	w, kdc := newWeb(t), testnet.StartKDC(t)
	squid := w.squid(t, testnet.SquidOptions{KDC: kdc, User: "user", Password: "pw"})
	u := w.user(t, testnet.Routes{"*": squid.Hop})
	u.Setenv("KRB5_CONFIG", kdc.ConfigFile)
	u.Setenv("KRB5CCNAME", "FILE:"+u.Home+"/no-tickets")
	u.Setenv("PACFETCH_PROXY_AUTH", "user:pw")
	wantPage(t, u.Fetch(w.plain.URL("squid.test", "/")), "squid.test", squid.Hop)
	wantPage(t, u.Fetch(w.secure.URL("squid.test", "/")), "squid.test", squid.Hop)
}

// Directories commonly lock an account after three wrong passwords.
func TestWrongPasswordIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, testnet.ProxyOptions) *testnet.Proxy{
		"Basic": testnet.NewProxy, "SOCKS5": testnet.NewSOCKS5Proxy,
	} {
		t.Run(name, func(t *testing.T) {
			w, proxy := newWeb(t), start(t, testnet.ProxyOptions{User: "user", Password: "right"})
			u := w.user(t, testnet.Routes{"*": proxy.Hop})
			u.Setenv("PACFETCH_PROXY_AUTH", "user:wrong")
			c := u.MCP()
			for range 2 {
				var wg sync.WaitGroup
				for i := range 20 {
					wg.Go(func() {
						site := []*testnet.Site{w.plain, w.secure}[i%2]
						got, err := c.Try(t.Context(), "fetch", testnet.Args{"url": site.URL(fmt.Sprintf("h%d.test", i), "/")})
						if err != nil || !got.IsError || !strings.Contains(got.Text, "proxy_auth") {
							t.Errorf("want a failure of kind proxy_auth, got %v, %v", got, err)
						}
					})
				}
				wg.Wait()
			}
			tries := slices.DeleteFunc(proxy.Requests(), func(r testnet.Request) bool { return r.Password == "" })
			if len(tries) == 0 || len(tries) > 2 {
				t.Errorf("40 calls tried the password %d times, want once or twice", len(tries))
			}
		})
	}
}

func TestChangedPasswordDoesNotLockTheAccount(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	var hosts, urls []string
	for i := range 10 {
		hosts = append(hosts, fmt.Sprintf("h%d.test", i))
		urls = append(urls, w.secure.URL(hosts[i], "/"))
	}
	squid := w.squid(t, testnet.SquidOptions{Hosts: hosts, NTLM: true, NTLMPassword: "old"})
	u := w.user(t, testnet.Routes{"*": squid.Hop})
	u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:old`)
	c := u.MCP()
	wantWords(t, c.Call("fetch", testnet.Args{"url": w.secure.URL("squid.test", "/")}).Text, "Served to")
	squid.ChangePassword(t, "new")
	wantWords(t, c.Call("fetch_many", testnet.Args{"urls": urls}).Text, "rejected the password")
	wantWords(t, c.Call("health", nil).Text, "rejected the password")
	if n := squid.FailedLogons(); n == 0 || n > 2 {
		t.Errorf("the change cost %d failed logons, want one or two", n)
	}
}

func TestCredentialsTiedToProxies(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	office := testnet.NewProxy(t, testnet.ProxyOptions{User: "clerk", Password: awkwardPassword})
	socks := testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{User: "tunnel", Password: "other"})
	stranger := testnet.NewProxy(t, testnet.ProxyOptions{User: "someone", Password: "else"})
	u := w.user(t, testnet.Routes{"a.test": office.Hop, "b.test": socks.Hop, "c.test": stranger.Hop})
	const entry = "[[proxy-auth]]\nproxy = %q\nuser = %q\n%s = %q\n"
	u.Setenv("PACFETCH_CONFIG", u.WriteFile("config.toml",
		fmt.Sprintf(entry, office.Addr, "clerk", "password", awkwardPassword)+
			fmt.Sprintf(entry, socks.Addr, "tunnel", "password-env", "TUNNEL_PASSWORD")))
	u.Setenv("TUNNEL_PASSWORD", "other")

	wantPage(t, u.Fetch(w.secure.URL("a.test", "/")), "a.test", office.Hop)
	wantPage(t, u.Fetch(w.secure.URL("b.test", "/")), "b.test", socks.Hop)
	wantFailure(t, u.Fetch(w.secure.URL("c.test", "/")), "proxy_auth", stranger.Hop)
	wantNone(t, fmt.Sprint(stranger.Requests()), "clerk", "tunnel")
	wantNone(t, u.Run("config").Stdout, "s3cret")
}

// A site can answer 407 too, and must not be given the proxy's password for it.
func TestSiteCannotAskForTheProxyPassword(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		tr.HandleFunc("/ask", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Proxy-Authenticate", `Basic realm="site"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
		})
		u := tr.user(t, testnet.Routes{"socks.test": testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Hop})
		u.Setenv("PACFETCH_PROXY_AUTH", "user:pw")
		tr.fetch(u, "direct.test", "/ask")
		tr.fetch(u, "socks.test", "/ask")
		visits := fmt.Sprint(tr.site.Visits("/ask"))
		wantWords(t, visits, "direct.test", "socks.test")
		wantNone(t, visits, "Authorization")
	})
}
