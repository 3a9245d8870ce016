package route

import (
	"context"
	"errors"
	"net"
	"net/url"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
	"pacfetch/proxyenv"
)

// A Credential is a login for some proxies.
type Credential struct {
	// Proxy is a host, host:port, *.suffix or CIDR. Empty means every proxy.
	Proxy          string
	User, Password string
}

// A login is a Credential with its proxies parsed.
type login struct {
	Credential
	proxies hostList
}

// collectLogins orders the logins from the most to the least specific: a fixed
// proxy's own URL, the configured ones, then proxy URLs in the environment,
// which serve a PAC that names the same proxy.
func (r *Router) collectLogins() error {
	env, _ := proxyenv.Read(r.cfg.Environ) // a bad variable is an error only when it gives the route
	credentials := append(credentialsIn(r.origin.http, r.origin.https), r.cfg.Credentials...)
	for _, c := range append(credentials, credentialsIn(env.HTTPS, env.HTTP)...) {
		l := login{Credential: c}
		if c.Proxy != "" {
			pattern, ok := parseHostPattern(c.Proxy)
			if !ok {
				return fail.New(fail.Invalid, "the login for %q names no proxy", weburl.Redact(c.Proxy)).
					WithFix("write host, host:port or *.suffix")
			}
			l.proxies = hostList{pattern}
		}
		r.logins = append(r.logins, l)
	}
	return nil
}

func credentialsIn(proxies ...*url.URL) (found []Credential) {
	for _, u := range proxies {
		if u != nil && u.User != nil {
			password, _ := u.User.Password()
			found = append(found, Credential{Proxy: u.Host, User: u.User.Username(), Password: password})
		}
	}
	return found
}

// newAccount returns the account for a proxy, or nil if no login names it.
func (r *Router) newAccount(hop pac.Hop) *account {
	host, _, _ := net.SplitHostPort(hop.Addr)
	for _, l := range r.logins {
		if l.Proxy == "" || l.proxies.matches(bareHost(host), &url.URL{Host: hop.Addr}) {
			return &account{hop: hop, user: l.User, password: l.Password, turn: make(chan struct{}, 1)}
		}
	}
	return nil
}

const (
	// lockout is how long a rejected password is left alone. Directories
	// commonly count failures over half an hour.
	lockout = 30 * time.Minute
	// turnLimit is how long an unanswered first try holds the others back.
	turnLimit = 5 * time.Second
	maxBarred = 1024
)

var errRejected = errors.New("rejected the password")

// An account guards a password against the repeated failures that lock it.
type account struct {
	hop            pac.Hop
	user, password string
	turn           chan struct{} // held by the one caller trying an unproven password

	mu       sync.Mutex
	proven   bool
	rejected time.Time
	barred   map[string]time.Time // sites for which a working password was rejected
}

// use calls try, which returns errRejected if the proxy refuses the password.
// Until the password has worked, callers try it one at a time. A password that
// has worked gets one more try, for another site, since a proxy may answer 407
// for a single site.
func (a *account) use(ctx context.Context, target string, try func(user, password string) error) error {
	proven, locked := a.standing(target)
	if !proven && !locked {
		select {
		case a.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		pass := sync.OnceFunc(func() { <-a.turn })
		defer pass()
		defer time.AfterFunc(turnLimit, pass).Stop()
		if proven, locked = a.standing(target); proven {
			pass()
		}
	}
	if locked {
		return a.rejection(target, " earlier, and it is not tried again lest the account be locked")
	}
	err := try(a.user, a.password)
	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(err, errRejected) {
		if proven {
			a.bar(target)
		} else {
			a.rejected = time.Now()
		}
		a.proven = false
		return a.rejection(target, "")
	}
	if err == nil {
		a.proven, a.rejected = true, time.Time{}
	}
	return err
}

// bar keeps the password from being tried for target again. The caller holds a.mu.
func (a *account) bar(target string) {
	if a.barred == nil || len(a.barred) >= maxBarred {
		a.barred = make(map[string]time.Time)
	}
	a.barred[target] = time.Now()
}

func (a *account) standing(target string) (proven, locked bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.proven, time.Since(a.rejected) < lockout || time.Since(a.barred[target]) < lockout
}

func (a *account) rejection(target, when string) error {
	return fail.New(fail.ProxyAuth, "no login for %s: %v %w of %q%s", target, a.hop, errRejected, a.user, when).
		WithFix("correct it in PACFETCH_PROXY_AUTH or the config file, and restart pacfetch")
}

func noPasswordError(hop pac.Hop, target, schemes string) error {
	return fail.New(fail.ProxyAuth, "%v wants a login (%s) for %s, and none is set for it", hop, schemes, target).
		WithFix("set PACFETCH_PROXY_AUTH=user:password, or add a [[proxy-auth]] entry to the config file")
}
