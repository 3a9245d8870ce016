package e2e

import (
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"pacfetch/internal/test/testnet"
)

func TestBuiltInEngine(t *testing.T) {
	t.Parallel()
	w, proxy := newWeb(t), openProxy(t)
	got := w.user(t, testnet.Routes{"*": proxy.Hop}).Fetch(w.secure.URL("a.test", "/page"))
	wantPage(t, got, "a.test", proxy.Hop)
	if got.Engine != "http" || got.Status != http.StatusOK || !strings.HasPrefix(got.ContentType, "text/html") {
		t.Errorf("want the engine http, the status 200 and text/html, got %v", got)
	}
	visits := w.secure.Visits("/page")
	if len(visits) != 1 || visits[0].Proto != "HTTP/2.0" || !strings.Contains(visits[0].Header.Get("User-Agent"), "pacfetch") {
		t.Errorf("want one HTTP/2 request that names pacfetch, got %v", visits)
	}
}

func TestCompression(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, nil)
	for name, compress := range map[string]func(io.Writer) io.WriteCloser{
		"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":    func(w io.Writer) io.WriteCloser { zw, _ := zstd.NewWriter(w); return zw },
	} {
		w.HandleFunc("/"+name, func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "text/html")
			rw.Header().Set("Content-Encoding", name)
			zw := compress(rw)
			defer zw.Close()
			fmt.Fprint(zw, testnet.Article(name, "<p>Served to direct.test</p>"))
		})
		wantPage(t, u.Fetch(w.secure.URL("direct.test", "/"+name)), "direct.test", "DIRECT")
	}
}

func TestCookiesAcrossRedirects(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		tr.HandleFunc("/gate", func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "consent", Value: "yes", Path: "/"})
			http.Redirect(w, r, "/inside", http.StatusFound)
		})
		u := tr.user(t, testnet.Routes{"*": openProxy(t).Hop})
		wantWords(t, tr.fetch(u, "a.test", "/gate").Content, "Served to a.test")
		wantWords(t, tr.fetch(u, "a.test", "/later").Content, "Served to a.test")
		for path, want := range map[string]string{"/inside": "consent=yes", "/later": ""} {
			if visits := tr.site.Visits(path); len(visits) == 0 || visits[0].Header.Get("Cookie") != want {
				t.Errorf("want the cookie %q at %s, got %v", want, path, visits)
			}
		}
	})
}

func TestFormats(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w := newWeb(t)
		c := w.user(t, testnet.Routes{"*": openProxy(t).Hop}).MCP()
		fetch := func(args testnet.Args) (body string) {
			args["engine"], args["url"] = engine, w.secure.URL("a.test", "/page")
			reply := c.Call("fetch", args)
			if reply.IsError {
				t.Fatalf("fetch %v: %v", args, reply)
			}
			_, body, _ = strings.Cut(reply.Text, "\n\n")
			return body
		}
		wantWords(t, fetch(testnet.Args{}), "Served to a.test with **care**.")
		wantWords(t, fetch(testnet.Args{"format": "text"}), "Served to a.test with care.")
		wantWords(t, fetch(testnet.Args{"format": "html"}), "<strong>care</strong>")

		var doc struct{ Title, Content string }
		if body := fetch(testnet.Args{"format": "json"}); json.Unmarshal([]byte(body), &doc) != nil || doc.Title != "Tides" {
			t.Errorf("want JSON with the title Tides, got %s", body)
		}
		selected := fetch(testnet.Args{"selector": "strong"})
		wantWords(t, selected, "care")
		wantNone(t, selected, "harbour")

		// A value that looks like a flag stays a value.
		const agent = "--version tester/1"
		fetch(testnet.Args{"userAgent": agent})
		visits := w.secure.Visits("/page")
		if got := visits[len(visits)-1].Header.Get("User-Agent"); got != agent {
			t.Errorf("User-Agent = %q, want %q", got, agent)
		}
	})
}

func TestAutoPicksServo(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w := newWeb(t)
	w.Handle("/late", testnet.HTML(testnet.Article("Late", `<p id="out">Waiting</p><script>
		onload = () => setTimeout(() => { document.getElementById("out").textContent = "Arrived " + "late" }, 300)</script>`)))
	c := w.user(t, testnet.Routes{"*": openProxy(t).Hop}).MCP("--browsers", "servo")
	url := w.secure.URL("a.test", "/late")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url, "js": "-6 * -7 + document.title"}).Text, "servo", "42Late")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url, "settle": 2000}).Text, "servo", "Arrived late")

	if got := c.Call("fetch", testnet.Args{"url": url, "js": "1", "engine": "http"}); !got.IsError {
		t.Errorf("the built-in engine took a script: %v", got)
	}
	if got := c.Call("fetch", testnet.Args{"url": url, "js": "missing.value"}); !got.IsError {
		t.Errorf("a script that throws is not an error: %v", got)
	}
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		c := tr.user(t, testnet.Routes{"*": openProxy(t).Hop}).MCP()
		secrets := map[string]string{"Authorization": "Bearer s3cret", "X-Api-Key": "s3cret", "Cookie": "id=s3cret"}
		otherPort := testnet.NewSite(t, tr)
		for _, target := range []string{tr.site.URL("b.test", "/landed"), otherPort.URL("a.test", "/landed")} {
			got := c.Call("fetch", testnet.Args{"url": tr.site.URL("a.test", redirectTo(target)), "engine": tr.engine, "headers": secrets})
			if tr.engine == "servo" && got.IsError && strings.Contains(got.Text, "unsupported") {
				continue // declining to send them keeps them safe too
			}
			wantWords(t, got.Text, "Served to")
			wantWords(t, fmt.Sprint(tr.site.Visits("/to")), "Bearer s3cret")
		}
		wantNone(t, fmt.Sprint(tr.site.Visits("/landed"), otherPort.Visits("/")), "s3cret")
	})
}

func TestAutoWorksAroundAProtocolFault(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "curl")
	w, u := reader(t)
	cert, key := w.ca.PEM(t, "a.test")
	port := fmt.Sprint(testnet.FreePort(t))
	// Go has neither of these ciphers.
	testnet.Start(t, u.Other(testnet.Program(t, "openssl"), "s_server", "-www", "-accept", "127.0.0.1:"+port, "-cert", u.WriteFile("site.pem", cert+key),
		"-tls1_2", "-cipher", "ECDHE-ECDSA-AES256-SHA384:ECDHE-RSA-AES256-SHA384")).WaitListening("127.0.0.1:" + port)
	url := "https://a.test:" + port + "/"
	wantFailure(t, u.Fetch(url, "--engine", "http"), "tls")
	if got := u.Fetch(url); !got.OK || got.Engine != "curl" || !strings.Contains(got.Output.Stdout, "curl ran because http failed") {
		t.Errorf("want the page from curl, with a note, got %v", got)
	}
	if got := u.Fetch(w.secure.URL("expired.test", "/")); got.OK || got.Engine != "http" || strings.Contains(got.Error.Message, "curl") {
		t.Errorf("want a bad certificate to end with the built-in engine, got %v", got)
	}
}

func TestServoTakesOnlyHarmlessHeadersOverTLS(t *testing.T) {
	t.Parallel()
	flags := engineFlags(t, "servo")
	w, u := reader(t)
	url := w.secure.URL("a.test", redirectTo(w.secure.URL("b.test", "/")))
	wantFailure(t, u.Fetch(url, append(flags, "-H", "X-Pin: 1234")...), "unsupported", "X-Pin")
	wantWords(t, u.Fetch(url, append(flags, "-H", "Accept-Language: zh")...).Content, "Served to b.test")
	wantNone(t, fmt.Sprint(w.secure.Visits("/")), "1234]")
}

func TestOneTimeLinkIsAskedForOnce(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		wantWords(t, tr.fetch(tr.user(t, testnet.Routes{"*": openProxy(t).Hop}), "a.test", "/once").Content, "Served to")
		if visits := tr.site.Visits("/once"); len(visits) != 1 {
			t.Errorf("the site got %v, want one request", visits)
		}
	})
}
