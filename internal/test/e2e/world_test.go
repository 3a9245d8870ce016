package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A web is one set of pages, served over both HTTP and HTTPS:
//
//	/              an article that says "Served to HOST"
//	/to?url=U      a redirect to U
//	/status/N      an article with the status N
//	/script?src=U  an article that loads the script U
//	/lib.js        a script that writes "Script ran" into that article
//	/hang          no answer until the client leaves
type web struct {
	*http.ServeMux
	ca            *testnet.CA
	plain, secure *testnet.Site
	left          chan struct{} // gets a value when a client leaves /hang
}

func newWeb(t *testing.T) *web {
	w := &web{ServeMux: http.NewServeMux(), ca: testnet.NewCA(t), left: make(chan struct{}, 100)}
	w.Handle("/robots.txt", http.NotFoundHandler())
	w.HandleFunc("/", func(rw http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(r.Host, ":")
		writeArticle(rw, http.StatusOK, "<p>Served to "+html.EscapeString(host)+" with <strong>care</strong>.</p>")
	})
	w.HandleFunc("/to", func(rw http.ResponseWriter, r *http.Request) {
		http.Redirect(rw, r, r.FormValue("url"), http.StatusFound)
	})
	w.HandleFunc("/status/{n}", func(rw http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.PathValue("n"))
		writeArticle(rw, status, "<p>The site explains its status.</p>")
	})
	w.HandleFunc("/script", func(rw http.ResponseWriter, r *http.Request) {
		writeArticle(rw, http.StatusOK, `<p id="out">No script yet</p><script src="`+html.EscapeString(r.FormValue("src"))+`"></script>`)
	})
	w.Handle("/lib.js", testnet.Content("text/javascript", `document.getElementById("out").textContent = "Script " + "ran";`))
	w.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		w.left <- struct{}{}
	})
	w.plain, w.secure = testnet.NewSite(t, w), testnet.NewTLSSite(t, w.ca, w)
	return w
}

func writeArticle(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprint(w, testnet.Article("Tides", body))
}

func redirectTo(target string) string { return "/to?url=" + url.QueryEscape(target) }
func withScript(src string) string    { return "/script?src=" + url.QueryEscape(src) }

// user returns a user who trusts the web's CA and is routed by routes.
func (w *web) user(t *testing.T, routes testnet.Routes) *testnet.User {
	u := testnet.NewUser(t)
	u.Setenv("PACFETCH_CA_FILE", w.ca.File)
	if routes != nil {
		u.UsePAC(routes.PAC())
	}
	return u
}

// squid starts a Squid that reaches the web as squid.test and opts.Hosts.
func (w *web) squid(t *testing.T, opts testnet.SquidOptions) *testnet.Squid {
	opts.Hosts = append(opts.Hosts, "squid.test")
	opts.SSLPorts = []int{w.secure.Port}
	return testnet.StartSquid(t, opts)
}

// A trip is one way to fetch from a web: an engine and a scheme.
type trip struct {
	*web
	engine string
	site   *testnet.Site
}

// eachEngine runs f in parallel for each engine, which is skipped if it is not installed.
func eachEngine(t *testing.T, f func(t *testing.T, engine string)) {
	t.Parallel()
	for engine, program := range map[string]string{"http": "", "curl": "curl", "servo": "servo-fetch"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			if program != "" {
				testnet.Program(t, program)
			}
			f(t, engine)
		})
	}
}

// eachTrip runs f for each engine and scheme, on a web of its own.
func eachTrip(t *testing.T, f func(*testing.T, trip)) {
	eachEngine(t, func(t *testing.T, engine string) {
		t.Run("plain", func(t *testing.T) { w := newWeb(t); f(t, trip{w, engine, w.plain}) })
		t.Run("tls", func(t *testing.T) { w := newWeb(t); f(t, trip{w, engine, w.secure}) })
	})
}

func (tr trip) fetch(u *testnet.User, host, path string, flags ...string) testnet.Fetched {
	return u.Fetch(tr.site.URL(host, path), append([]string{"--engine", tr.engine}, flags...)...)
}

// wantPage checks that got is host's article, carried by route.
func wantPage(t *testing.T, got testnet.Fetched, host, route string) {
	t.Helper()
	if !got.OK || got.Route != route || !strings.Contains(got.Content, "Served to "+host) {
		t.Errorf("want the page of %s by %s, got %v", host, route, got)
	}
}

// wantFailure checks that got failed with kind, that its message has all the
// words, and that only a real response came back as content.
func wantFailure(t *testing.T, got testnet.Fetched, kind string, words ...string) {
	t.Helper()
	if got.OK || got.Error.Kind != kind {
		t.Errorf("want a failure of kind %s, got %v", kind, got)
		return
	}
	wantWords(t, got.Error.Message, words...)
	if got.Status == 0 && got.Content != "" {
		t.Errorf("a failure of kind %s has content: %v", kind, got)
	}
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in:\n%.3000s", word, text)
		}
	}
}

func wantNone(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("want no %q in:\n%.3000s", word, text)
		}
	}
}

func wantExit(t *testing.T, got testnet.Output, code int) {
	t.Helper()
	if got.Code != code {
		t.Errorf("want exit %d, got %v", code, got)
	}
}

func deadHop(t *testing.T) string { return "PROXY " + testnet.DeadAddr(t) }

func openProxy(t *testing.T) *testnet.Proxy { return testnet.NewProxy(t, testnet.ProxyOptions{}) }
