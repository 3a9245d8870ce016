package relay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

func TestStrayPercentAndSloppyAnswersPass(t *testing.T) {
	site := testnet.Listen(t)
	testnet.ServeWire(t, site, func(r testnet.WireRequest) (string, bool) {
		return "http/1.1 200\noops\nGrüße: 1\nConnection: close\n\n" + r.Target, false
	})
	echo := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	r, _ := start(t, route.Config{}, route.Access{Host: "127.0.0.1"}, Options{})
	addr := site.Addr().String()
	get := func(target, more string) string {
		return "GET " + target + " HTTP/1.1\r\nHost: " + addr + "\r\nAUTH\r\n" + more + "\r\n"
	}
	const target, upload = "/50%off%20now?a=5%", "GET /50%off HTTP/1.1\r\n\r\n"
	post := fmt.Sprintf("POST http://%s/ HTTP/1.1\r\nHost: a\r\nAUTH\r\nContent-Length: %d\r\n\r\n%s", echo.Addr, len(upload), upload)

	_, reader := talk(t, r, get("http://"+addr+target, "")+post+get("http://"+addr+"/50%25off", "")+get("http://"+addr+target, ""))
	for _, want := range []string{target, upload, "/50%25off", target} {
		if status, got := response(t, reader, "GET"); status != http.StatusOK || got != want {
			t.Errorf("got %d %q, want %q", status, got, want)
		}
	}

	_, reader = talk(t, r, "CONNECT "+addr+" HTTP/1.1\r\nHost: a\r\nAUTH\r\n\r\n"+get(target, ""))
	response(t, reader, "CONNECT")
	if status, got := response(t, reader, "GET"); got != target {
		t.Errorf("in a tunnel: got %d %q, want %q", status, got, target)
	}

	_, reader = talk(t, r, get("http://"+addr+target, "Connection: Upgrade\r\nUpgrade: websocket\r\n"))
	if got, _ := io.ReadAll(reader); !strings.HasSuffix(string(got), "\n"+target) {
		t.Errorf("a WebSocket got %q, want it to ask for %q", got, target)
	}
}
