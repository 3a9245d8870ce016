package route

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/route/policy"
	"pacfetch/internal/weburl"
)

// Sites are the intranet's hosts that may be shown who the user is. In each
// list, the first entry that names a host is used for it.
type Sites struct {
	Logins []config.SiteLogin
	Certs  []config.ClientCert
}

// A listed value belongs to some hosts.
type listed[T any] struct {
	hosts policy.Hosts
	value *T
}

func valueFor[T any](list []listed[T], u *url.URL) *T {
	for _, l := range list {
		if l.hosts.Contains(u) {
			return l.value
		}
	}
	return nil
}

// collectSites reads the certificates too, so that a mistake shows at once.
func (id *identity) collectSites(sites Sites) error {
	for _, site := range sites.Logins {
		hosts, err := parseSites("site-auth", site.Host)
		if err != nil {
			return err
		}
		a := &account{identity: id, asker: "the site", pattern: site.Host, user: site.User, password: site.Password}
		id.sites = append(id.sites, listed[account]{hosts, a})
	}
	for _, c := range sites.Certs {
		hosts, err := parseSites("client-cert", c.Host)
		if err != nil {
			return err
		}
		cert, err := auth.LoadCert(c)
		if err != nil {
			return err
		}
		id.certs = append(id.certs, listed[tls.Certificate]{hosts, cert})
	}
	return nil
}

func parseSites(table, host string) (policy.Hosts, error) {
	const fix = "write one host, host:port or *.suffix, as in *.corp.example"
	p, ok := policy.ParseHost(host)
	switch {
	case !ok:
		return nil, fail.New(fail.Invalid, "[[%s]]: %.100q is not a host", table, weburl.Redact(host)).WithFix(fix)
	case p.Glob == "*", p.Network.Bits() == 0:
		return nil, fail.New(fail.Invalid, "[[%s]]: %q would show every site who you are", table, host).WithFix(fix)
	}
	return policy.Hosts{p}, nil
}

// Identifies reports whether a canonical URL's host is listed for a login or a
// client certificate. Only Do can use those: a stream from Dial carries neither.
func (c *Client) Identifies(u *url.URL) bool {
	return valueFor(c.router.identity.sites, u) != nil || valueFor(c.router.identity.certs, u) != nil
}

// roundTrip sends req over l, as the user if its host is listed. Programs that
// use pacfetch as their proxy stay themselves, since they may be anyone's.
// If a login fails or is withheld, the response is the site's challenge, and refusal says why.
func (c *Client) roundTrip(l link, req *http.Request) (resp *http.Response, refusal *fail.Error, err error) {
	asUser := !c.access.Private && !c.anonymous && c.Identifies(req.URL)
	if asUser {
		refusal = c.checkSender(req)
	}
	// NTLM logs in a connection, so a request that is not to be signed stays off the user's.
	if !asUser || refusal != nil {
		resp, err = c.router.pool.roundTrip(l, req)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			refusal = nil
		}
		return resp, refusal, err
	}
	conn := c.router.pool.takeUserConn(l, req.URL)
	if stopwatchOf(req.Context()) != nil {
		conn.pool.closeIdle() // each stage is to be timed
	}
	first, err := conn.send(req)
	if err == nil {
		resp, err = (&siteRequest{conn: conn, req: req}).logIn(valueFor(c.router.identity.sites, req.URL), first)
	}
	if err == nil {
		conn.releaseAfter(req.Context(), resp)
		return resp, nil, nil
	}
	conn.pool.closeIdle()
	if first == nil || !fail.Is(err, fail.HTTP) {
		return nil, nil, err
	}
	first.Body, first.ContentLength = http.NoBody, 0
	first.Header.Del("Content-Length")
	first.Header.Del("Content-Encoding")
	return first, fail.From(err, fail.HTTP), nil
}

// checkSender returns an error if req is not one that the user meant to make as themselves.
// A listed site's own pages may send any. From elsewhere only a read is signed, and never down from https.
func (c *Client) checkSender(req *http.Request) *fail.Error {
	u, header := req.URL, req.Header
	sender, err := weburl.Parse(cmp.Or(header.Get("Origin"), header.Get("Referer")))
	listed := err == nil && c.Identifies(sender)
	switch {
	case listed && sender.Scheme == u.Scheme:
	case u.Scheme == "http" && c.secure.Load():
		return fail.New(fail.HTTP,
			"status 401: an https page led to %s over plain http, where its [[site-auth]] login is not sent", u.Host).
			WithFix("ask for its https address or, if it has none, for the http one itself")
	case !listed && req.Method != http.MethodGet && req.Method != http.MethodHead:
		return fail.New(fail.HTTP, "status 401: a page that is not listed sent a %.20s to %s, "+
			"so its [[site-auth]] login was not added", req.Method, u.Host).
			WithFix("if that page is the site's own, list its host too")
	}
	return nil
}

// siteOffers returns the schemes that a site asks for, or nil if resp is no challenge.
func siteOffers(resp *http.Response) auth.Offers {
	if resp.StatusCode != http.StatusUnauthorized {
		return nil
	}
	return auth.ParseOffers(resp.Header.Values("Www-Authenticate"))
}

// A siteRequest is one request to a listed site, with the login it may take.
type siteRequest struct {
	conn *userConn
	req  *http.Request
	open bool
}

// logIn answers first with a, which may be nil. It returns first itself if that is no challenge for a.
func (v *siteRequest) logIn(a *account, first *http.Response) (*http.Response, error) {
	offered := siteOffers(first)
	methods := methodsFor(offered)
	if a == nil || len(methods) == 0 || streamsBody(v.req) || v.req.Header.Get("Authorization") != "" {
		return first, nil
	}
	v.skip(first)
	u := v.req.URL
	s := signIn{account: a, peer: v, at: weburl.HostPort(u), target: u.Host + weburl.Path(u), patience: lastPatience}
	s.server = auth.Server{Host: hostmatch.Bare(u.Hostname()), Cert: v.conn.siteCert.Load()}
	resp, _, err := s.run(v.req.Context(), methods, offered)
	return resp, err
}

func (v *siteRequest) answer(
	ctx context.Context, authorization string, on connection,
) (*http.Response, auth.Offers, error) {
	if on == sendOnce {
		v.conn.pool.closeIdle()
	}
	v.conn.pinned.Store(on == sameConnection)
	defer v.conn.pinned.Store(false)
	req := v.req.WithContext(ctx)
	req.Header = make(http.Header)
	maps.Copy(req.Header, v.req.Header)
	req.Header.Set("Authorization", authorization)
	resp, err := v.conn.send(req)
	siteClosed := err != nil && !fail.IsExplained(err) && !timedOut(err)
	if siteClosed || errors.Is(err, errNoAnswer) {
		return nil, nil, hangUpError{err}
	} else if err != nil {
		return nil, nil, err
	}
	if offered := siteOffers(resp); offered != nil {
		v.skip(resp)
		return nil, offered, nil
	}
	return resp, nil, nil
}

func (v *siteRequest) connected() bool { return v.open }

// skip reads past a challenge's body, to leave its connection ready for the answer.
func (v *siteRequest) skip(resp *http.Response) {
	defer resp.Body.Close()
	_, err := io.CopyN(io.Discard, resp.Body, maxChallengeBytes)
	v.open = errors.Is(err, io.EOF) && !resp.Close
}

// refusedCertificateError explains a site's hanging up on cert.
func refusedCertificateError(where string, cert *tls.Certificate) error {
	name, end := cert.Leaf.Subject, cert.Leaf.NotAfter
	if time.Now().After(end) {
		return fail.New(fail.TLS, "%s refused the client certificate of %.200q, which expired on %s",
			where, name, end.Format(time.DateOnly)).
			WithFix("get a new one, and name it in [[client-cert]]")
	}
	return fail.New(fail.TLS, "%s ended the connection when it got the client certificate of %.200q", where, name).
		WithFix("check that [[client-cert]] names the one for this site, " +
			"and that the file holds its intermediate certificates")
}
