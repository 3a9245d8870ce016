package route

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"pacfetch/internal/route/auth"
)

// A loginMethod is one scheme with one kind of proof.
type loginMethod struct {
	scheme string
	proof  proof
}

type proof int

const (
	byTicket proof = iota
	byPassword
	byLogon
)

// loginMethods are in the order that they are tried. A password comes before the Windows
// logon, because whoever set one may be signed in to an account that the server does not know.
var loginMethods = []*loginMethod{
	{auth.Negotiate, byTicket},
	{auth.NTLM, byPassword},
	{auth.Basic, byPassword},
	{auth.Negotiate, byPassword}, // NTLM inside; late, as a server that has only Kerberos refuses it
	{auth.Negotiate, byLogon},
	{auth.NTLM, byLogon},
}

// methodsFor returns those of loginMethods that the challenge offers and this system has.
func methodsFor(offered auth.Offers) []*loginMethod {
	return slices.DeleteFunc(slices.Clone(loginMethods), func(m *loginMethod) bool {
		return !offered.Has(m.scheme) || m.proof == byLogon && auth.Logon == nil
	})
}

// A peer is a proxy or a site that has been sent a request, and wants a login for it.
type peer interface {
	// answer sends the request again with authorization. If the response is a
	// challenge, its offers are returned. A connection that closed in place of a response is a hangUpError.
	answer(ctx context.Context, authorization string, on connection) (*http.Response, auth.Offers, error)
	// connected reports whether the connection that brought the last challenge is still open.
	connected() bool
}

// A connection says where a token may be sent.
type connection int

const (
	anyConnection  connection = iota
	sameConnection            // on another, the token would count as a wrong password
	sendOnce                  // any, but a failure must not repeat it
)

// A signIn is one login at a peer.
type signIn struct {
	*account
	peer     peer
	at       string // the peer's host and port
	server   auth.Server
	target   string        // what the request is for
	patience time.Duration // for a KDC
}

// A declined error ends one method before any password was tested, so the next may be tried.
type declined struct{ error }

// run tries the methods in turn, and returns the response to the one that worked.
func (s signIn) run(
	ctx context.Context, methods []*loginMethod, offered auth.Offers,
) (*http.Response, *loginMethod, error) {
	var reasons [byLogon + 1]error
	for _, m := range methods {
		if m.proof != byPassword && s.forSites() && s.user != "" {
			continue // the entry names another identity than the signed-in one
		}
		resp, err := s.try(ctx, m)
		d, ok := errors.AsType[declined](err)
		if ctx.Err() != nil && err != nil {
			return nil, m, ctx.Err()
		} else if !ok {
			return resp, m, err
		}
		reasons[m.proof] = cmp.Or(reasons[m.proof], d.error)
	}
	return nil, nil, s.explain(offered, reasons[byTicket], reasons[byPassword], reasons[byLogon])
}

// explain says why no method worked, given why each kind of proof did not.
func (s signIn) explain(offered auth.Offers, ticket, password, logon error) error {
	_, unfound := errors.AsType[notFound](password)
	switch {
	case password == nil:
		return s.failure("%s wants a login for %s by a scheme that pacfetch lacks (%.100q)", s.asker, s.target, offered).
			WithFix(s.otherFix())
	case unfound && !isAbsent(password), unfound && ticket == nil && logon == nil:
		return s.lacking(s.at, s.target, offered.String(), password)
	case ticket != nil && (unfound || !offered.Has(auth.NTLM)) && mentions(ticket, "KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return s.failure("%s wants a Kerberos login for %s; your ticket is valid, but the KDC knows no service HTTP/%s",
			s.asker, s.target, s.server.Host).
			WithFix("give that host by the full name that it is registered under; if it also takes a password, " +
				s.passwordFix(s.at))
	case logon != nil && unfound:
		return s.failure("%s wants a login (%v) for %s: %w", s.asker, offered, s.target, logon).
			WithFix("sign in to Windows with a domain account, on the company's network; or " + s.passwordFix(s.at))
	case unfound:
		return s.failure("%s wants a Kerberos login for %s: %w", s.asker, s.target, ticket).
			WithFix(ticketFix(ticket) + "; if it also takes a password, " + s.passwordFix(s.at))
	case ticket != nil && !offered.Has(auth.NTLM):
		return s.failure("%s wants a Kerberos login for %s, and took no password by NTLM: %w",
			s.asker, s.target, cmp.Or(logon, ticket)).WithFix(ticketFix(ticket))
	}
	return s.failure("the NTLM handshake with %s for %s failed: %w", s.asker, s.target, password).WithFix(s.otherFix())
}

// ticketFix says what to do about err, the reason that a ticket did not work.
func ticketFix(err error) string {
	switch {
	case mentions(err, "rejected the ticket", "refused the Negotiate token"):
		return "the KDC gave you a ticket, so check that host's name and this machine's clock, or ask its administrator"
	case mentions(err, "Networking_Error", "the KDC does not answer"):
		return "the KDC cannot be reached, so check the network or VPN"
	}
	return "run kinit"
}

func (s signIn) otherFix() string {
	if s.forSites() {
		return "if it takes only Kerberos, run kinit and leave the user out of its [[site-auth]] entry"
	}
	return "chain through a local proxy that can log in there, such as px or alpaca"
}

// A notFound says why there is no password to try.
type notFound struct{ error }

func (n notFound) Unwrap() error { return n.error }

// try logs in by m. One that tests a password runs under that password's guard,
// and starts again if the peer closes the connection halfway.
func (s signIn) try(ctx context.Context, m *loginMethod) (resp *http.Response, err error) {
	var password auth.Password
	switch m.proof {
	case byTicket:
		return s.exchangeTokens(ctx, m.scheme, s.tickets.Handshake(s.server), true)
	case byPassword:
		if password, err = s.find(ctx, s.at); err != nil {
			return nil, declined{notFound{err}}
		}
	}
	err = s.guarded(ctx, password, s.at, s.target, func(ctx context.Context, proven bool) (err error) {
		for range 3 {
			next, end := password.Handshake(m.scheme, s.server), func() {}
			if m.proof == byLogon {
				next, end = auth.Logon(m.scheme, s.server)
			}
			resp, err = s.exchangeTokens(ctx, m.scheme, next, proven)
			end()
			if !errors.Is(err, errHalfway) {
				return err
			}
		}
		return declined{err}
	})
	return resp, err
}

var errHalfway = errors.New("it keeps closing the connection halfway")

// exchangeTokens trades tokens with the peer until it answers the request.
func (s signIn) exchangeTokens(
	ctx context.Context, scheme string, next auth.Handshake, proven bool,
) (*http.Response, error) {
	const maxRounds = 5
	var challenge []byte
	for range maxRounds {
		// If a silent KDC used up the hop's time, the next hop would evade the login.
		limited, cancel := context.WithTimeoutCause(ctx, s.patience, errors.New("the KDC does not answer"))
		token, err := next(limited, challenge)
		cancel()
		if err != nil {
			return nil, declined{err}
		}
		on, tests := anyConnection, auth.TestsPassword(scheme, token)
		switch {
		case challenge != nil && !s.peer.connected():
			return nil, errHalfway
		case challenge != nil:
			on = sameConnection
		case tests && !proven:
			on = sendOnce
		}
		resp, offered, err := s.peer.answer(ctx, auth.Header(scheme, token), on)
		if hung, ok := errors.AsType[hangUpError](err); ok && !tests {
			return nil, hung.error
		}
		if offered == nil {
			return resp, err
		}
		if tests {
			return nil, errRejected
		}
		challenge = offered.Token(scheme)
		if challenge == nil {
			break
		}
	}
	return nil, declined{errors.New("it refused the " + scheme + " token")}
}
