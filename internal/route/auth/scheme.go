package auth

import (
	"bytes"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// The HTTP authentication schemes.
const (
	Negotiate = "Negotiate"
	NTLM      = "NTLM"
	Basic     = "Basic"
)

// Offers are the schemes of a challenge, each with its token if it has one.
type Offers map[string]string

// ParseOffers reads the values of WWW-Authenticate or Proxy-Authenticate.
func ParseOffers(values []string) Offers {
	found := make(Offers)
	// The even parts lie outside quoted strings, which may hold commas.
	var unquoted strings.Builder
	for i, part := range strings.Split(strings.Join(values, ","), `"`) {
		if i%2 == 0 {
			unquoted.WriteString(part)
		}
	}
	for item := range strings.SplitSeq(unquoted.String(), ",") {
		name, token, _ := strings.Cut(strings.TrimSpace(item), " ")
		for _, known := range []string{Negotiate, NTLM, Basic} {
			if strings.EqualFold(name, known) {
				name = known
			}
		}
		if name != "" && !strings.Contains(name, "=") && found[name] == "" {
			found[name] = strings.TrimSpace(token)
		}
	}
	return found
}

// Has reports whether scheme is offered.
func (o Offers) Has(scheme string) bool {
	_, ok := o[scheme]
	return ok
}

// Token returns what the server sent to go on with a handshake, or nil.
func (o Offers) Token(scheme string) []byte {
	token, err := base64.StdEncoding.DecodeString(o[scheme])
	if err != nil || len(token) == 0 {
		return nil
	}
	return token
}

func (o Offers) String() string { return strings.Join(slices.Sorted(maps.Keys(o)), ", ") }

// A Handshake is the client's half of one login. It is given nil at first, and
// then each of the server's tokens, which must all come over one connection.
type Handshake func(ctx context.Context, challenge []byte) (token []byte, err error)

// Handshake returns a login by p. Under Negotiate it sends bare NTLM messages, as Windows does without a ticket.
func (p Password) Handshake(scheme string, server Server) Handshake {
	return func(_ context.Context, challenge []byte) ([]byte, error) {
		if scheme == Basic {
			return []byte(p.User + ":" + p.Secret), nil
		}
		return p.ntlm(server, challenge)
	}
}

// TestsPassword reports whether a directory would count the refusal of token as a wrong password.
func TestsPassword(scheme string, token []byte) bool {
	return scheme == Basic || bytes.Contains(token, []byte("NTLMSSP\x00\x03\x00\x00\x00"))
}

// Header returns token as the value of Authorization or Proxy-Authorization.
func Header(scheme string, token []byte) string {
	return scheme + " " + base64.StdEncoding.EncodeToString(token)
}
