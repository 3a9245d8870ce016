package cli

import (
	"net"
	"os"
	"strings"

	"pacfetch/internal/config"
	"pacfetch/internal/route"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/route/source"
)

func (a *app) openRouter(life lifetime) (*route.Router, error) {
	s := a.settings
	if s.PAC != "" && s.Source("proxy") == config.FromFlag {
		a.log.Warn("--proxy is not used, because a PAC is set", "pac", s.Source("pac"))
	}
	sites := route.Sites{Logins: s.SiteLogins, Certs: s.ClientCerts}
	if a.shared && len(sites.Logins)+len(sites.Certs) > 0 {
		a.log.Warn("[[site-auth]] and [[client-cert]] are not used, because every user would act as you")
		sites = route.Sites{}
	}
	return route.New(route.Config{
		PAC: s.PAC, PACMaxAge: s.PACMaxAge, PACFallback: s.PACFallback, RetryViaProxy: s.RetryViaProxy,
		Proxy: s.Proxy, NoProxy: strings.Join(s.NoProxy, ","), CAFile: s.CAFile, CacheDir: s.CacheDir,
		AllowPrivate: s.AllowPrivate, AllowHost: s.AllowHost, DenyHost: s.DenyHost,
		Credentials: s.Credentials, Sites: sites, Keychain: new(auth.Keychain),
		Environ: os.Environ(), Background: bool(life), Log: a.log,
	})
}

func init() {
	if net.DefaultResolver.Dial == nil { // a test has its own
		net.DefaultResolver.Dial = (&source.NameServers{File: "/etc/resolv.conf"}).Dial
	}
}
