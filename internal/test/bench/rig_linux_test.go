package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

const (
	siteName = "site.test"
	// lastWords end every page, and so show that a contestant read all of it.
	lastWords = "Here the account ends"
)

// A site serves one page at every path.
type site struct {
	port  string
	count int
}

// newSite is not testnet's, which keeps a copy of every request.
func newSite(b *testing.B, h http.Handler) *site {
	ln := testnet.Listen(b)
	server := &http.Server{Handler: h, ReadHeaderTimeout: testnet.Patience}
	go server.Serve(ln) //nolint:errcheck // returns only once closed
	b.Cleanup(func() { server.Close() })
	_, port, err := net.SplitHostPort(ln.Addr().String())
	check(b, err)
	return &site{port: port}
}

// next returns a URL that has not been fetched, so that no cache can answer.
func (s *site) next() string {
	s.count++
	return fmt.Sprintf("http://%s/page/%d", net.JoinHostPort(siteName, s.port), s.count)
}

// page returns an article of about size bytes, with a menu, headings, links, lists, code and tables.
func page(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("the harbour office posts a tide table each morning, and ferries keep to it while pilots watch for fog over northern shoals")
	words := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(list, " ")
	}
	var b strings.Builder
	b.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Tides</title></head><body><nav><ul>`)
	for i := range size / 2000 {
		fmt.Fprintf(&b, `<li class="menu-item"><a href="/topic/%d">%s</a></li>`, i, words(2))
	}
	b.WriteString("</ul></nav><main><article><h1>Tides</h1>\n")
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, `<p>%s <a href="/note/%d">%s</a> %s <em>%s</em> %s.</p>`+"\n", words(30), i, words(3), words(25), words(2), words(20))
		switch i % 12 {
		case 1, 7:
			fmt.Fprintf(&b, "<h2 id=\"part-%d\">%s</h2>\n", i, words(4))
		case 3:
			fmt.Fprintf(&b, "<ul><li>%s</li><li>%s</li><li>%s</li></ul>\n", words(8), words(8), words(8))
		case 5:
			fmt.Fprintf(&b, "<pre><code>%s\n  %s\n</code></pre>\n", words(6), words(6))
		case 9:
			fmt.Fprintf(&b, "<table><tr><th>Pier</th><th>Depth</th></tr><tr><td>%s</td><td>%d</td></tr></table>\n", words(2), i)
		}
	}
	return b.String() + "<p>" + lastWords + ", " + words(20) + ".</p></article></main><footer>" + words(10) + "</footer></body></html>"
}

func smallPage() http.Handler { return sized(page(4 << 10)) }

// sized serves html with its length, as a server of files does.
func sized(html string) http.Handler {
	body, length := []byte(html), fmt.Sprint(len(html))
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body) // the contestant's output is checked
	})
}

// throughTinyproxy returns a user whose pacfetch, by a PAC, and whose other programs take one tinyproxy.
func throughTinyproxy(b *testing.B) *testnet.User {
	proxy := testnet.StartTinyproxy(b, testnet.DaemonOptions{Hosts: []string{siteName}})
	u := testnet.NewUser(b)
	u.UsePAC(testnet.Routes{"*": proxy.Hop}.PAC())
	u.Setenv("HTTP_PROXY", "http://"+proxy.Addr)
	u.Setenv("HTTPS_PROXY", "http://"+proxy.Addr)
	return u
}

func output(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%.500s", cmd, err, out)
	}
	return string(out)
}

func wantPages(b *testing.B, text string, n int) {
	b.Helper()
	if got := strings.Count(text, lastWords); got != n {
		b.Fatalf("got %d whole pages, want %d:\n%.1000s", got, n, text)
	}
}

// startPiped starts cmd, and returns the ends of its stdin and stdout.
func startPiped(b *testing.B, cmd *exec.Cmd) (p *testnet.Process, stdin io.WriteCloser, stdout *bufio.Reader) {
	stdin, err := cmd.StdinPipe()
	check(b, err)
	r, w, err := os.Pipe()
	check(b, err)
	defer w.Close()
	b.Cleanup(func() { r.Close() })
	check(b, r.SetReadDeadline(time.Now().Add(5*time.Minute)))
	cmd.Stdout = w
	return testnet.Start(b, cmd), stdin, bufio.NewReaderSize(r, 64<<10)
}

// A session speaks MCP without decoding the replies, so that the client's time is not counted.
type session struct {
	*testnet.Process
	b      *testing.B
	stdin  io.Writer
	stdout *bufio.Reader
	id     int
}

// connect starts a server and waits for its reply to initialize.
func connect(b *testing.B, cmd *exec.Cmd) *session {
	s := &session{b: b}
	s.Process, s.stdin, s.stdout = startPiped(b, cmd)
	reply := s.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	if !strings.Contains(reply, "serverInfo") {
		b.Fatalf("%v answered initialize with %s", cmd, reply)
	}
	fmt.Fprintln(s.stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *session) call(method, params string) string {
	s.id++
	fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params)
	for {
		reply, err := s.stdout.ReadString('\n')
		check(s.b, err)
		if !strings.HasPrefix(reply, `{"method":"notifications/`) {
			return reply
		}
	}
}

// fetch gets the whole of a page.
func (s *session) fetch(url string, args testnet.Args) {
	args["url"], args["maxLength"] = url, 1<<20
	wantPages(s.b, s.tool("fetch", args), 1)
}

// browse reads the whole of a page with the two tools that pacfetch and Playwright MCP both have.
func (s *session) browse(url string) {
	s.tool("browser_navigate", testnet.Args{"url": url})
	wantPages(s.b, s.tool("browser_snapshot", testnet.Args{}), 1)
}

func (s *session) tool(name string, args testnet.Args) string {
	params, err := json.Marshal(testnet.Args{"name": name, "arguments": args})
	check(s.b, err)
	return s.call("tools/call", string(params))
}
