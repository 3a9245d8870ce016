package route

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/pacsource"
	"pacfetch/pac"
	"pacfetch/proxyenv"
)

// A Source says what decided a route.
type Source string

// The sources of a route.
const (
	FromPAC         Source = "pac"
	FromFallback    Source = "fallback"
	FromProxy       Source = "proxy"
	FromEnvironment Source = "environment"
	FromNoProxy     Source = "no-proxy"
	FromLoopback    Source = "loopback"
	FromDefault     Source = "default"
)

const (
	systemPAC     = "system"
	wpadPAC       = "wpad"
	systemTimeout = 5 * time.Second
)

// An origin is where routes come from: fixed proxies, or else a PAC.
type origin struct {
	fixed  Source // FromProxy or FromEnvironment; empty when a PAC decides
	http   *url.URL
	https  *url.URL
	bypass proxyenv.Bypass

	mu       sync.Mutex
	located  bool
	location string
	source   *pacsource.Source // nil when there is no PAC
	err      error             // why the system's setting gives no PAC
}

// chooseOrigin applies the order --pac, --proxy, environment, system.
func (r *Router) chooseOrigin() error {
	o := &r.origin
	if r.cfg.PAC != "" {
		return nil
	}
	if r.cfg.Proxy != "" {
		if namesPAC(r.cfg.Proxy) {
			return notAProxyError("--proxy")
		}
		u, err := proxyenv.ParseProxy(r.cfg.Proxy)
		if err != nil {
			return fail.New(fail.Invalid, "--proxy: %w", err)
		}
		o.fixed, o.http, o.https = FromProxy, u, u
		return nil
	}
	env, err := proxyenv.Read(r.cfg.Environ)
	if name := variableNamingPAC(r.cfg.Environ, env); name != "" {
		return notAProxyError(name)
	}
	if err != nil {
		return fail.New(fail.Invalid, "%w", err)
	}
	if env.HTTP != nil || env.HTTPS != nil {
		o.fixed, o.http, o.https = FromEnvironment, env.HTTP, env.HTTPS
		o.bypass = proxyenv.ParseBypass(env.NoProxy)
	}
	return nil
}

// namesPAC reports whether what was given as a proxy is a PAC's path or URL:
// proxy.pac, wpad.dat, or the /pac that v2rayN and Shadowsocks serve.
func namesPAC(address string) bool {
	address = strings.ToLower(strings.Trim(address, ` "'`))
	address = strings.TrimPrefix(strings.TrimPrefix(address[strings.LastIndexByte(address, '@')+1:], "http://"), "https://")
	address, _, _ = strings.Cut(address, "?")
	return strings.HasSuffix(address, ".pac") || strings.HasSuffix(address, ".dat") || strings.Contains(address+"/", "/pac/")
}

// variableNamingPAC returns the name of a proxy variable that holds a PAC's
// address, unless the settings in force come from other variables.
func variableNamingPAC(environ []string, env proxyenv.Settings) string {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name)) || !namesPAC(value) {
			continue
		}
		u, err := proxyenv.ParseProxy(value)
		inForce := func(proxy *url.URL) bool { return proxy != nil && err == nil && proxy.Host == u.Host }
		if env.HTTP == nil && env.HTTPS == nil || inForce(env.HTTP) || inForce(env.HTTPS) {
			return name
		}
	}
	return ""
}

func notAProxyError(setting string) error {
	return fail.New(fail.Invalid, "%s names a PAC file, not a proxy", setting).
		WithFix("give that address to --pac or PACFETCH_PAC instead; a proxy is written as http://host:port, with no path")
}

// script returns the PAC in use, or nil when there is none.
func (r *Router) script(ctx context.Context) (*pacsource.Source, error) {
	o := &r.origin
	if o.fixed != "" {
		return nil, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.located {
		return o.source, o.err
	}
	location, err := r.locate(ctx)
	if err != nil {
		// A PAC found earlier outlives a failure to read the setting again.
		if o.source == nil {
			o.err = err
		}
		return o.source, o.err
	}
	o.located, o.err = true, nil
	if location == o.location {
		return o.source, nil
	}
	if o.source != nil {
		o.source.Close()
	}
	o.location, o.source = location, nil
	if location != "" {
		o.source = pacsource.Open(pacsource.Options{
			Location:   location,
			MaxAge:     r.cfg.PACMaxAge,
			CacheDir:   r.cfg.CacheDir,
			Client:     r.downloader(),
			Background: r.cfg.Background,
			OnChange:   r.routesChanged,
			Log:        r.cfg.Log,
		})
	}
	return o.source, nil
}

// locate returns where the PAC is, or "" when the network has none.
func (r *Router) locate(ctx context.Context) (string, error) {
	if r.cfg.PAC != "" && r.cfg.PAC != systemPAC {
		return r.cfg.PAC, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), systemTimeout)
	defer cancel()
	location, err := pacsource.System(ctx, r.cfg.Environ)
	switch {
	case err != nil:
		return "", fail.New(fail.PAC, "cannot read the system's proxy setting: %w", err).
			WithFix("give the PAC's URL with --pac, or a proxy with --proxy")
	case r.cfg.PAC == "" && location == wpadPAC:
		return "", nil // auto-detection is on by default in Windows, and WPAD is opt-in
	case location == wpadPAC:
		return "", fail.New(fail.PAC, "the system names no PAC, but detects one automatically").
			WithFix("use --pac wpad if you trust this network")
	case r.cfg.PAC == systemPAC && location == "":
		return "", fail.New(fail.PAC, "the system's proxy settings name no PAC").WithFix("give its URL with --pac")
	}
	return location, nil
}

func (r *Router) reloadScript() {
	o := &r.origin
	o.mu.Lock()
	defer o.mu.Unlock()
	o.located = false // the system's setting may differ on the new network
	if o.source != nil {
		o.source.Reload()
	}
}

func (o *origin) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.located = true
	if o.source != nil {
		o.source.Close()
	}
}

// hopOf returns the hop that a parsed proxy URL names.
func hopOf(proxy *url.URL) pac.Hop {
	hop := pac.Hop{Kind: pac.HTTP, Addr: strings.ToLower(proxy.Host)}
	switch proxy.Scheme {
	case "https":
		hop.Kind = pac.HTTPS
	case "socks":
		hop.Kind = pac.SOCKS
	case "socks4", "socks4a":
		hop.Kind = pac.SOCKS4
	case "socks5", "socks5h":
		hop.Kind = pac.SOCKS5
	}
	return hop
}
