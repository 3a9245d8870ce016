package route

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/route/policy"
	"pacfetch/internal/weburl"
	"pacfetch/proxyenv"
)

// An identity is all that the user can prove who they are with.
type identity struct {
	logins   []login // for proxies
	sites    []listed[account]
	certs    []listed[tls.Certificate]
	tickets  auth.Kerberos
	keychain *auth.Keychain

	mu     sync.Mutex
	guards map[auth.Password]*guard // the zero Password stands for the Windows logon's
}

// A login is a Credential with its proxies parsed.
type login struct {
	config.Credential
	proxies policy.Hosts
}

// collectLogins orders the logins from the most to the least specific: a fixed
// proxy's own URL, the configured ones, then proxy URLs in the environment,
// which serve a PAC that names the same proxy.
func (r *Router) collectLogins() error {
	id := &r.identity
	id.guards = make(map[auth.Password]*guard)
	id.tickets.Environ, id.keychain = r.cfg.Environ, r.cfg.Keychain
	env, _ := proxyenv.Read(r.cfg.Environ) // a bad variable is an error only when it gives the route
	credentials := append(credentialsIn(r.origin.http, r.origin.https), r.cfg.Credentials...)
	for _, c := range append(credentials, credentialsIn(env.HTTPS, env.HTTP)...) {
		l := login{Credential: c}
		if c.Proxy != "" {
			pattern, ok := policy.ParseHost(c.Proxy)
			if !ok {
				return fail.New(fail.Invalid, "the login for %q names no proxy", weburl.Redact(c.Proxy)).
					WithFix("write host, host:port or *.suffix")
			}
			l.proxies = policy.Hosts{pattern}
		}
		id.logins = append(id.logins, l)
	}
	return id.collectSites(r.cfg.Sites)
}

func credentialsIn(proxies ...*url.URL) (found []config.Credential) {
	for _, u := range proxies {
		if u != nil && u.User != nil {
			password, _ := u.User.Password()
			found = append(found, config.Credential{Proxy: u.Host, User: u.User.Username(), Password: password})
		}
	}
	return found
}

// account returns what the user can log in with at l's proxy.
func (l link) account() *account {
	a := &account{identity: &l.router.identity, asker: l.hop.String(), addr: l.hop.Addr, detected: l.detected}
	for _, c := range a.logins {
		if c.Proxy == "" && !l.detected || c.proxies.Contains(&url.URL{Host: a.addr}) {
			a.user, a.password, a.pattern = c.User, c.Password, c.Proxy
			break
		}
	}
	return a
}

// dialSOCKSAsUser turns to the keychain if a SOCKS proxy that no login names proves to want one.
func (l link) dialSOCKSAsUser(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := l.dialSOCKS(ctx, addr)
	if !errors.Is(err, errNoneSet) {
		return conn, err
	}
	a := l.account()
	if _, err := a.find(ctx, a.addr); err != nil {
		return nil, a.lacking(a.addr, hostOf(addr), socksLogin, err)
	}
	l.router.proxy(l.hop).wantsLogin.Store(true)
	return l.dialSOCKS(ctx, addr)
}

const socksLogin = "user name and password"

// An account is what the user can log in with at one proxy, or at the sites of one [[site-auth]] entry.
type account struct {
	*identity
	asker          string // who asks for it, as messages name them
	addr           string // the proxy's; empty for sites
	pattern        string // the hosts, as its entry writes them
	user, password string // as configured; either may be empty
	detected       bool   // as in link
}

func (a *account) forSites() bool { return a.addr == "" }

// find returns the password for the server at addr: the configured one, or else the keychain's.
func (a *account) find(ctx context.Context, addr string) (auth.Password, error) {
	configured := auth.Password{User: a.user, Secret: a.password}
	if a.password != "" {
		return configured, nil
	}
	p, err := a.keychain.Find(ctx, a.user, keychainNames(addr, a.pattern))
	if isAbsent(err) && a.user != "" && !a.forSites() {
		return configured, nil // some proxies take a name alone
	}
	return p, err
}

func isAbsent(err error) bool {
	return errors.Is(err, auth.ErrNoPassword) || errors.Is(err, auth.ErrNoKeychain)
}

// keychainNames lists what the password for addr may be saved under, the most specific first.
func keychainNames(addr, pattern string) []string {
	host, port, _ := net.SplitHostPort(addr)
	host = hostmatch.Bare(host)
	patterns := []string{net.JoinHostPort(host, port), host, pattern}
	for _, suffix, _ := strings.Cut(host, "."); suffix != ""; _, suffix, _ = strings.Cut(suffix, ".") {
		patterns = append(patterns, "*."+suffix)
	}
	var names []string
	for _, p := range patterns {
		if name, ok := KeychainName(p); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// KeychainName returns the one spelling of a host, host:port, *.suffix or CIDR that its password is saved under.
func KeychainName(pattern string) (name string, ok bool) {
	p, ok := policy.ParseHost(pattern)
	switch {
	case !ok, p.Glob == "*":
		return "", false
	case p.Network.IsSingleIP():
		name = p.Network.Addr().String()
	case p.Network.IsValid():
		name = p.Network.String()
	default:
		name = p.Glob
	}
	if p.Port != "" {
		name = net.JoinHostPort(name, p.Port)
	}
	return name, true
}

// guarded calls try, which shows p to the server at addr, under p's guard.
func (a *account) guarded(ctx context.Context, p auth.Password, addr, target string, try attempt) error {
	a.mu.Lock()
	g := a.guards[p]
	if g == nil {
		g = newGuard()
		a.guards[p] = g
	}
	a.mu.Unlock()
	return g.use(ctx, cmp.Or(a.addr, "sites "+a.pattern), target, try, func(cause error, when string) error {
		what, fix := fmt.Sprintf("the password of %q", p.User), "correct it in the config file, and restart pacfetch"
		switch {
		case p == auth.Password{}:
			what = "your Windows logon"
			fix = "if your password has changed, lock and unlock Windows and restart pacfetch; for another account, " +
				a.passwordFix(addr)
		case a.password == "":
			fix = "save the right one with " + saveCommand(addr, p.User)
		case !a.forSites():
			fix = "correct it in PACFETCH_PROXY_AUTH or the config file, and restart pacfetch"
		}
		return a.failure("no login for %s: %s %w %s%s", target, a.asker, cause, what, when).WithFix(fix)
	})
}

func (a *account) failure(format string, args ...any) *fail.Error {
	if a.forSites() {
		return fail.New(fail.HTTP, "status 401: "+format, args...)
	}
	return fail.New(fail.ProxyAuth, format, args...)
}

// lacking explains why find gave no password.
func (a *account) lacking(addr, target, schemes string, err error) error {
	fix := a.passwordFix(addr)
	if isAbsent(err) {
		err = errNoneSet
	} else {
		fix = "unlock it and try again; or " + fix
	}
	return a.failure("%s wants a login (%s) for %s, and %w", a.asker, schemes, target, err).WithFix(fix)
}

var errNoneSet = errors.New("none is set for it")

func (a *account) passwordFix(addr string) string {
	if a.forSites() {
		return "run " + saveCommand(addr, a.user) + ", or give its [[site-auth]] entry a user and a password-env"
	}
	if a.detected {
		return "auto-detection found this proxy, so it gets only a password that names it; if you trust it, run " +
			saveCommand(addr, a.user) + ", or add a [[proxy-auth]] entry for it to the config file"
	}
	return "run " + saveCommand(addr, a.user) +
		", set PACFETCH_PROXY_AUTH=user:password, or add a [[proxy-auth]] entry to the config file"
}

func saveCommand(addr, user string) string {
	return fmt.Sprintf("`pacfetch password set %s --user \"%s\"`", hostOf(addr), cmp.Or(user, "NAME"))
}
