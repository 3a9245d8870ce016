package gateway_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

const oidcSecret = "s3cret+with/odd:characters"

// An oidc is a running oidc-provider.
type oidc struct {
	*testnet.Process
	r    *rig
	port string
}

func startOIDC(r *rig, redirectURI string) oidc {
	t := r.t
	p := testnet.Start(t, r.Other(testnet.Program(t, "node"), script(t, "provider.mjs"), testnet.NodeModule(t, "oidc-provider"), redirectURI))
	testnet.Eventually(t, "oidc-provider to listen", func() bool { return p.Exited() || strings.Contains(p.Stdout.String(), "port ") })
	return oidc{p, r, match(t, `port (\d+)`, p.Stdout.String())}
}

func (o oidc) post(path string, form url.Values) {
	o.r.t.Helper()
	req, err := http.NewRequest(http.MethodPost, "http://127.0.0.1:"+o.port+path, strings.NewReader(form.Encode()))
	check(o.r.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth("pacfetch", url.QueryEscape(oidcSecret))
	if resp, body := do(o.r.t, o.r.http, req); resp.StatusCode != http.StatusOK {
		o.r.t.Fatalf("POST %s: %s", path, body)
	}
}

// grants waits for n grants, and returns each one's type, access token and refresh token.
func (o oidc) grants(n int) (grants [][]string) {
	o.r.t.Helper()
	testnet.Eventually(o.r.t, "the provider's log", func() bool { return strings.Count(o.Stdout.String(), "granted ") >= n })
	for line := range strings.Lines(o.Stdout.String()) {
		if rest, ok := strings.CutPrefix(line, "granted "); ok {
			grants = append(grants, strings.Fields(rest))
		}
	}
	if len(grants) != n {
		o.r.t.Fatalf("the provider made %d grants, want %d: %q", len(grants), n, grants)
	}
	return grants
}

func TestWholeFlowAgainstOIDCProvider(t *testing.T) {
	t.Parallel()
	node, chromium, playwright := testnet.Program(t, "node"), testnet.Program(t, "chromium"), testnet.NodeModule(t, "playwright-core")
	r := newRig(t)
	public := "http://" + strings.Replace(r.addr, "127.0.0.1", "gateway.test", 1)
	o := startOIDC(r, public+"/callback/corp")
	r.Setenv("CORP_SECRET", oidcSecret)
	r.configure(fmt.Sprintf(`
		public-url = %q
		[[oauth]]
		name = "corp"
		auth-url = "http://login.test:%[2]s/auth"
		token-url = "http://login.test:%[2]s/token"
		revoke-url = "http://login.test:%[2]s/token/revocation"
		client-id = "pacfetch"
		client-secret-env = "CORP_SECRET"
		scopes = ["openid", "offline_access"]
		auth-params = { prompt = "consent" }
		hosts = ["http://api.test:%[2]s"]`, public, o.port))
	r.serve()
	persons := testnet.NewProxy(t, testnet.ProxyOptions{Hosts: []string{"gateway.test", "login.test"}})
	consent := func(link, account string) {
		t.Helper()
		out := testnet.Run(t, r.Other(node, script(t, "consent.mjs"), playwright, chromium, "http://"+persons.Addr, link, account))
		contains(t, "the pages in Chromium", out.String(), "exit 0", "Connect your corp account to alice?", "alice is now connected to corp")
	}
	token, me := r.token("add", "alice"), "http://api.test:"+o.port+"/me"
	alice, bob := r.connect(token, ""), r.join("bob")

	// Connect, with an access token that expires at once.
	asked := alice.fetch(me, "(isError) error: needs_connection:")
	o.post("/test/lifetime/1", nil)
	consent(linkIn(t, asked), "account-1")
	o.post("/test/lifetime/3600", nil)
	time.Sleep(time.Second)

	// Expiry: calls at once share one refresh. A second would end the grant.
	fetchAtOnce := func() {
		var wg sync.WaitGroup
		for range 12 {
			wg.Go(func() {
				if got := alice.try(t.Context(), "fetch", args{"url": me}); !strings.Contains(got, "account-1") {
					t.Errorf("fetch = %s", got)
				}
			})
		}
		wg.Wait()
	}
	fetchAtOnce()
	grants := o.grants(2)
	bob.fetch(me, "needs_connection")
	bob.call("connections", args{"action": "remove", "id": idIn(t, asked)}, "you have no connection")
	alice.call("connections", nil, "corp: active; id "+idIn(t, asked))

	// A crash loses neither the connection nor the rotated refresh token, which a 401 then needs.
	r.assertNotKept(grants[0][1], grants[0][2], grants[1][1], grants[1][2], oidcSecret)
	r.server.Kill()
	r.serve()
	alice.fetch(me, "account-1")
	o.post("/test/expire/"+grants[1][1], nil)
	fetchAtOnce()
	grants = o.grants(3)

	// Revoke at the provider, and reconnect.
	o.post("/token/revocation", url.Values{"token": {grants[2][2]}})
	alice.fetch(me, "(isError) error: needs_reconnect:", "invalid_grant", idIn(t, asked))
	alice.call("connections", nil, "corp: needs_reconnect")
	consent(linkIn(t, alice.fetch(me, "needs_reconnect")), "account-2")
	alice.fetch(me, "account-2")

	// Removing the connection revokes it.
	grants = o.grants(4)
	alice.call("connections", args{"action": "remove", "id": idIn(t, asked)}, "revoked its token")
	alice.fetch(me, "needs_connection")
	alice.call("fetch", args{"url": me, "headers": args{"Authorization": "Bearer " + grants[3][1]}}, "status: 401")
	for _, g := range grants {
		r.assertNotKept(g[1], g[2], oidcSecret, token)
	}
}
