package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
)

// A Provider is an [[oauth]] table: an OAuth 2.0 server that the gateway's users can connect to.
type Provider struct {
	Name      string `toml:"name"`
	AuthURL   string `toml:"auth-url"`
	TokenURL  string `toml:"token-url"`
	RevokeURL string `toml:"revoke-url"` // may be empty

	ClientID     string `toml:"client-id"`
	ClientSecret string `toml:"client-secret"` // empty for a public client
	// ClientSecretEnv names a variable that holds the secret.
	ClientSecretEnv string `toml:"client-secret-env"`
	// ClientAuth says how the secret is sent: "basic", which is the default, or "post".
	ClientAuth string `toml:"client-auth"`

	Scopes []string `toml:"scopes"`
	// AuthParams are added to the query of AuthURL.
	AuthParams map[string]string `toml:"auth-params"`

	// Hosts are where the tokens go, as written, and Origins the same parsed.
	Hosts   []string `toml:"hosts"`
	Origins []Origin `toml:"-"`
}

// Providers checks and returns the config file's providers. It is apart from
// Load so that only the gateway needs their secrets in its environment.
func (s *Settings) Providers(getenv func(string) string) ([]Provider, error) {
	providers := slices.Clone(s.tables.OAuth)
	for i := range providers {
		p := &providers[i]
		err := p.complete(getenv)
		for _, earlier := range providers[:i] {
			if err == nil {
				err = p.clash(earlier)
			}
		}
		if err != nil {
			return nil, fail.New(fail.Invalid, "%s: [[oauth]] entry %d (%.40q): %w", s.File, i+1, p.Name, err)
		}
	}
	return providers, nil
}

func (p *Provider) complete(getenv func(string) string) error {
	for _, field := range []*string{
		&p.Name, &p.AuthURL, &p.TokenURL, &p.RevokeURL, &p.ClientID, &p.ClientSecret, &p.ClientSecretEnv, &p.ClientAuth,
	} {
		*field = strings.TrimSpace(*field)
	}
	if p.ClientSecretEnv != "" {
		p.ClientSecret = strings.TrimSpace(getenv(p.ClientSecretEnv))
	}
	p.ClientAuth = strings.ToLower(p.ClientAuth)
	isPlain := strings.Trim(strings.ToLower(p.Name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
	switch {
	case p.Name == "", len(p.Name) > 40, !isPlain:
		return errors.New("give it a name of up to 40 letters, digits, - and _")
	case p.ClientID == "":
		return errors.New("give it a client-id")
	case p.ClientSecretEnv != "" && p.ClientSecret == "":
		return errors.New("the variable that client-secret-env names is not set")
	case !slices.Contains([]string{"", "basic", "post"}, p.ClientAuth):
		return errors.New(`set client-auth to "basic" or "post"`)
	}
	for _, name := range []string{
		"state", "code_challenge", "code_challenge_method", "redirect_uri", "response_type", "response_mode", "client_id",
	} {
		if _, ok := p.AuthParams[name]; ok {
			return fmt.Errorf("take %s out of auth-params: it is pacfetch's to set", name)
		}
	}
	if err := p.checkEndpoints(); err != nil {
		return err
	}
	return p.parseHosts()
}

func (p *Provider) checkEndpoints() error {
	for _, e := range [][2]string{{"auth-url", p.AuthURL}, {"token-url", p.TokenURL}, {"revoke-url", p.RevokeURL}} {
		if e == [2]string{"revoke-url", ""} {
			continue
		}
		u, err := url.Parse(e[1])
		isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
		if !isWeb || u.User != nil || u.Fragment != "" {
			return fmt.Errorf("set %s to a full https URL, without a password", e[0])
		}
	}
	return nil
}

func (p *Provider) parseHosts() error {
	written := p.Hosts
	p.Hosts = nil
	for _, entry := range written {
		_ = list{p: &p.Hosts}.Set(entry) // it cannot fail
	}
	if len(p.Hosts) == 0 {
		return errors.New(`list the hosts that its tokens are for, as in hosts = ["api.example.com"]`)
	}
	for _, host := range p.Hosts {
		o, err := parseOrigin(host)
		if err != nil {
			return fmt.Errorf("hosts: %.80q %w", weburl.Redact(host), err)
		}
		p.Origins = append(p.Origins, o)
	}
	return nil
}

func (p *Provider) clash(other Provider) error {
	if strings.EqualFold(p.Name, other.Name) {
		return errors.New("an earlier entry has this name; give each its own")
	}
	for _, a := range p.Origins {
		for _, b := range other.Origins {
			if a.includes(b) || b.includes(a) {
				return fmt.Errorf("%v overlaps the hosts of %s; give a host to one provider only", a, other.Name)
			}
		}
	}
	return nil
}

// An Origin is a scheme, a port, and a host or all the hosts under a domain.
type Origin struct {
	pattern hostmatch.Pattern // has a Scheme, a Port, and a host or *.suffix as its Glob
}

// parseOrigin reads [scheme://][*.]host[:port]. The scheme is https unless given.
func parseOrigin(s string) (Origin, error) {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok {
		scheme, rest = "https", s
	}
	rest, wild := strings.CutPrefix(rest, "*.")
	u, err := weburl.Parse(scheme + "://" + rest)
	if err != nil || u.Path != "/" || u.RawQuery != "" || u.Fragment != "" || u.User != nil {
		return Origin{}, errors.New("is not a host; write api.example.com, *.example.com or http://host:8080, with no path")
	}
	t := hostmatch.TargetOf(u)
	if wild {
		suffix, icann := publicsuffix.PublicSuffix(t.Host)
		if suffix == t.Host && (icann || strings.Contains(suffix, ".")) {
			return Origin{}, errors.New("would send tokens to anyone's site; name your own domain")
		}
		t.Host = "*." + t.Host
	}
	return Origin{hostmatch.Pattern{Scheme: t.Scheme, Port: t.Port, Glob: t.Host}}, nil
}

// Covers reports whether a canonical URL is at o.
func (o Origin) Covers(u *url.URL) bool { return o.pattern.Match(hostmatch.TargetOf(u)) }

// Names is like Covers, but ignores the scheme and the port.
func (o Origin) Names(u *url.URL) bool {
	return hostmatch.Pattern{Glob: o.pattern.Glob}.Match(hostmatch.TargetOf(u))
}

// includes reports whether o covers every URL that other does. The * of other's suffix is matched like any label.
func (o Origin) includes(other Origin) bool {
	p := other.pattern
	return o.pattern.Match(hostmatch.Target{Scheme: p.Scheme, Host: p.Glob, Port: p.Port})
}

// String leaves out the scheme's default port.
func (o Origin) String() string {
	p := o.pattern
	return strings.TrimSuffix(p.Scheme+"://"+net.JoinHostPort(p.Glob, p.Port), ":"+weburl.DefaultPort(p.Scheme))
}
