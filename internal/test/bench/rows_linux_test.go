package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/test/testnet"
)

func article(b *testing.B) figures {
	s, u := newSite(b, sized(page(100<<10))), throughTinyproxy(b)
	// The peer's daemon starts a Chromium, which reading does not use. That is given nowhere to connect to.
	u.Setenv("AGENT_BROWSER_ARGS", "--no-proxy-server,--host-resolver-rules=MAP * ~NOTFOUND")
	u.Setenv("AGENT_BROWSER_EXECUTABLE_PATH", testnet.Program(b, "chromium"))
	u.Setenv("AGENT_BROWSER_SOCKET_DIR", b.TempDir())
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	peer := filepath.Join(testnet.NodeModule(b, "agent-browser"), "bin", "agent-browser-linux-"+arch)
	defer func() { output(b, u.Other(peer, "close")) }()
	ours := connect(b, u.Command("mcp"))
	read := timed(func() { wantPages(b, output(b, u.Other(peer, "read", s.next())), 1) })
	read()
	time.Sleep(3 * time.Second) // for that Chromium to come to rest
	return race(3, 101, timed(func() { ours.fetch(s.next(), testnet.Args{}) }), read)
}

func largePAC(b *testing.B) figures {
	s, u := newSite(b, smallPage()), testnet.NewUser(b)
	squid := testnet.StartSquid(b, testnet.SquidOptions{Hosts: []string{siteName}})
	script := u.UsePAC(testnet.Routes{"*": squid.Hop}.LargePAC(7000, "PROXY "+testnet.DeadAddr(b)))
	pactester, curl := testnet.Program(b, "pactester"), testnet.Program(b, "curl")
	ours := connect(b, u.Command("mcp"))
	return race(3, 51,
		timed(func() { ours.fetch(s.next(), testnet.Args{"format": "raw"}) }),
		timed(func() {
			url := s.next()
			proxy := strings.Fields(output(b, u.Other(pactester, "-p", script, "-u", url)))[1]
			wantPages(b, output(b, u.Other(curl, "-q", "-sS", "--proxy", proxy, url)), 1)
		}))
}

// scriptedSite serves a small page that only its script can put together.
func scriptedSite(b *testing.B) *site {
	markup, err := json.Marshal(page(4 << 10))
	check(b, err)
	return newSite(b, sized(`<div id=root></div><script>root.innerHTML = `+strings.Replace(string(markup), lastWords, lastWords[:4]+`" + "`+lastWords[4:], 1)+`</script>`))
}

// afterPause times f a second after whatever came before it, as an agent's calls come.
func afterPause(f func()) func() time.Duration {
	return func() time.Duration {
		time.Sleep(time.Second)
		return timed(f)()
	}
}

const playwrightPeer = "Playwright MCP's navigate and snapshot"

// againstPlaywright races ours against Playwright MCP, which has the same Chromium, proxy and page, and keeps its tab.
func againstPlaywright(b *testing.B, ours func(s *session, url string)) figures {
	s, u := scriptedSite(b), throughTinyproxy(b)
	proxy := child.Getenv(u.Env, "HTTP_PROXY")
	peer := connect(b, u.Other(testnet.Program(b, "node"), filepath.Join(testnet.NodeModule(b, "playwright-core"), "cli.js"), "mcp",
		"--headless", "--isolated", "--no-sandbox", "--executable-path", testnet.Program(b, "chromium"), "--proxy-server", proxy))
	defer peer.tool("browser_close", testnet.Args{})
	server := connect(b, u.Command("mcp"))
	return race(2, 21, afterPause(func() { ours(server, s.next()) }), afterPause(func() { peer.browse(s.next()) }))
}

func chromiumFetch(b *testing.B) figures {
	return againstPlaywright(b, func(s *session, url string) { s.fetch(url, testnet.Args{"engine": "chromium"}) })
}

func chromiumSession(b *testing.B) figures { return againstPlaywright(b, (*session).browse) }

func servoEngine(b *testing.B) figures {
	s := scriptedSite(b)
	u, servo := throughTinyproxy(b), testnet.Program(b, "servo-fetch")
	ours := connect(b, u.Command("mcp"))
	return race(1, 11,
		afterPause(func() { ours.fetch(s.next(), testnet.Args{"engine": "servo"}) }),
		afterPause(func() { wantPages(b, output(b, u.Other(servo, "--format", "html", s.next())), 1) }))
}

const samplePDF = "report.pdf"

// firstPDF times the command, since a server keeps the reader loaded between two PDFs.
func firstPDF(b *testing.B) figures {
	s, u := newSite(b, document(b, samplePDF)), throughTinyproxy(b)
	output(b, u.Command("install", "pi"))
	read := timed(func() { output(b, u.Command("fetch", s.next())) })
	return figures{median([]time.Duration{read()}), median([]time.Duration{read()}), "ms"}
}

// withLargePAC returns a user whose PAC has 7,000 rules before the one that names tinyproxy.
func withLargePAC(b *testing.B) *testnet.User {
	u, proxy := testnet.NewUser(b), testnet.StartTinyproxy(b, testnet.DaemonOptions{Hosts: []string{siteName}})
	u.UsePAC(testnet.Routes{"*": proxy.Hop}.LargePAC(7000, "PROXY "+testnet.DeadAddr(b)))
	return u
}

func rawBatch(b *testing.B) figures {
	const urls = 1500
	s, u, curl := newSite(b, smallPage()), testnet.NewUser(b), testnet.Program(b, "curl")
	squid := testnet.StartSquid(b, testnet.SquidOptions{Hosts: []string{siteName}})
	u.UsePAC(testnet.Routes{"*": squid.Hop}.PAC())
	// run times cmd, which reads "list" and writes every page to stdout.
	run := func(lineFormat string, cmd *exec.Cmd) time.Duration {
		var list strings.Builder
		for range urls {
			fmt.Fprintf(&list, lineFormat, s.next())
		}
		u.WriteFile("list", list.String())
		out, err := os.Create(filepath.Join(u.Home, "out"))
		check(b, err)
		defer out.Close()
		cmd.Stdout = out
		took := timed(func() { check(b, cmd.Run()) })()
		pages, err := os.ReadFile(out.Name())
		check(b, err)
		wantPages(b, string(pages), urls)
		return took
	}
	return race(1, 15,
		func() time.Duration {
			return run("%s\n", u.Command("batch", "list", "--format", "raw", "--concurrency", "8"))
		},
		func() time.Duration {
			return run("url = %q\n", u.Other(curl, "-q", "--no-progress-meter", "--parallel", "--parallel-max", "8", "--proxy", squid.Addr, "--config", "list"))
		})
}

func startUp(b *testing.B) figures {
	u := withLargePAC(b)
	start := func(program string) func() time.Duration {
		return func() time.Duration {
			began := time.Now()
			defer connect(b, u.Other(program, "mcp")).Kill()
			return time.Since(began)
		}
	}
	return race(2, 101, start(testnet.Binary(b)), start(testnet.Program(b, "servo-fetch")))
}

func tunnel(b *testing.B) figures {
	const size = 1 << 30
	source := testnet.Listen(b)
	go func() {
		block := make([]byte, 1<<20)
		for conn, err := source.Accept(); err == nil; conn, err = source.Accept() {
			for range size / len(block) {
				_, _ = conn.Write(block) // the reader counts
			}
			conn.Close()
		}
	}()
	u, relay := testnet.NewUser(b), fmt.Sprint("127.0.0.1:", testnet.FreePort(b))
	u.UsePAC(testnet.Routes{}.PAC())
	u.Start("proxy", "--listen", relay).WaitListening(relay)
	through := func(proxy string) func() time.Duration {
		return timed(func() {
			if n := download(b, proxy, source.Addr().String()); n != size {
				b.Fatalf("%d bytes came through %s, want %d", n, proxy, size)
			}
		})
	}
	return race(0, 7, through(relay), through(testnet.StartTinyproxy(b, testnet.DaemonOptions{}).Addr))
}

// download returns how many bytes target sends through a tunnel.
func download(b *testing.B, proxy, target string) (total int) {
	conn, err := net.Dial("tcp", proxy)
	check(b, err)
	defer conn.Close()
	check(b, conn.SetDeadline(time.Now().Add(2*testnet.Patience)))
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
	in := bufio.NewReader(conn)
	_, err = http.ReadResponse(in, &http.Request{Method: http.MethodConnect})
	for buf := make([]byte, 256<<10); err == nil; {
		var n int
		n, err = in.Read(buf)
		total += n
	}
	return total
}

func idleMemory(b *testing.B) figures {
	s := newSite(b, sized(page(100<<10)))
	server := connect(b, withLargePAC(b).Command("mcp"))
	server.fetch(s.next(), testnet.Args{})
	time.Sleep(3 * time.Second)
	return figures{ours: megabytes(b, server.PID(), "VmRSS"), unit: "MB"}
}

func peakMemory(b *testing.B) figures {
	return figures{batchPeak(b, 50000), batchPeak(b, 5000), "MB"}
}

// batchPeak runs a batch whose first page comes only after all the others.
func batchPeak(b *testing.B, urls int) float64 {
	var served atomic.Int64
	othersDone, small := make(chan struct{}), smallPage()
	s := newSite(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/page/1" {
			select {
			case <-othersDone:
			case <-r.Context().Done():
			}
		} else if served.Add(1) == int64(urls-1) {
			close(othersDone)
		}
		small.ServeHTTP(w, r)
	}))
	u := testnet.NewUser(b)
	// The site is as good a proxy as any for its own pages, and the quickest.
	u.UsePAC(testnet.Routes{"*": "PROXY 127.0.0.1:" + s.port}.PAC())
	p, stdin, stdout := startPiped(b, u.Command("batch", "-", "--format", "raw", "--timeout", "4m"))
	defer stdin.Close() // only then, so that the process is there to be measured
	var list bytes.Buffer
	for range urls {
		fmt.Fprintln(&list, s.next())
	}
	go io.Copy(stdin, &list) //nolint:errcheck // the results are counted
	for range urls {
		line, err := stdout.ReadString('\n')
		check(b, err)
		wantPages(b, line, 1)
	}
	return megabytes(b, p.PID(), "VmHWM")
}
