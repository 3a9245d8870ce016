package cli

import (
	"os"
	"strings"

	"pacfetch/internal/config"
	"pacfetch/internal/route"
)

func (a *app) openRouter(life lifetime) (*route.Router, error) {
	s := a.settings
	if s.PAC != "" && s.Source("proxy") == config.FromFlag {
		a.log.Warn("--proxy is not used, because a PAC is set", "pac", s.Source("pac"))
	}
	return route.New(route.Config{
		PAC: s.PAC, PACMaxAge: s.PACMaxAge, PACFallback: s.PACFallback,
		Proxy: s.Proxy, NoProxy: strings.Join(s.NoProxy, ","), CAFile: s.CAFile, CacheDir: s.CacheDir,
		AllowPrivate: s.AllowPrivate, AllowHost: s.AllowHost, DenyHost: s.DenyHost,
		Credentials: s.Credentials, Environ: os.Environ(), Background: bool(life), Log: a.log,
	})
}
