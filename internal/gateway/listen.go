package gateway

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
)

// listen sets g's listener and addresses.
func (g *Gateway) listen() (err error) {
	addr := g.opts.Listen
	if !strings.Contains(addr, ":") {
		addr = "127.0.0.1:" + addr
	}
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fail.New(fail.Invalid, "--listen: %w", err).WithFix("write it as 127.0.0.1:8080, or :8080 for every interface")
	}
	if g.public, err = parsePublicURL(g.opts.PublicURL); err != nil {
		return err
	}
	ip, _ := netip.ParseAddr(host)
	if g.public == nil && len(g.opts.Providers) > 0 && (host == "" || ip.IsUnspecified()) {
		return fail.New(fail.Invalid,
			"--listen %s does not say where people's browsers find the gateway, which OAuth needs", addr).
			WithFix("add --public-url https://HOST")
	}
	secure, err := g.tlsConfig()
	if err != nil {
		return err
	}
	if g.listener, err = net.Listen("tcp", addr); err != nil {
		return fail.New(fail.Invalid, "--listen: %w", err).WithFix("give a free port on an address of this machine")
	}
	bound, port, _ := net.SplitHostPort(g.listener.Addr().String())
	if host == "" {
		host = "localhost"
	}
	g.local = &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if secure != nil {
		g.local.Scheme, g.listener = "https", tls.NewListener(g.listener, secure)
	}
	if g.public == nil {
		g.public = g.local
	}
	if g.public.Scheme != "https" && secure == nil && !isLoopback(bound) {
		g.opts.Log.Warn("tokens and pages cross the network unencrypted; " +
			"set --tls-cert and --tls-key, or put a TLS proxy in front")
	}
	return nil
}

// parsePublicURL returns the URL without a trailing slash, or nil for "".
func parsePublicURL(s string) (*url.URL, error) {
	if s == "" {
		return nil, nil
	}
	u, err := weburl.Parse(s)
	if err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "" ||
		strings.Trim(strings.ToLower(u.Path), "abcdefghijklmnopqrstuvwxyz0123456789-_./") != "" {
		return nil, fail.New(fail.Invalid, "--public-url %.80q is not a plain http or https URL", weburl.Redact(s)).
			WithFix("write it as https://gateway.example.com")
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(path.Clean(u.Path), "/mcp"), "/")
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: prefix}, nil
}

// tlsConfig returns nil if TLS is not asked for.
func (g *Gateway) tlsConfig() (*tls.Config, error) {
	if g.opts.TLSCert == "" && g.opts.TLSKey == "" {
		return nil, nil
	}
	if g.opts.TLSCert == "" || g.opts.TLSKey == "" {
		return nil, fail.New(fail.Invalid, "only one of --tls-cert and --tls-key is set").WithFix("set both")
	}
	cert, err := loadCertificate(g.opts.TLSCert, g.opts.TLSKey)
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot load --tls-cert and --tls-key: %w", err).
			WithFix("give a PEM certificate chain and its unencrypted key")
	}
	var mu sync.Mutex
	loaded := time.Now()
	// A restart for each renewal would end everyone's browser sessions.
	current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) > time.Second {
			if renewed, err := loadCertificate(g.opts.TLSCert, g.opts.TLSKey); err == nil {
				cert = renewed
			}
			loaded = time.Now()
		}
		return cert, nil
	}
	return &tls.Config{GetCertificate: current, NextProtos: []string{"h2", "http/1.1"}}, nil
}

func loadCertificate(certFile, keyFile string) (*tls.Certificate, error) {
	const maxPEMBytes = 1 << 20
	chain, err := textfile.Read(certFile, maxPEMBytes)
	if err != nil {
		return nil, err
	}
	key, err := textfile.Read(keyFile, maxPEMBytes)
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(chain, key)
	return &cert, err
}

// sameOrigin refuses requests that another site's page has made a browser send.
func (g *Gateway) sameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && !g.isOwnOrigin(origin) {
			http.Error(w, "requests from another site's pages are refused; "+
				"if this is the gateway's own address, set --public-url", http.StatusForbidden)
			return
		}
		// A page can point its own name at loopback. A load balancer's probe may give any name.
		loopbackOnly := g.opts.PublicURL == "" && isLoopback(g.local.Hostname())
		host := (&url.URL{Host: r.Host}).Hostname()
		if loopbackOnly && !isLoopback(host) && r.URL.Path != "/healthz" {
			http.Error(w, "the Host header is not a loopback name; behind a proxy, set --public-url", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *Gateway) isOwnOrigin(origin string) bool {
	u, err := weburl.Resolve(&url.URL{}, origin)
	if err != nil {
		return false
	}
	for _, own := range []*url.URL{g.public, g.local} {
		own, err := weburl.Parse(own.String())
		if err == nil && u.Scheme == own.Scheme && u.Port() == own.Port() &&
			(u.Hostname() == own.Hostname() || isLoopback(u.Hostname()) && isLoopback(own.Hostname())) {
			return true
		}
	}
	return false
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback()
}
