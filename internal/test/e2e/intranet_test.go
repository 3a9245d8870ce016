package e2e

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"pacfetch/internal/test/testnet"
	"pacfetch/internal/test/testnet/ntlm"
)

// An intranet is a web that CORP\li enters with awkwardPassword, by one scheme.
// Like IIS, it logs a connection in by NTLM only over HTTP/1.1, and over TLS only with a channel binding.
type intranet struct {
	*web
	scheme  string
	binding [md5.Size]byte

	mu         sync.Mutex
	challenges map[string][]byte // by the client's address
	loggedIn   map[string]bool
	tries      int // of a password
}

func newIntranet(t *testing.T, scheme string) *intranet {
	n := &intranet{web: newWeb(t), scheme: scheme, challenges: make(map[string][]byte), loggedIn: make(map[string]bool)}
	cert, err := n.ca.Issue(time.Now().Add(time.Hour), "wiki.direct.test", "other.direct.test", "squid.test")
	if err != nil {
		t.Fatal(err)
	}
	hash := sha256.Sum256(cert.Certificate[0])
	n.binding = md5.Sum(slices.Concat(make([]byte, 16), []byte("\x35\x00\x00\x00tls-server-end-point:"), hash[:]))
	n.plain, n.secure = testnet.NewSite(t, n), testnet.NewTLSSiteWith(t, &tls.Config{Certificates: []tls.Certificate{*cert}}, n)
	return n
}

func (n *intranet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if offer := n.challenge(r); offer != "" {
		w.Header().Set("WWW-Authenticate", offer)
		writeArticle(w, http.StatusUnauthorized, "<p>Who are you?</p>")
		return
	}
	w.Header().Set("Cache-Control", "private")
	n.ServeMux.ServeHTTP(w, r)
}

// challenge returns what to ask of r, or "" to let it in.
func (n *intranet) challenge(r *http.Request) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), n.scheme+" "))
	switch {
	case n.loggedIn[r.RemoteAddr]:
		return ""
	case len(token) == 0:
	case n.scheme == "Basic":
		if n.tries++; string(token) == `CORP\li:`+awkwardPassword {
			return ""
		}
	case r.ProtoMajor != 1:
	case ntlm.Type(token) == 1:
		n.challenges[r.RemoteAddr] = ntlm.Challenge()
		return n.scheme + " " + base64.StdEncoding.EncodeToString(n.challenges[r.RemoteAddr])
	default:
		n.tries++
		login, err := ntlm.Verify(n.challenges[r.RemoteAddr], token, awkwardPassword)
		if err == nil && login.Domain == "CORP" && login.User == "li" && (r.TLS == nil || bytes.Equal(login.Binding, n.binding[:])) {
			n.loggedIn[r.RemoteAddr] = true
			return ""
		}
	}
	return n.scheme
}

func (n *intranet) passwordTries() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.tries
}

func listSites(u *testnet.User, password string, hosts ...string) {
	var config strings.Builder
	for _, host := range hosts {
		fmt.Fprintf(&config, "[[site-auth]]\nhost = %q\nuser = 'CORP\\li'\npassword-env = 'SITE_PASSWORD'\n", host)
	}
	u.Setenv("PACFETCH_CONFIG", u.WriteFile("config.toml", config.String()))
	u.Setenv("SITE_PASSWORD", password)
	u.Setenv("KRB5CCNAME", "FILE:"+u.Home+"/no-tickets")
	u.Setenv("PACFETCH_ALLOW_PRIVATE", "*.direct.test")
}

func TestSiteLogin(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"Basic", "NTLM", "Negotiate"} {
		t.Run(scheme, func(t *testing.T) {
			n := newIntranet(t, scheme)
			u := n.user(t, nil)
			listSites(u, awkwardPassword, "wiki.direct.test")
			for _, site := range []*testnet.Site{n.plain, n.secure} {
				got := u.Fetch(site.URL("wiki.direct.test", redirectTo("/second")), "--log-level", "debug")
				wantPage(t, got, "wiki.direct.test", "DIRECT")
				wantNone(t, got.Output.Stdout+got.Output.Stderr+u.Run("config").Stdout, "s3cret")

				if got := u.Fetch(site.URL("wiki.direct.test", redirectTo(site.URL("other.direct.test", "/other")))); got.OK || got.Status != 401 {
					t.Errorf("after a redirect to a host that is not listed, want status 401, got %v", got)
				}
				wantNone(t, fmt.Sprint(site.Visits("/other")), "Authorization")
			}
		})
	}
}

// Both the proxy and the site log a connection in.
func TestSiteLoginThroughSquid(t *testing.T) {
	t.Parallel()
	n := newIntranet(t, "NTLM")
	squid := n.squid(t, testnet.SquidOptions{NTLM: true, NTLMPassword: "proxy's"})
	u := n.user(t, testnet.Routes{"*": squid.Hop})
	listSites(u, awkwardPassword, "squid.test")
	u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:proxy's`)
	for _, site := range []*testnet.Site{n.plain, n.secure} {
		wantPage(t, u.Fetch(site.URL("squid.test", redirectTo("/second"))), "squid.test", squid.Hop)
	}
	if got := n.passwordTries(); got != 2 {
		t.Errorf("two fetches of two pages each logged in %d times, want 2", got)
	}
}

func TestWrongSitePasswordIsNotRepeated(t *testing.T) {
	t.Parallel()
	n := newIntranet(t, "NTLM")
	u := n.user(t, nil)
	listSites(u, "wrong", "*.direct.test")
	var urls strings.Builder
	for i := range 20 {
		fmt.Fprintln(&urls, n.plain.URL(fmt.Sprintf("h%d.direct.test", i), "/"))
	}
	out := u.Run("batch", "--retries", "0", u.WriteFile("urls.txt", urls.String()))
	results := slices.DeleteFunc(slices.Collect(strings.Lines(out.Stdout)), func(line string) bool { return !strings.Contains(line, "rejected the password") })
	if got := len(results); got != 20 || n.passwordTries() != 1 {
		t.Errorf("%d of 20 fetches name the password, after %d tries of it; want all, after 1: %v", got, n.passwordTries(), out)
	}
}

func TestSiteLoginByTicket(t *testing.T) {
	t.Parallel()
	w, kdc := newWeb(t), testnet.StartKDC(t)
	keys, err := keytab.Load(kdc.Keytab)
	if err != nil {
		t.Fatal(err)
	}
	page := testnet.NewTLSSite(t, w.ca, spnego.SPNEGOKRB5Authenticate(w, keys, service.DecodePAC(false))).URL(testnet.KerberosProxyHost, "/")
	u := w.user(t, nil)
	u.Setenv("PACFETCH_CONFIG", u.WriteFile("config.toml", "[[site-auth]]\nhost = '*.direct.test'\n"))
	u.Setenv("KRB5CCNAME", "FILE:"+u.Home+"/no-tickets")
	wantFailure(t, u.Fetch(page), "http", "401", "kinit")
	u.Env = append(u.Env, kdc.Login(t)...)
	wantPage(t, u.Fetch(page), testnet.KerberosProxyHost, "DIRECT")

	listSites(u, "wrong", "*.direct.test")
	u.Env = append(u.Env, kdc.Login(t)...)
	wantFailure(t, u.Fetch(page), "http", "leave the user out")
}

// certSite serves w to any client that shows a certificate for li.test.
func certSite(t *testing.T, w *web, version uint16) *testnet.Site {
	config := w.ca.ServerConfig()
	config.MaxVersion, config.ClientAuth = version, tls.RequireAnyClientCert
	config.VerifyConnection = func(state tls.ConnectionState) error { return state.PeerCertificates[0].VerifyHostname("li.test") }
	return testnet.NewTLSSiteWith(t, config, w)
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	w, proxy := newWeb(t), openProxy(t)
	u := w.user(t, testnet.Routes{"*": proxy.Hop})
	use := func(lines string) {
		u.Setenv("PACFETCH_CONFIG", u.WriteFile("conf/config.toml", "[[client-cert]]\nhost = 'billing.test'\n"+lines))
	}
	cert, key := w.ca.PEM(t, "li.test")
	strangerCert, strangerKey := w.ca.PEM(t, "stranger.test")
	certFile, keyFile := u.WriteFile("conf/li.pem", "\ufeff"+strings.ReplaceAll(cert, "\n", " \r\n")), u.WriteFile("conf/li.key", key)
	u.WriteFile("conf/stranger.pem", strangerKey+strangerCert)

	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		site := certSite(t, w, version)
		use("cert = 'li.pem'\nkey = 'li.key'")
		wantPage(t, u.Fetch(site.URL("billing.test", "/")), "billing.test", proxy.Hop)
		wantFailure(t, u.Fetch(site.URL("billing.test", redirectTo(site.URL("other.test", "/")))), "tls", "other.test", "[[client-cert]]")
		use("cert = 'stranger.pem'")
		wantFailure(t, u.Fetch(site.URL("billing.test", "/")), "tls", "stranger.test", "[[client-cert]]")
	}

	u.WriteFile("conf/li.pem", cert)
	wantExit(t, testnet.Run(t, exec.Command(testnet.Program(t, "openssl"), "pkcs12", "-export", "-in", certFile, "-inkey", keyFile,
		"-certfile", w.ca.File, "-passout", "pass:s3cret", "-out", u.Home+"/conf/li.pfx")), 0)
	u.Setenv("PFX_PASSWORD", "s3cret")
	use("cert = 'li.pfx'\npassword-env = 'PFX_PASSWORD'")
	wantPage(t, u.Fetch(certSite(t, w, tls.VersionTLS13).URL("billing.test", "/")), "billing.test", proxy.Hop)

	for lines, want := range map[string]string{
		"cert = 'li.pfx'\npassword = 'not-s3cret'": "does not open",
		"cert = 'li.pfx'\npassword-env = 'UNSET'":  "UNSET",
		"cert = 'li.pem'":                          "key",
		"cert = 'li.pem'\nkey = 'stranger.pem'":    "belong together",
		"cert = 'config.toml'":                     "neither PEM",
		"cert = 'none.pem'":                        "none.pem",
	} {
		use(lines)
		out := u.Run("config")
		wantExit(t, out, 2)
		wantWords(t, out.Stderr, "[[client-cert]]", want)
		wantNone(t, out.Stdout+out.Stderr, "s3cret")
	}
}

func TestGatewayUsersAreNotTheOperator(t *testing.T) {
	t.Parallel()
	n := newIntranet(t, "Basic")
	u, billing := n.user(t, nil), certSite(t, n.web, tls.VersionTLS13)
	listSites(u, awkwardPassword)
	cert, key := n.ca.PEM(t, "li.test")
	u.WriteFile("li.pem", cert+key)
	u.WriteFile("config.toml", "[[site-auth]]\nhost = '*.direct.test'\nuser = 'CORP\\li'\npassword-env = 'SITE_PASSWORD'\n"+
		"[[client-cert]]\nhost = '*.direct.test'\ncert = 'li.pem'\n")
	token := strings.TrimSpace(u.Run("token", "add", "guest").Stdout)
	server := u.Start("serve", "--listen", "127.0.0.1:0")
	testnet.Eventually(t, "the gateway's address", func() bool { return strings.HasSuffix(server.Stdout.String(), "\n") })
	transport := &mcp.StreamableClientTransport{
		Endpoint:   strings.TrimSpace(server.Stdout.String()),
		HTTPClient: oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})),
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "guest"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	guest := testnet.Client{ClientSession: session}
	for page, want := range map[string]string{n.plain.URL("wiki.direct.test", "/"): "401", billing.URL("wiki.direct.test", "/"): "client certificate"} {
		wantPage(t, u.Fetch(page), "wiki.direct.test", "DIRECT")
		if got, err := guest.Try(t.Context(), "fetch", testnet.Args{"url": page}); err != nil || !got.IsError || !strings.Contains(got.Text, want) {
			t.Errorf("a gateway's user got %v, %v for %s; want a failure that says %q", got, err, page, want)
		}
	}
	wantWords(t, server.Stderr.String(), "[[site-auth]]")
}

func TestOtherEnginesSayThatTheyCannotIdentify(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"curl", "servo"} {
		flags, n := engineFlags(t, engine), newIntranet(t, "Basic")
		u := n.user(t, nil)
		listSites(u, awkwardPassword, "*.direct.test")
		wantFailure(t, u.Fetch(n.secure.URL("wiki.direct.test", "/"), flags...), "unsupported", engine, "[[site-auth]]", "http engine")
		wantPage(t, u.Fetch(n.plain.URL("wiki.direct.test", "/"), flags...), "wiki.direct.test", "DIRECT")
	}
}

func TestSitePasswordDoesNotGoDownToHTTP(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		n, outside := newIntranet(t, "Basic"), newWeb(t)
		u := outside.user(t, testnet.Routes{"*": openProxy(t).Hop})
		listSites(u, awkwardPassword, "wiki.test")
		page := n.plain.URL("wiki.test", "/")
		outside.Handle("/refresh", testnet.HTML(`<meta http-equiv=refresh content="0;url=`+page+`">`))
		for _, path := range []string{redirectTo(page), "/refresh"} {
			u.Fetch(outside.secure.URL("wiki.test", path), "--engine", engine)
		}
		u.Fetch(outside.plain.URL("a.test", redirectTo(outside.secure.URL("wiki.test", redirectTo(page)))), "--engine", engine)
		if len(n.plain.Visits("/")) == 0 || n.passwordTries() > 0 {
			t.Errorf("the plain site got %v, want requests with no password", n.plain.Visits("/"))
		}
		wantWords(t, u.Fetch(page, "--engine", engine).Content, "Served to wiki.test")
	})
}
