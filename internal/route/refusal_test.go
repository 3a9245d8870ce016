package route

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
)

// wantFailure checks err's kind, and that its message has each of words, and none that begins with "!".
func wantFailure(t *testing.T, err error, kind fail.Kind, words ...string) {
	t.Helper()
	if e, _ := errors.AsType[*fail.Error](err); e == nil || e.Kind != kind {
		t.Errorf("error = %#v, want kind %s", err, kind)
		return
	}
	for _, word := range words {
		if word, absent := strings.CutPrefix(word, "!"); strings.Contains(err.Error(), word) == absent {
			t.Errorf("error %q: has %q = %t", err, word, absent)
		}
	}
}

func TestProxyError(t *testing.T) {
	for _, tt := range []struct{ field, value, name, code string }{
		{"X-Squid-Error", "ERR_DNS_FAIL 0", "Squid", "ERR_DNS_FAIL"},
		{"X-Squid-Error", "403 Access Denied", "Squid", "403 Access Denied"},
		{"Proxy-Status", "gate; error=http_request_denied", "gate", "http_request_denied"},
		{"Proxy-Status", `cdn; next-hop=a, "Gate 2";error=dns_error, edge`, "Gate 2", "dns_error"},
		{"Proxy-Status", `cdn; details="last error=none"`, "", ""},
		{"Proxy-Status", "cdn; last-error=dns_error", "", ""},
		{"Proxy-Status", "cdn; received-status=200", "", ""},
		{"Server", "squid", "", ""},
	} {
		if name, code := ProxyError(http.Header{tt.field: {tt.value}}); name != tt.name || code != tt.code {
			t.Errorf("%s: %s gives %q, %q, want %q, %q", tt.field, tt.value, name, code, tt.name, tt.code)
		}
	}
}

func TestSquidsNoticeIsBlocked(t *testing.T) {
	const notice = "http://filter.test/notice"
	squid := testnet.StartSquid(t, testnet.SquidOptions{
		Deny:     []string{"denied.test"},
		DenyInfo: map[string]string{"games.test": "302:" + notice, "chat.test": "200:ERR_ACCESS_DENIED"},
	})
	c := routerFor(t, squid.Hop, Config{}).Client(Access{})
	req, _ := http.NewRequestWithContext(t.Context(), "GET", "http://games.test/", nil)
	req.Header.Set("Accept", "text/html")
	resp, event, err := c.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	wantFailure(t, event.Failure, fail.Blocked, squid.Hop, "games.test", notice, "administrator")
	if u, last := c.Follow(req.URL); u.Host != "games.test" || last.Failure != event.Failure {
		t.Errorf("Follow = %v, %+v, want it to stop at the proxy's redirect", u, last)
	}
	_, _, err = send(t, c, "GET", "https://games.test/", nil)
	wantFailure(t, err, fail.Blocked, squid.Hop, notice)
	_, event, _ = send(t, c, "GET", "http://chat.test/", nil)
	wantFailure(t, event.Failure, fail.Blocked, "status 200")
	_, _, err = send(t, c, "GET", "https://chat.test/", nil)
	wantFailure(t, err, fail.Blocked, "status 200")
	_, event, _ = send(t, c, "GET", "http://denied.test/", nil)
	wantFailure(t, event.Failure, fail.ProxyRefused, "403")
}

func TestBodyThatBreaksOffIsIncomplete(t *testing.T) {
	var trace Trace
	err := trace.Interrupted(Event{Hop: "DIRECT"}, "a.test", io.ErrUnexpectedEOF)
	if wantFailure(t, err, fail.Incomplete, "a.test via DIRECT"); !errors.Is(err, ErrBroken) {
		t.Errorf("%v does not wrap ErrBroken, so it would not be retried", err)
	}
	wantFailure(t, trace.Interrupted(Event{}, "a.test", context.DeadlineExceeded), fail.Timeout)
	wantFailure(t, trace.Interrupted(Event{}, "a.test", fail.New(fail.TooLarge, "big")), fail.TooLarge)
}
