package config

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"pacfetch/internal/fail"
)

// A Credential is a login for some proxies: a [[proxy-auth]] entry, or PACFETCH_PROXY_AUTH.
type Credential struct {
	// Proxy is a host, host:port, *.suffix or CIDR. Empty means every proxy.
	Proxy string `toml:"proxy"`
	User  string `toml:"user"`
	// Without a Password, the keychain's is used.
	Password string `toml:"password"`
	// PasswordEnv names a variable that holds the password. Load reads it into Password.
	PasswordEnv string `toml:"password-env"`
}

// A SiteLogin is a login for some sites: a [[site-auth]] entry.
type SiteLogin struct {
	// Host is a host, host:port, *.suffix or CIDR.
	Host string `toml:"host"`
	// Without a User, the signed-in identity is used.
	User string `toml:"user"`
	// Password and PasswordEnv are as in Credential.
	Password    string `toml:"password"`
	PasswordEnv string `toml:"password-env"`
}

// A ClientCert is a client certificate for some sites: a [[client-cert]] entry.
type ClientCert struct {
	// Host is a host, host:port, *.suffix or CIDR.
	Host string `toml:"host"`
	// Cert is the path of a PEM or PKCS#12 file.
	Cert string `toml:"cert"`
	// Key is the path of a PEM file. It is empty if Cert holds the key.
	Key string `toml:"key"`
	// Password opens a PKCS#12 file. PasswordEnv is as in Credential.
	Password    string `toml:"password"`
	PasswordEnv string `toml:"password-env"`
}

func (s *Settings) loadLogins(getenv func(string) string) (err error) {
	// readPassword replaces a password with its variable's value, if it has a variable. That must be set.
	readPassword := func(password *string, variable string) (ok bool) {
		if variable == "" {
			return true
		}
		*password = strings.TrimRight(getenv(strings.TrimSpace(variable)), "\r\n")
		return *password != ""
	}
	incomplete := func(table, fix string) error {
		return fail.New(fail.Invalid, "%s: a [[%s]] entry is incomplete", s.File, table).WithFix(fix)
	}
	unset := func(table, variable string) error {
		return incomplete(table, fmt.Sprintf("set the variable %.60q, which its password-env names", variable))
	}
	for _, c := range s.tables.ProxyAuth {
		ok := readPassword(&c.Password, c.PasswordEnv)
		if c.Proxy == "" || c.User == "" || !ok {
			return incomplete("proxy-auth", "give it proxy, user, and password or a password-env that is set")
		}
		c.Proxy = HostOf(c.Proxy)
		s.Credentials = append(s.Credentials, c)
	}
	for _, site := range s.tables.SiteAuth {
		ok := readPassword(&site.Password, site.PasswordEnv)
		site.Host, site.User = siteOf(site.Host), strings.TrimSpace(site.User)
		switch {
		case site.Host == "" || site.User == "" && site.Password != "":
			return incomplete("site-auth", "give it a host, and a user if it has a password")
		case !ok:
			return unset("site-auth", site.PasswordEnv)
		}
		s.SiteLogins = append(s.SiteLogins, site)
	}
	for _, c := range s.tables.ClientCert {
		ok := readPassword(&c.Password, c.PasswordEnv)
		c.Host = siteOf(c.Host)
		if c.Cert, err = s.besideFile(c.Cert); err != nil {
			return err
		}
		if c.Key, err = s.besideFile(c.Key); err != nil {
			return err
		}
		switch {
		case c.Host == "" || c.Cert == "":
			return incomplete("client-cert", "give it a host and a cert")
		case !ok:
			return unset("client-cert", c.PasswordEnv)
		}
		s.ClientCerts = append(s.ClientCerts, c)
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
	isHTTPS := strings.HasPrefix(strings.ToLower(strings.TrimSpace(s)), "https://")
	if _, _, err := net.SplitHostPort(host); err != nil && isHTTPS {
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
