package testnet

import (
	"crypto/tls"
	"fmt"
	"html"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A Site is a web server on 127.0.0.1 that answers to any name.
type Site struct {
	Addr string
	Port int

	scheme string
	server *http.Server

	mu     sync.Mutex
	visits []Visit
}

// A Visit is a request that a Site received.
type Visit struct {
	Method string
	Host   string // without the port
	Path   string // with the query
	Proto  string
	Header http.Header
}

// NewSite serves h over plain HTTP.
func NewSite(t testing.TB, h http.Handler) *Site {
	t.Helper()
	return serve(t, "http", Listen(t), h)
}

// NewTLSSite serves h over HTTPS, HTTP/2 included, with the certificates of [CA.ServerConfig].
func NewTLSSite(t testing.TB, ca *CA, h http.Handler) *Site {
	t.Helper()
	return NewTLSSiteWith(t, ca.ServerConfig(), h)
}

// NewTLSSiteWith is like NewTLSSite, with a configuration of the caller's own.
func NewTLSSiteWith(t testing.TB, config *tls.Config, h http.Handler) *Site {
	t.Helper()
	if config.NextProtos == nil {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	return serve(t, "https", tls.NewListener(Listen(t), config), h)
}

func serve(t testing.TB, scheme string, ln net.Listener, h http.Handler) *Site {
	addr := ln.Addr().String()
	s := &Site{Addr: addr, Port: int(netip.MustParseAddrPort(addr).Port()), scheme: scheme}
	s.server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.record(r)
			h.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: Patience,
		ErrorLog:          log.New(handshakeFilter{}, "", 0),
	}
	var wg sync.WaitGroup
	wg.Go(func() { _ = s.server.Serve(ln) }) // returns only once closed
	t.Cleanup(func() {
		s.Close()
		wg.Wait()
	})
	return s
}

// handshakeFilter logs a server's errors, but for the failed handshakes that tests cause on purpose.
type handshakeFilter struct{}

func (handshakeFilter) Write(p []byte) (int, error) {
	if s := string(p); !strings.Contains(s, "TLS handshake error") && !strings.Contains(s, "reading preface") {
		log.Print(s)
	}
	return len(p), nil
}

func (s *Site) record(r *http.Request) {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = r.Host
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits = append(s.visits, Visit{r.Method, host, r.URL.RequestURI(), r.Proto, r.Header.Clone()})
}

// URL returns the address of path on the site, under the name host.
func (s *Site) URL(host, path string) string {
	return s.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(s.Port)) + path
}

// Visits returns the requests so far whose path and query begin with prefix.
func (s *Site) Visits(prefix string) []Visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.visits), func(v Visit) bool { return !strings.HasPrefix(v.Path, prefix) })
}

// Close stops the site before the test ends.
func (s *Site) Close() { s.server.Close() }

// Content returns a handler that answers every request with body.
func Content(contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // the client may have left
	})
}

// Raw returns a handler that writes response as it is, valid or not, and hangs up. It needs HTTP/1.
func Raw(response string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, response) // the client may have left
			conn.Close()
		}
	})
}

// HTML returns a handler that answers every request with page.
func HTML(page string) http.Handler { return Content("text/html; charset=utf-8", page) }

// Article returns a page with a heading, the given HTML, and enough prose
// that it is not taken for an empty shell awaiting its scripts.
func Article(title, body string) string {
	const prose = "<p>The harbour office posts the tides each morning, and the ferries keep to them, " +
		"leaving the north pier when the water is high enough to clear the bar.</p>\n"
	return fmt.Sprintf(`<!doctype html><html><head><meta charset="utf-8"><title>%[1]s</title></head>`+
		"<body><main><article><h1>%[1]s</h1>\n%s\n%s</article></main></body></html>",
		html.EscapeString(title), body, strings.Repeat(prose, 4))
}
