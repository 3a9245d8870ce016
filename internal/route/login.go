package route

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/go-ntlmssp"

	"pacfetch/internal/fail"
)

// The HTTP authentication schemes.
const (
	negotiate = "Negotiate"
	ntlm      = "NTLM"
	basic     = "Basic"
	noLogin   = "none" // the proxy has never asked
)

// isChallenge reports whether the proxy wants a login. tinyproxy answers a
// wrong password with 401.
func isChallenge(resp *http.Response) bool {
	return resp.StatusCode == http.StatusProxyAuthRequired || resp.StatusCode == http.StatusUnauthorized && fromTinyproxy(resp)
}

// offers are the schemes of a challenge, each with its token if it has one.
type offers map[string]string

func parseOffers(resp *http.Response) offers {
	found := make(offers)
	values := resp.Header.Values("Proxy-Authenticate")
	if resp.StatusCode == http.StatusUnauthorized {
		values = resp.Header.Values("Www-Authenticate")
	}
	// The even parts lie outside quoted strings, which may hold commas.
	var unquoted strings.Builder
	for i, part := range strings.Split(strings.Join(values, ","), `"`) {
		if i%2 == 0 {
			unquoted.WriteString(part)
		}
	}
	for item := range strings.SplitSeq(unquoted.String(), ",") {
		name, token, _ := strings.Cut(strings.TrimSpace(item), " ")
		for _, known := range []string{negotiate, ntlm, basic} {
			if strings.EqualFold(name, known) {
				name = known
			}
		}
		if name != "" && !strings.Contains(name, "=") {
			found[name] = strings.TrimSpace(token)
		}
	}
	return found
}

func (o offers) has(scheme string) bool {
	_, ok := o[scheme]
	return ok
}

func (o offers) String() string {
	var names []string
	for name := range o {
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// run sends the request, logging in if the proxy asks, and returns the first
// response that is not a challenge. On failure the connection is closed.
func (c *conversation) run(ctx context.Context) (resp *http.Response, err error) {
	defer func() {
		if err != nil {
			c.hangUp()
		}
	}()
	state := c.router.proxy(c.hop)
	known := state.knownScheme()
	if known != "" && known != noLogin && (c.conn == nil || !c.conn.loggedIn) {
		// What worked before saves a round trip. If it no longer does, start afresh.
		resp, err := c.logIn(ctx, offers{known: ""})
		if !fail.Is(err, fail.ProxyAuth) || errors.Is(err, errRejected) {
			return resp, err
		}
	}
	if resp, err = c.send(ctx, ""); err != nil {
		return nil, err
	}
	if isChallenge(resp) {
		beginStage(ctx, "authentication")
		return c.logIn(ctx, parseOffers(resp))
	}
	if known == "" {
		state.learnScheme(noLogin)
	}
	return resp, nil
}

// logIn uses the strongest of the offered schemes that it has the means for.
func (c *conversation) logIn(ctx context.Context, offered offers) (*http.Response, error) {
	state := c.router.proxy(c.hop)
	var noTicket error
	if offered.has(negotiate) {
		resp, err := c.logInByTicket(ctx)
		if !fail.Is(err, fail.ProxyAuth) {
			return resp, err
		}
		noTicket = err
	}
	scheme := basic
	if offered.has(ntlm) {
		scheme = ntlm
	}
	switch {
	case noTicket != nil && (!offered.has(scheme) || state.account == nil):
		state.learnScheme("")
		return nil, noTicket
	case !offered.has(scheme):
		return nil, fail.New(fail.ProxyAuth, "%v wants a login for %s by a scheme that pacfetch lacks (%.100q)", c.hop, c.req.URL.Host, offered).
			WithFix("chain through a local proxy that has it, such as px or alpaca")
	case state.account == nil:
		return nil, noPasswordError(c.hop, c.req.URL.Host, offered.String())
	}
	var resp *http.Response
	err := state.account.use(ctx, c.req.URL.Host, func(user, password string) (err error) {
		if scheme == ntlm {
			resp, err = c.logInByNTLM(ctx, user, password)
		} else {
			resp, err = c.send(ctx, authorization(basic, []byte(user+":"+password)))
		}
		if err == nil && isChallenge(resp) {
			return errRejected
		}
		return err
	})
	if fail.Is(err, fail.ProxyAuth) {
		state.learnScheme("")
	}
	if err != nil {
		return nil, err
	}
	state.learnScheme(scheme)
	c.conn.loggedIn = scheme == ntlm
	return resp, nil
}

func (c *conversation) logInByTicket(ctx context.Context) (*http.Response, error) {
	// If a silent KDC used up the hop's time, the next hop would evade the login.
	limited, cancel := context.WithTimeoutCause(ctx, 2*c.patience(), errors.New("the KDC does not answer"))
	defer cancel()
	token, err := c.router.kerberos.token(limited, c.hop.Addr)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil {
		resp, sendErr := c.send(ctx, authorization(negotiate, token))
		if sendErr != nil {
			return nil, sendErr
		}
		if !isChallenge(resp) {
			c.router.proxy(c.hop).learnScheme(negotiate)
			c.conn.loggedIn = true
			return resp, nil
		}
		err = errors.New("it rejected the ticket")
	}
	return nil, fail.New(fail.ProxyAuth, "%v wants a Kerberos login for %s: %w", c.hop, c.req.URL.Host, err).
		WithFix("run kinit, with KRB5CCNAME naming a FILE: cache; if it also takes a password, set PACFETCH_PROXY_AUTH=user:password")
}

// logInByNTLM does the handshake, whose two messages must share a connection.
func (c *conversation) logInByNTLM(ctx context.Context, user, password string) (*http.Response, error) {
	hello, err := ntlmssp.NewNegotiateMessage("", "")
	if err != nil {
		return nil, c.ntlmError(err)
	}
	for range 3 {
		resp, err := c.send(ctx, authorization(ntlm, hello))
		if err != nil || !isChallenge(resp) {
			return resp, err
		}
		if c.conn == nil {
			continue
		}
		challenge, err := base64.StdEncoding.DecodeString(parseOffers(resp)[ntlm])
		if err != nil {
			return nil, c.ntlmError(err)
		}
		answer, err := ntlmssp.NewAuthenticateMessage(mendChallenge(challenge), user, password, nil)
		if err != nil {
			return nil, c.ntlmError(err)
		}
		c.conn.reused = false // on another connection the answer would count as a wrong password
		return c.send(ctx, authorization(ntlm, answer))
	}
	return nil, c.ntlmError(errors.New("it keeps closing the connection halfway"))
}

// mendChallenge empties the optional fields of an NTLM challenge that point
// outside it. Old servers and Squid's own helpers send such, and curl accepts them.
func mendChallenge(challenge []byte) []byte {
	const targetName, targetInfo, headerSize = 12, 40, 48
	challenge = append(challenge, make([]byte, max(0, headerSize-len(challenge)))...)
	for _, at := range []int{targetName, targetInfo} {
		field := challenge[at : at+8]
		length, offset := binary.LittleEndian.Uint16(field), binary.LittleEndian.Uint32(field[4:])
		if uint64(offset)+uint64(length) > uint64(len(challenge)) {
			clear(field)
		}
	}
	return challenge
}

func (c *conversation) ntlmError(err error) error {
	return fail.New(fail.ProxyAuth, "the NTLM handshake with %v for %s failed: %w", c.hop, c.req.URL.Host, err).
		WithFix("chain through a local proxy such as px or alpaca")
}

func authorization(scheme string, token []byte) string {
	return scheme + " " + base64.StdEncoding.EncodeToString(token)
}
