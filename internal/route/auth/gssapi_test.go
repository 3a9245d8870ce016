//go:build linux && gssapi

package auth

import (
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestGSS(t *testing.T) {
	g, err := openGSS("libgssapi_krb5.so.2")
	if err != nil {
		testnet.Missing(t, "MIT's GSS-API library")
	}
	kdc := testnet.StartKDC(t)
	for _, entry := range kdc.Login(t) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	token, err := g.token(boundServer)
	wantTicket(t, kdc, token, err)
	if _, err := g.token(Server{Host: "unknown.test"}); err == nil || !strings.Contains(err.Error(), "no ticket for HTTP/unknown.test") {
		t.Errorf("for a host that the KDC does not know: %v", err)
	}
}
