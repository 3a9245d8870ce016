package config

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/auth"
)

type proxyAuth struct {
	Proxy    string `toml:"proxy"`
	User     string `toml:"user"`
	Password string `toml:"password"`
	// PasswordEnv names a variable that holds the password.
	PasswordEnv string `toml:"password-env"`
}

type siteAuth struct {
	Host        string `toml:"host"`
	User        string `toml:"user"`
	Password    string `toml:"password"`
	PasswordEnv string `toml:"password-env"`
}

type clientCert struct {
	Host        string `toml:"host"`
	Cert        string `toml:"cert"`
	Key         string `toml:"key"`
	Password    string `toml:"password"`
	PasswordEnv string `toml:"password-env"`
}

func (s *Settings) loadLogins(getenv func(string) string) (err error) {
	// password returns what an entry gives, and false if its variable is not set.
	password := func(literal, variable string) (string, bool) {
		if variable == "" {
			return literal, true
		}
		value := strings.TrimRight(getenv(strings.TrimSpace(variable)), "\r\n")
		return value, value != ""
	}
	incomplete := func(table, fix string) error {
		return fail.New(fail.Invalid, "%s: a [[%s]] entry is incomplete", s.File, table).WithFix(fix)
	}
	unset := func(table, variable string) error {
		return incomplete(table, fmt.Sprintf("set the variable %.60q, which its password-env names", variable))
	}
	for _, a := range s.tables.ProxyAuth {
		secret, ok := password(a.Password, a.PasswordEnv)
		if a.Proxy == "" || a.User == "" || !ok {
			return incomplete("proxy-auth", "give it proxy, user, and password or a password-env that is set")
		}
		s.Credentials = append(s.Credentials, auth.Credential{Proxy: HostOf(a.Proxy), User: a.User, Password: secret})
	}
	for _, a := range s.tables.SiteAuth {
		secret, ok := password(a.Password, a.PasswordEnv)
		site := auth.Site{Host: siteOf(a.Host), User: strings.TrimSpace(a.User), Password: secret}
		switch {
		case site.Host == "" || site.User == "" && secret != "":
			return incomplete("site-auth", "give it a host, and a user if it has a password")
		case !ok:
			return unset("site-auth", a.PasswordEnv)
		}
		s.SiteLogins = append(s.SiteLogins, site)
	}
	for _, c := range s.tables.ClientCert {
		secret, ok := password(c.Password, c.PasswordEnv)
		cert := auth.ClientCert{Host: siteOf(c.Host), Password: secret}
		if cert.Cert, err = s.besideFile(c.Cert); err != nil {
			return err
		}
		if cert.Key, err = s.besideFile(c.Key); err != nil {
			return err
		}
		switch {
		case cert.Host == "" || cert.Cert == "":
			return incomplete("client-cert", "give it a host and a cert")
		case !ok:
			return unset("client-cert", c.PasswordEnv)
		}
		s.ClientCerts = append(s.ClientCerts, cert)
	}
	return nil
}

// HostOf returns a host as a person wrote it, less the scheme and final slash of a pasted URL.
func HostOf(s string) string {
	s = strings.TrimSpace(s)
	if _, rest, ok := strings.Cut(s, "://"); ok {
		return strings.TrimSuffix(rest, "/")
	}
	return s
}

// siteOf is like HostOf, but keeps an entry written with https:// from serving plain HTTP.
func siteOf(s string) string {
	host := HostOf(s)
	if _, _, err := net.SplitHostPort(host); err != nil && strings.HasPrefix(strings.ToLower(strings.TrimSpace(s)), "https://") {
		return host + ":443"
	}
	return host
}

// besideFile resolves a path of the config file, which may be empty.
func (s *Settings) besideFile(path string) (string, error) {
	path, err := ExpandHome(unquote(path))
	if err != nil || path == "" || filepath.IsAbs(path) {
		return path, err
	}
	return filepath.Join(filepath.Dir(s.File), path), nil
}

func (s *Settings) loginEntries() (entries []Entry) {
	for _, c := range s.Credentials {
		e := Entry{Name: "proxy-auth", Value: fmt.Sprintf("%s:*** for %s", c.User, c.Proxy), Source: s.File}
		if c.Proxy == "" {
			e.Value, e.Source = c.User+":*** for any proxy", proxyAuthVariable
		}
		entries = append(entries, e)
	}
	for _, site := range s.SiteLogins {
		who := site.User + ":***"
		if site.User == "" {
			who = "the signed-in user"
		}
		entries = append(entries, Entry{Name: "site-auth", Value: who + " for " + withoutLogin(site.Host), Source: s.File})
	}
	for _, c := range s.ClientCerts {
		entries = append(entries, Entry{Name: "client-cert", Value: c.Cert + " for " + withoutLogin(c.Host), Source: s.File})
	}
	return entries
}
