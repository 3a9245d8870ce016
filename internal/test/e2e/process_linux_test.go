package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

// eachChildEngine runs f with a server whose engine is at work on a call, as the process child.
func eachChildEngine(t *testing.T, f func(t *testing.T, c *testnet.Client, child int, cancel func())) {
	for engine, program := range map[string]string{"curl": "curl", "servo": "servo-fetch"} {
		t.Run(engine, func(t *testing.T) {
			testnet.Program(t, program)
			w := newWeb(t)
			u := w.user(t, testnet.Routes{"*": testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Hop})
			u.Setenv("PACFETCH_PROXY_AUTH", "user:s3cret")
			u.Setenv("SOME_API_TOKEN", "s3cret")
			u.Setenv("NO_PROXY", "stale.test")
			for _, name := range proxyVariables {
				u.Setenv(name, "http://stale.test:1")
			}
			c := u.MCP()
			cancel := trip{w, engine, w.secure}.hang(t, c)
			defer cancel()
			children := c.Server.Children()
			if len(children) != 1 {
				t.Fatalf("the server has the children %v, want one", children)
			}
			f(t, c, children[0], cancel)
		})
	}
}

func TestEngineEnvironment(t *testing.T) {
	t.Parallel()
	eachChildEngine(t, func(t *testing.T, c *testnet.Client, child int, cancel func()) {
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", child))
		argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child))
		wantNone(t, string(environ)+string(argv), "s3cret", "stale.test")

		_, value, _ := strings.Cut(string(environ), "HTTPS_PROXY=")
		value, _, _ = strings.Cut(value, "\x00")
		relay, err := url.Parse(value)
		if err != nil || relay.Hostname() != "127.0.0.1" || relay.User == nil {
			t.Fatalf("HTTPS_PROXY = %q, want a loopback relay with a credential", value)
		}
		password, _ := relay.User.Password()
		wantNone(t, string(argv), password)
		if status, _ := viaProxy(t, "http://"+relay.Host, "GET", "http://a.test/"); status != http.StatusProxyAuthRequired {
			t.Errorf("the relay answered %d without its credential, want 407", status)
		}

		cancel()
		testnet.Eventually(t, "the engine to end with its call", func() bool { return len(c.Server.Children()) == 0 })
		testnet.Eventually(t, "the relay to close", func() bool {
			conn, err := net.Dial("tcp", relay.Host)
			if err == nil {
				conn.Close()
			}
			return err != nil
		})
	})
}

func TestEnginesDieWithTheServer(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			eachChildEngine(t, func(t *testing.T, c *testnet.Client, child int, _ func()) {
				c.Server.Signal(signal)
				c.Server.Wait()
				testnet.Eventually(t, "the engine to end", func() bool { return !testnet.Running(child) })
			})
		})
	}
}

func TestChildrenAreBounded(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "curl")
	const calls = 64
	w, release := newWeb(t), make(chan struct{})
	w.HandleFunc("/held", func(rw http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			writeArticle(rw, http.StatusOK, "")
		case <-r.Context().Done():
		}
	})
	c := w.user(t, testnet.Routes{"*": openProxy(t).Hop}).MCP("--engine", "curl", "--timeout", "2m")
	var wg sync.WaitGroup
	for i := range calls {
		wg.Go(func() {
			if got, err := c.Try(t.Context(), "fetch", testnet.Args{"url": w.plain.URL(fmt.Sprintf("h%d.test", i), "/held")}); err != nil || got.IsError {
				t.Errorf("call %d: %v, %v", i, got, err)
			}
		})
	}
	testnet.Eventually(t, "requests to stop arriving", func() bool {
		seen := len(w.plain.Visits("/held"))
		time.Sleep(time.Second)
		return seen > 0 && seen == len(w.plain.Visits("/held"))
	})
	if n := len(c.Server.Children()); n == 0 || n > calls/2 {
		t.Errorf("%d calls at once ran %d children", calls, n)
	}
	close(release)
	wg.Wait()
}

func TestNothingIsLostOrLeakedUnderFire(t *testing.T) {
	t.Parallel()
	const fetches, atOnce = 2000, 50
	testnet.Program(t, "curl")
	var hosts []string
	for i := range atOnce {
		hosts = append(hosts, fmt.Sprintf("h%d.test", i))
	}
	w := newWeb(t)
	w.HandleFunc("/n/{n}", func(rw http.ResponseWriter, r *http.Request) {
		writeArticle(rw, http.StatusOK, "<p>Page "+r.PathValue("n")+".</p>")
	})
	first, second := w.squid(t, testnet.SquidOptions{Hosts: hosts}), w.squid(t, testnet.SquidOptions{Hosts: hosts})
	third := testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: hosts})
	u := w.user(t, testnet.Routes{"*": first.Hop + "; " + second.Hop})
	replacement := u.WriteFile("next.pac", allBy(third.Hop))

	// A server that has made one call is the measure of what may remain.
	idle, c := u.MCP(), u.MCP("--timeout", "2m")
	idle.Call("fetch", testnet.Args{"url": w.secure.URL("squid.test", "/")})

	var (
		next atomic.Int32
		wg   sync.WaitGroup
	)
	carried := map[string]*atomic.Int32{first.Hop: {}, second.Hop: {}, third.Hop: {}}
	for _, host := range hosts {
		wg.Go(func() {
			for n := next.Add(1); n <= fetches; n = next.Add(1) {
				switch n {
				case fetches / 4:
					first.Kill()
				case fetches / 2:
					if err := os.Rename(replacement, u.Home+"/proxy.pac"); err != nil {
						t.Error(err)
					}
				}
				args := testnet.Args{"url": []*testnet.Site{w.plain, w.secure}[n%2].URL(host, fmt.Sprint("/n/", n))}
				if n%25 == 0 {
					args["engine"] = "curl"
				}
				got, err := c.Try(t.Context(), "fetch", args)
				if err != nil || got.IsError || !strings.Contains(got.Text, fmt.Sprintf("Page %d.", n)) {
					t.Errorf("fetch %v: %.300v, %v", args, got, err)
				}
				for hop, count := range carried {
					if strings.Contains(got.Text, hop) {
						count.Add(1)
					}
				}
			}
		})
	}
	wg.Wait()
	for hop, count := range carried {
		t.Logf("%s carried %d", hop, count.Load())
		if count.Load() == 0 {
			t.Errorf("%s carried nothing", hop)
		}
	}

	// With the proxies gone, pooled connections close, and only leaked ones stay.
	second.Kill()
	third.Kill()
	testnet.Eventually(t, "the sockets to close", func() bool { return c.Server.Sockets() <= idle.Server.Sockets() })
	if children := c.Server.Children(); len(children) > 0 {
		t.Errorf("children remain: %v", children)
	}
	time.Sleep(time.Second) // goroutines end a moment after their sockets
	// A timer probes each dead proxy every few seconds, and may be doing so just now.
	got := slices.DeleteFunc(c.Server.Goroutines(), func(stack string) bool { return strings.Contains(stack, ").recheck.") })
	if want := idle.Server.Goroutines(); len(want) == 0 || len(got) > len(want) {
		for i, stack := range got { // its last frame and its creator
			lines := strings.Split(stack, "\n")
			got[i] = strings.Join(lines[max(len(lines)-8, 0):], "\n")
		}
		t.Errorf("%d goroutines remain, want at most %d:\n%.20000s", len(got), len(want), strings.Join(got, "\n\n"))
	}
}

func TestKilledEngineIsNoTimeout(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"curl", "servo"} {
		flags := engineFlags(t, engine)
		w, u := reader(t)
		p := u.Start(append([]string{"fetch", w.plain.URL("a.test", "/hang")}, flags...)...)
		testnet.Eventually(t, engine+" to ask", func() bool { return len(w.plain.Visits("/hang")) > 0 })
		if err := syscall.Kill(p.Children()[0], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		p.Wait()
		wantWords(t, p.Stderr.String(), "pacfetch: engine: ", "signal")
	}
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	url := w.plain.URL("a.test", "/")
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	for _, args := range [][]string{{"extract", url, "-s", "h=h1"}, {"fetch", url}, {"site", url}, {"robots", url}, {"route", url}, {"config"}} {
		cmd := u.Command(args...)
		cmd.Stdout = full
		if code := testnet.Start(t, cmd).Wait(); code != 1 {
			t.Errorf("%s exited with %d, want 1", args[0], code)
		}
	}
}
