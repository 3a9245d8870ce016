package gateway_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"pacfetch/internal/test/testnet"
)

const (
	ping       = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
)

func TestEveryProtocolVersionFetchesAndCancels(t *testing.T) {
	r := newRig(t)
	r.serve()
	site, slow := testnet.NewSite(t, testnet.HTML(testnet.Article("Minutes", ""))), newStall(t)
	for i, version := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} {
		token := r.token("add", "v"+version)
		a := r.connect(token, version)
		if got := a.session.InitializeResult().ProtocolVersion; got != version {
			t.Errorf("asked for version %s, got %s", version, got)
		}
		a.call("fetch", args{"url": site.URL("wiki.test", "/hush?key=hush"), "headers": args{"X-Key": "hush"}}, "Minutes", r.proxy.Hop)
		r.waitLog(fmt.Sprintf("msg=call user=v%s tool=fetch host=wiki.test:%d outcome=ok", version, site.Port))

		ctx, cancel := context.WithCancel(t.Context())
		a.start(ctx, slow.url)
		slow.waitVisits(t, i+1)
		cancel()
		r.waitLog(fmt.Sprintf("user=v%s tool=fetch host=slow.test:%d outcome=cancelled", version, slow.Port))
		r.assertNotKept(token, "hush")
	}
	if n := strings.Count(r.server.Stderr.String(), "msg=call"); n != 10 {
		t.Errorf("10 calls left %d log lines", n)
	}
}

func TestTypeScriptClient(t *testing.T) {
	node, sdk := testnet.Program(t, "node"), testnet.NodeModule(t, "@modelcontextprotocol/sdk")
	r := newRig(t)
	r.serve()
	site, slow := testnet.NewSite(t, testnet.HTML(testnet.Article("会议纪要", ""))), newStall(t)
	r.Setenv("TOKEN", r.token("add", "alice"))
	cmd := r.Other(node, script(t, "client.mjs"), sdk, r.endpoint, site.URL("wiki.test", "/"), slow.url)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	client := testnet.Start(t, cmd)
	slow.waitVisits(t, 1)
	fmt.Fprintln(stdin, "cancel")
	r.waitLog("outcome=cancelled")
	stdin.Close()
	if code := client.Wait(); code != 0 {
		t.Errorf("the client's exit code is %d", code)
	}
	contains(t, "the client", client.Stdout.String(), "refused: 401", " fetch ", "status: 200", "会议纪要", "cancelled")
	lacks(t, "the client's output", client.Stdout.String(), "error:")
}

func script(t testing.TB, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	check(t, err)
	return path
}

func TestRequestsAreGuarded(t *testing.T) {
	r := newRig(t)
	r.serve()
	token := r.token("add", "alice")
	auth := []string{"Authorization", "Bearer " + token}
	resp, _ := r.send("POST", "/mcp", initialize, "Authorization", "Bearer "+r.token("add", "bob"))
	bobsSession := resp.Header.Get("Mcp-Session-Id")
	for _, tt := range []struct {
		method, path, body string
		header             []string
		want               int
	}{
		{"GET", "/healthz", "", nil, 200},
		{"GET", "/healthz", "", []string{"Host", "probe.test"}, 200},
		{"POST", "/mcp", ping, auth, 200},
		{"POST", "/mcp/", ping, []string{"Authorization", "bearer  " + token}, 200},
		{"POST", "/mcp", ping, nil, 401},
		{"GET", "/mcp", "", nil, 401},
		{"DELETE", "/mcp", "", nil, 401},
		{"POST", "/mcp?access_token=" + token, ping, nil, 401},
		{"POST", "/mcp", ping, []string{"Authorization", "Bearer"}, 401},
		{"POST", "/mcp", ping, []string{"Authorization", "Bearer " + token[:len(token)-1]}, 401},
		{"POST", "/mcp", ping, append(auth, "Origin", "http://"+r.addr), 200},
		{"POST", "/mcp", ping, append(auth, "Origin", "https://other.test"), 403},
		{"POST", "/mcp", ping, append(auth, "Origin", "http://127.0.0.1:1"), 403},
		{"POST", "/mcp", ping, append(auth, "Origin", "null"), 403},
		{"GET", "/mcp", "", append(auth, "Origin", "https://other.test"), 403},
		{"POST", "/mcp", ping, append(auth, "Host", "rebound.test"), 403},
		{"POST", "/mcp", ping, append(auth, "Mcp-Session-Id", bobsSession), 404},
		{"POST", "/mcp", "{", auth, 400},
		{"POST", "/mcp", strings.Repeat(" ", 1<<20+1), auth, 413},
		{"POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"none"}}`, auth, 200},
		{"POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fetch","arguments":[1]}}`, auth, 200},
		{"POST", "/mcp", ping, auth, 200},
	} {
		resp, body := r.send(tt.method, tt.path, tt.body, tt.header...)
		if resp.StatusCode != tt.want || tt.want == 401 && resp.Header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s %s %.80q %q = %d %s, want %d", tt.method, tt.path, tt.body, tt.header, resp.StatusCode, body, tt.want)
		}
	}
	r.assertNotKept(token[:len(token)-1])
}

func TestRevoking(t *testing.T) {
	r := newRig(t)
	r.serve()
	slow := newStall(t)
	token, bob := r.token("add", "alice"), r.join("bob")
	status := func(token string) int {
		resp, _ := r.send("POST", "/mcp", ping, "Authorization", "Bearer "+token)
		return resp.StatusCode
	}
	running, bobs := r.connect(token, "").start(t.Context(), slow.url), bob.start(t.Context(), slow.url)
	slow.waitVisits(t, 2)
	r.token("revoke", "alice")
	if got := status(token); got != 401 {
		t.Errorf("a revoked token got %d", got)
	}
	contains(t, "the running call", <-running, "unavailable: your token was revoked")
	close(slow.release)
	contains(t, "the other user's call", <-bobs, "released")
	if list := r.token("list"); !strings.HasPrefix(list, "bob ") || strings.Contains(list, "alice") {
		t.Errorf("token list = %q", list)
	}
	renewed := r.token("add", "alice")
	if old, now := status(token), status(renewed); old != 401 || now != 200 {
		t.Errorf("the old token got %d, and the new one %d", old, now)
	}

	path := filepath.Join(r.stateDir, "tokens.json")
	good, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, good[:len(good)/2], 0o600))
	if resp, _ := r.send("GET", "/healthz", ""); status(renewed) != 503 || resp.StatusCode != http.StatusServiceUnavailable {
		t.Error("a damaged token file did not stop the gateway from serving")
	}
	check(t, os.WriteFile(path, good, 0o600))
	if got := status(renewed); got != 200 {
		t.Errorf("with the file restored, the token got %d", got)
	}
}

func TestUsersShareNoPagesOrCookies(t *testing.T) {
	r := newRig(t)
	r.serve()
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		w.Header().Set("Set-Cookie", "visitor=1")
		fmt.Fprint(w, strings.Repeat("words ", 100))
	}))
	alice, bob, url := r.join("alice"), r.join("bob"), site.URL("wiki.test", "/")
	alice.fetch(url, "words")
	alice.fetch(url, "(cached)")
	lacks(t, "another user's result", bob.call("fetch", args{"url": url, "startIndex": 6}, "words"), "(cached)")
	if visits := site.Visits("/"); len(visits) != 2 || visits[1].Header.Get("Cookie") != "" {
		t.Errorf("the site saw %v", visits)
	}
}

func TestLimitsAreEachUsersOwn(t *testing.T) {
	r := newRig(t)
	r.serve("--user-calls", "2", "--user-rate", "0.001")
	alice, bob := r.join("alice"), r.join("bob")
	alice.fetch("", "invalid")
	alice.fetch("", "(isError) error: rate_limited:", "--user-rate", "try again in 16m")
	bob.fetch("", "invalid")

	r = newRig(t)
	r.serve("--user-calls", "2")
	alice, bob = r.join("alice"), r.join("bob")
	slow := newStall(t)
	first, second := alice.start(t.Context(), slow.url), alice.start(t.Context(), slow.url)
	slow.waitVisits(t, 2)
	alice.fetch(slow.url, "(isError) error: rate_limited: you have 2 calls running")
	bob.fetch("", "invalid")
	close(slow.release)
	contains(t, "the calls within the limit", <-first+<-second, "released")
	alice.fetch(slow.url, "released")
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs SIGTERM")
	}
	for grace, want := range map[string]string{"60": "released", "0.2": "unavailable: the gateway is shutting down"} {
		r := newRig(t)
		r.serve("--timeout", grace)
		slow := newStall(t)
		running := r.join("alice").start(t.Context(), slow.url)
		slow.waitVisits(t, 1)
		r.server.Signal(syscall.SIGTERM)
		testnet.Eventually(t, "the port to close", func() bool {
			conn, err := net.Dial("tcp", r.addr)
			if err == nil {
				conn.Close()
			}
			return err != nil
		})
		if want == "released" {
			close(slow.release)
		}
		contains(t, "the running call", <-running, want)
		if code := r.server.Wait(); code != 0 {
			t.Errorf("serve's exit code is %d", code)
		}
	}
}

func TestTLSAndRenewal(t *testing.T) {
	r := newRig(t)
	install := func(ca *testnet.CA) {
		cert, key := ca.PEM(t, "gateway.test")
		r.WriteFile("cert.pem", "\ufeff"+strings.ReplaceAll(cert, "\n", "\r\n"))
		r.WriteFile("key.pem", key)
		r.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: ca.Pool, ServerName: "gateway.test"}, ForceAttemptHTTP2: true}
	}
	install(testnet.NewCA(t))
	r.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	r.join("alice").fetch(testnet.NewSite(t, testnet.Content("text/plain", "over TLS")).URL("wiki.test", "/"), "over TLS")
	r.http.CloseIdleConnections()
	install(testnet.NewCA(t))
	testnet.Eventually(t, "the renewed certificate", func() bool {
		resp, err := r.http.Get("https://" + r.addr + "/healthz")
		return err == nil && resp.Body.Close() == nil
	})
}

func TestBadSettingsAreExplained(t *testing.T) {
	r := newRig(t)
	r.serve()
	r.token("add", "alice")
	free := []string{"serve", "--listen", "127.0.0.1:0"}
	for want, command := range map[string][]string{
		"give a free port":          {"serve"},
		"another pacfetch serve":    free,
		"write it as 127.0.0.1":     {"serve", "--listen", "http://127.0.0.1:80"},
		"set both":                  append(free, "--tls-cert", "cert.pem"),
		"give a PEM":                append(free, "--tls-cert", "proxy.pac", "--tls-key", "proxy.pac"),
		"not a plain http or https": append(free, "--public-url", "https://gateway.test/{x}"),
		"there is no group":         append(free, "--tools", "none"),
		"already has a token":       {"token", "add", "Alice"},
		"is not a user name":        {"token", "add", "../alice"},
		"there is no user carol":    {"token", "revoke", "carol"},
		"takes one user name":       {"token", "add"},
		"unknown command":           {"token", "remove", "alice"},
	} {
		if out := r.Run(command...); out.Code != 2 || out.Stdout != "" || !strings.Contains(out.Stderr, want) {
			t.Errorf("want exit 2 and %q, got %v", want, out)
		}
	}
}

func toolCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

func TestBatchWithLooseArguments(t *testing.T) {
	r := newRig(t)
	r.serve()
	site, auth := testnet.NewSite(t, testnet.HTML(testnet.Article("Minutes", ""))), "Bearer "+r.token("add", "li")
	batch := "[" + ping + "," + toolCall(2, "fetch_many", fmt.Sprintf(`{"URLs":%q,"max_length":"900"}`, site.URL("wiki.test", "/"))) +
		"," + toolCall(3, "fetch", `{"uri":"x"}`) + "]"
	_, got := r.send("POST", "/mcp", batch, "Authorization", auth, "Mcp-Protocol-Version", "2025-03-26")
	contains(t, "the batch's replies", got, `"id":1,"result"`, "Minutes", "error: invalid: ", "the nearest is url")
	r.waitLog(fmt.Sprintf("tool=fetch_many host=wiki.test:%d outcome=ok", site.Port))
	r.waitLog("outcome=invalid")

	if resp, got := r.send("POST", "/mcp", batch, "Authorization", auth, "Mcp-Protocol-Version", "2025-06-18"); resp.StatusCode != http.StatusBadRequest {
		t.Errorf("a version without batches got %s: %s", resp.Status, got)
	}
	_, got = r.send("POST", "/mcp", "["+strings.Repeat(ping+",", 100)+ping+"]", "Authorization", auth)
	contains(t, "the answer to a long batch", got, "limit of 100 messages")
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	r := newRig(t)
	r.serve()
	// Each reply is over half of what a user may hold, and more than the sockets take up.
	large := strings.Repeat("All work and no play.\n", 17<<20/22)
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, large) }))
	url, token := site.URL("big.test", "/"), r.token("add", "li")
	whole := toolCall(1, "fetch", fmt.Sprintf(`{"url":%q,"format":"raw","maxLength":%d}`, url, len(large)))
	deaf, err := net.Dial("tcp", r.addr)
	check(t, err)
	defer deaf.Close()
	fmt.Fprintf(deaf, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", r.addr, token, len(whole), whole)
	r.waitLog("outcome=ok")

	_, got := r.send("POST", "/mcp", whole, "Authorization", "Bearer "+token)
	contains(t, "a second large reply", got, "error: rate_limited: ", "unread")
	li := r.connect(token, "")
	li.call("fetch", args{"url": url, "format": "raw"}, "All work")
	deaf.Close()
	_, got = r.send("POST", "/mcp", whole, "Authorization", "Bearer "+token)
	contains(t, "a large reply after the hang-up", got, "All work")
}
