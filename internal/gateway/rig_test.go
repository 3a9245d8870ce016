package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/test/testnet"
)

type args = testnet.Args

// A rig is the pacfetch binary serving on a network where only a proxy resolves names.
type rig struct {
	*testnet.User
	t        testing.TB
	proxy    *testnet.Proxy
	addr     string
	stateDir string
	http     *http.Client // for reaching the gateway

	server   *testnet.Process
	endpoint string
}

func newRig(t testing.TB) *rig {
	r := &rig{User: testnet.NewUser(t), t: t, proxy: testnet.NewProxy(t, testnet.ProxyOptions{})}
	r.addr, r.stateDir = fmt.Sprint("127.0.0.1:", testnet.FreePort(t)), filepath.Join(r.Home, "state")
	r.http = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
	t.Cleanup(r.http.CloseIdleConnections)
	r.UsePAC(testnet.Routes{"*": r.proxy.Hop}.PAC())
	r.Setenv("PACFETCH_STATE_DIR", r.stateDir)
	r.Setenv("PACFETCH_LISTEN", r.addr)
	return r
}

func (r *rig) configure(toml string) { r.Setenv("PACFETCH_CONFIG", r.WriteFile("config.toml", toml)) }

func (r *rig) serve(flags ...string) {
	r.t.Helper()
	server := r.Start(append([]string{"serve"}, flags...)...)
	r.t.Cleanup(func() {
		if !server.Exited() && runtime.GOOS != "windows" {
			server.Signal(os.Interrupt) // so that it stops its browsers
			server.Wait()
		}
	})
	testnet.Eventually(r.t, "the endpoint's URL", func() bool { return server.Exited() || strings.HasSuffix(server.Stdout.String(), "\n") })
	if server.Exited() {
		r.t.Fatalf("serve ended: %s", server.Stderr.String())
	}
	r.server, r.endpoint = server, strings.TrimSpace(server.Stdout.String())
}

func (r *rig) waitLog(text string) {
	r.t.Helper()
	testnet.Eventually(r.t, "the log to say "+text, func() bool { return strings.Contains(r.server.Stderr.String(), text) })
}

// token runs a token command, and returns what it prints.
func (r *rig) token(args ...string) string {
	r.t.Helper()
	out := r.Run(append([]string{"token"}, args...)...)
	if out.Code != 0 {
		r.t.Fatal(out)
	}
	return strings.TrimSpace(out.Stdout)
}

// An agent is the Go SDK's client, with one user's token.
type agent struct {
	t       testing.TB
	session *mcp.ClientSession
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

// join adds a user and connects as them.
func (r *rig) join(name string) agent { return r.connect(r.token("add", name), "") }

func (r *rig) connect(token, version string) agent {
	r.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: r.endpoint, HTTPClient: &http.Client{Transport: bearer{token, r.http.Transport}}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(r.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check(r.t, err)
	r.t.Cleanup(func() { session.Close() })
	return agent{r.t, session}
}

// try returns a result's text, or the protocol's error as text.
func (a agent) try(ctx context.Context, tool string, arguments args) string {
	reply, err := (&testnet.Client{ClientSession: a.session}).Try(ctx, tool, arguments)
	if err != nil {
		return "protocol error: " + err.Error()
	}
	return reply.String()
}

// call fails the test unless the result holds each of want.
func (a agent) call(tool string, arguments args, want ...string) string {
	a.t.Helper()
	got := a.try(a.t.Context(), tool, arguments)
	contains(a.t, fmt.Sprint(tool, " ", arguments), got, want...)
	return got
}

func (a agent) fetch(url string, want ...string) string {
	a.t.Helper()
	return a.call("fetch", args{"url": url}, want...)
}

// start makes a call in the background.
func (a agent) start(ctx context.Context, url string) <-chan string {
	result := make(chan string, 1)
	go func() { result <- a.try(ctx, "fetch", args{"url": url, "timeout": 600}) }()
	return result
}

// send makes a request to the gateway. header alternates names and values.
func (r *rig) send(method, path, body string, header ...string) (*http.Response, string) {
	r.t.Helper()
	req, err := http.NewRequest(method, strings.TrimSuffix(r.endpoint, "/mcp")+path, strings.NewReader(body))
	check(r.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	return do(r.t, r.http, req)
}

func do(t testing.TB, client *http.Client, req *http.Request) (*http.Response, string) {
	t.Helper()
	resp, err := client.Do(req)
	check(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp, string(text)
}

// A stall is a site that answers only once it is released.
type stall struct {
	*testnet.Site
	url     string
	release chan struct{}
}

func newStall(t testing.TB) stall {
	s := stall{release: make(chan struct{})}
	s.Site = testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-s.release:
			fmt.Fprint(w, "released")
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}))
	s.url = s.URL("slow.test", "/")
	return s
}

func (s stall) waitVisits(t testing.TB, n int) {
	t.Helper()
	testnet.Eventually(t, "the calls to reach the site", func() bool { return len(s.Visits("/")) >= n })
}

// assertNotKept fails the test if the log or a file in the state folder holds one of secrets.
func (r *rig) assertNotKept(secrets ...string) {
	r.t.Helper()
	lacks(r.t, "the log", r.server.Stderr.String(), secrets...)
	check(r.t, filepath.WalkDir(r.stateDir, func(path string, d os.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		lacks(r.t, path, string(data), secrets...)
		return err
	}))
}

func contains(t testing.TB, what, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(got, w) {
			t.Fatalf("%s: want %q in:\n%.3000s", what, w, got)
		}
	}
}

func lacks(t testing.TB, what, got string, unwanted ...string) {
	t.Helper()
	for _, u := range unwanted {
		if strings.Contains(got, u) {
			t.Errorf("%s holds %q:\n%.1000q", what, u, got)
		}
	}
}

func match(t testing.TB, pattern, text string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return found[len(found)-1]
}

func linkIn(t testing.TB, text string) string { return match(t, `https?://\S+/connect/\w+`, text) }
func idIn(t testing.TB, text string) string   { return match(t, `conn_\w+`, text) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
