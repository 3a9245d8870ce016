package route

import (
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/source"
	"pacfetch/internal/route/system"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
	"pacfetch/proxyenv"
)

// A Source says what decided a route.
type Source string

// The sources of a route.
const (
	FromPAC         Source = "pac"
	FromFallback    Source = "fallback"
	FromRetry       Source = "retry" // the script's own proxy, for a host that it sends direct
	FromProxy       Source = "proxy"
	FromEnvironment Source = "environment"
	FromSystem      Source = "system" // its manual proxy; its PAC is FromPAC
	FromNoProxy     Source = "no-proxy"
	FromLoopback    Source = "loopback"
	FromDefault     Source = "default"
)

const systemPAC = "system"

// An origin is where routes come from: fixed proxies, a PAC, or the system's setting.
type origin struct {
	fixed  Source // FromProxy or FromEnvironment; otherwise script or system is set
	http   *url.URL
	https  *url.URL
	bypass proxyenv.Bypass

	script *source.Source
	system *follower
}

// chooseOrigin applies the order --pac, --proxy, environment, system.
func (r *Router) chooseOrigin() error {
	o := &r.origin
	if r.cfg.PAC == systemPAC {
		o.system = newFollower(r)
		return nil
	}
	if r.cfg.PAC != "" {
		o.script = r.openScript(r.cfg.PAC, r.cfg.CacheDir)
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
	if (env.HTTP != nil || env.HTTPS != nil) && system.WSLScript(r.cfg.Environ) == "" {
		o.fixed, o.http, o.https = FromEnvironment, env.HTTP, env.HTTPS
		o.bypass = proxyenv.ParseBypass(env.NoProxy)
	} else {
		o.system = newFollower(r)
	}
	return nil
}

// namesPAC reports whether what was given as a proxy is a PAC's path or URL:
// proxy.pac, wpad.dat, or the /pac that v2rayN and Shadowsocks serve.
func namesPAC(address string) bool {
	_, _, address = weburl.CutLogin(strings.ToLower(strings.Trim(address, ` "'`)))
	address, _, _ = strings.Cut(address, "?")
	return strings.HasSuffix(address, ".pac") || strings.HasSuffix(address, ".dat") ||
		strings.Contains(address+"/", "/pac/")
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

// openScript returns the PAC at location, which it caches in cacheDir unless that is empty.
func (r *Router) openScript(location, cacheDir string) *source.Source {
	return source.Open(source.Options{
		Location:   location,
		MaxAge:     r.cfg.PACMaxAge,
		CacheDir:   cacheDir,
		Client:     r.downloader(),
		Background: r.cfg.Background,
		OnChange:   r.routesChanged,
		Log:        r.cfg.Log,
	})
}

// reload makes o start afresh, as a change of network requires.
func (o *origin) reload() {
	if o.script != nil {
		o.script.Reload()
	}
	if o.system != nil {
		o.system.reload()
	}
}

func (o *origin) close() {
	if o.script != nil {
		o.script.Close()
	}
	if o.system != nil {
		o.system.close()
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

// hopsOf returns the hops of proxies, without repeats. It passes over nil.
func hopsOf(proxies ...*url.URL) (hops []pac.Hop) {
	for _, proxy := range proxies {
		if proxy != nil && !slices.Contains(hops, hopOf(proxy)) {
			hops = append(hops, hopOf(proxy))
		}
	}
	return hops
}
