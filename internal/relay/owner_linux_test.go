package relay

import (
	"net"
	"net/http"
	"os"
	"testing"

	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

func TestOwnedBy(t *testing.T) {
	listener := testnet.Listen(t)
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	uid, client, server := os.Geteuid(), conn.LocalAddr().String(), listener.Addr().String()
	if !ownedBy(uid, client, server) {
		t.Error("the connection is not its user's")
	}
	if ownedBy(uid+1, client, server) {
		t.Error("the connection is another user's")
	}
	_, port, _ := net.SplitHostPort(client)
	if ownedBy(uid, "127.0.0.2:"+port, server) {
		t.Error("the same port of another address is the user's")
	}
	conn.Close()
	if ownedBy(uid, client, server) || ownedBy(0, client, server) {
		t.Error("a closed connection has an owner")
	}
}

func TestOwnerNeedsNoCredentialOnlyIfAdmitted(t *testing.T) {
	site := testnet.NewSite(t, testnet.Content("text/plain", "tides"))
	for admit, want := range map[bool]int{true: http.StatusOK, false: http.StatusProxyAuthRequired} {
		r, _ := start(t, route.Config{}, route.Access{Private: true}, Options{AdmitOwner: admit})
		_, reader := talk(t, r, "GET "+site.URL("127.0.0.1", "/")+" HTTP/1.1\r\nHost: a.test\r\n\r\n")
		if got, _ := response(t, reader, http.MethodGet); got != want {
			t.Errorf("with AdmitOwner %v the status is %d, want %d", admit, got, want)
		}
	}
}
