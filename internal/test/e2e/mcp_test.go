package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

// wantImage checks that data is an image of the given type that clients accept.
func wantImage(t *testing.T, data []byte, mediaType string) image.Image {
	t.Helper()
	img, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatalf("decoding the image: %v", err)
	}
	if size := img.Bounds().Size(); "image/"+format != mediaType || max(size.X, size.Y) > 2000 || len(data) >= 1<<20 {
		t.Errorf("got a %s labelled %s, %v px, %d bytes; want at most 2,000 px and under 1 MB", format, mediaType, size, len(data))
	}
	return img
}

func TestGoClient(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			w, proxy := newWeb(t), openProxy(t)
			c := w.user(t, testnet.Routes{"*": proxy.Hop}).MCPVersion(version)
			if got := c.InitializeResult().ProtocolVersion; got != version {
				t.Errorf("agreed on the version %s", got)
			}
			if tools := c.Tools(); tools["fetch"] == nil || tools["health"] == nil {
				t.Errorf("want fetch and health among %v", tools)
			}
			url := w.secure.URL("a.test", "/")
			page := c.Call("fetch", testnet.Args{"url": url})
			header, body, _ := strings.Cut(page.Text, "\n\n")
			wantWords(t, header, "200", url, "Tides", "http", proxy.Hop)
			wantWords(t, body, "Served to a.test with **care**.")
			health := c.Call("health", testnet.Args{"urls": []string{url}})
			wantWords(t, health.Text, "a.test", proxy.Hop)
			if page.IsError || health.IsError {
				t.Errorf("want no errors, got %v and %v", page, health)
			}
		})
	}
}

func TestScreenshot(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w := newWeb(t)
	w.Handle("/tall", testnet.HTML(`<!doctype html><body style="margin:0"><div style="height:5000px;background:#f00"></div>`))
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop, "dead.test": deadHop(t)})
	for version, fullPage := range map[string]bool{"2026-07-28": true, "2024-11-05": false} {
		got := u.MCPVersion(version).Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/tall"), "screenshot": true, "fullPage": fullPage})
		if got.IsError || len(got.Images) != 1 {
			t.Fatalf("want one image, got %d and %v", len(got.Images), got)
		}
		img := wantImage(t, got.Images[0].Data, got.Images[0].MIMEType)
		size := img.Bounds().Size()
		if r, g, _, _ := img.At(size.X/2, size.Y/2).RGBA(); r < 0xf000 || g > 0x1000 || (size.Y > size.X) != fullPage {
			t.Errorf("fullPage %v: got %v px with red %#x and green %#x; want the red page", fullPage, size, r, g)
		}
	}
	if got := u.MCP().Call("fetch", testnet.Args{"url": w.secure.URL("dead.test", "/"), "screenshot": true}); !got.IsError || len(got.Images) > 0 {
		t.Errorf("want an error and no picture of the error page, got %d images and %v", len(got.Images), got)
	}
}

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	testnet.NodeModule(t, "@modelcontextprotocol/sdk")
	testnet.Program(t, "servo-fetch")
	w, proxy := newWeb(t), openProxy(t)
	script := filepath.Join(testnet.Root(t), "internal", "test", "e2e", "testdata", "client.mjs")
	out := testnet.Run(t, w.user(t, testnet.Routes{"*": proxy.Hop}).
		Other(testnet.Program(t, "node"), script, testnet.Tools(), testnet.Binary(t), w.secure.URL("a.test", "/")))

	type result struct {
		IsError bool
		Content []struct {
			Type, Text, MimeType string
			Data                 []byte
		}
	}
	var got struct {
		Tools, Errors       []string
		Page, Health, Image result
	}
	if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil {
		t.Fatalf("%v: %v", err, out)
	}
	if !slices.Contains(got.Tools, "fetch") || !slices.Contains(got.Tools, "health") || len(got.Errors) > 0 ||
		got.Page.IsError || got.Health.IsError || got.Image.IsError {
		t.Fatalf("want both tools and no errors, got %v", out)
	}
	wantWords(t, got.Page.Content[0].Text, "Served to a.test with **care**.")
	wantWords(t, got.Health.Content[0].Text, proxy.Hop)
	for _, content := range got.Image.Content {
		if content.Type == "image" {
			wantImage(t, content.Data, content.MimeType)
			return
		}
	}
	t.Errorf("no image in %v", out)
}

func TestMalformedLines(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	input := strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":`, "", "\xff\xfe", "42", "[]", `{"id":7}`, `{"jsonrpc":"2.0","id":{},"method":"ping"}`,
		`[{"jsonrpc":"2.0","id":8,"method":"ping"}]`, strings.Repeat("x", 17<<20),
		`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"fetch","arguments":null}}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"fetch","arguments":{"url":"` + w.plain.URL("a.test", "/") + `"}}}`,
	}, "\r\n") + "\n"

	// Bare pacfetch serves too. Neither its log nor the script's may reach stdout.
	u := w.user(t, nil)
	u.UsePAC(`alert("loading"); function FindProxyForURL() { alert("asked"); return "` + openProxy(t).Hop + `" }`)
	cmd := u.Command("--log-level", "debug")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	server := testnet.Start(t, cmd)
	fmt.Fprint(stdin, input)
	testnet.Eventually(t, "the last reply", func() bool {
		return server.Exited() || strings.Contains(server.Stdout.String(), "Served to a.test")
	})
	stdin.Close()
	if code := server.Wait(); code != 0 {
		t.Errorf("exit %d, want 0", code)
	}
	wantWords(t, server.Stdout.String(), "Served to a.test", "-32700")
	wantWords(t, server.Stderr.String(), "asked")
	for line := range strings.Lines(server.Stdout.String()) {
		var message struct{ JSONRPC string }
		if json.Unmarshal([]byte(line), &message) != nil || message.JSONRPC != "2.0" {
			t.Errorf("stdout has a line that is not protocol: %.200q", line)
		}
	}
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	c, url := u.MCP(), w.plain.URL("a.test", "/")
	for _, args := range []testnet.Args{
		{},
		{"url": ""},
		{"url": 7},
		{"url": "http://"},
		{"url": "file://" + u.WriteFile("notes.txt", "private")},
		{"url": "ftp://a.test/"},
		{"url": "javascript:void(0)"},
		{"url": url, "format": "sonnet"},
		{"url": url, "engine": "steam"},
		{"url": url, "selector": "p[["},
		{"url": url, "timeout": -1},
		{"url": url, "userAgent": "a\r\nX-Injected: 1"},
		{"url": url, "headers": testnet.Args{"X-A": "a\r\nX-Injected: 1"}},
	} {
		if got := c.Call("fetch", args); !got.IsError || !strings.HasPrefix(got.Text, "error: invalid: ") {
			t.Errorf("fetch %v = %v, want an error of kind invalid", args, got)
		}
	}
	if visits := w.plain.Visits("/"); len(visits) > 0 {
		t.Errorf("a bad call reached the site: %v", visits)
	}
	wantWords(t, c.Call("fetch", testnet.Args{"url": url}).Text, "Served to a.test")
}

func TestCallsRunConcurrently(t *testing.T) {
	t.Parallel()
	const calls = 8
	w, all := newWeb(t), make(chan struct{})
	var arrived atomic.Int32
	w.HandleFunc("/together", func(rw http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == calls {
			close(all)
		}
		select {
		case <-all:
			writeArticle(rw, http.StatusOK, "<p>All here</p>")
		case <-r.Context().Done():
		}
	})
	c := w.user(t, testnet.Routes{"*": openProxy(t).Hop}).MCP()
	var wg sync.WaitGroup
	for i := range calls {
		wg.Go(func() {
			got, err := c.Try(t.Context(), "fetch", testnet.Args{"url": w.secure.URL(fmt.Sprintf("h%d.test", i), "/together")})
			if err != nil || !strings.Contains(got.Text, "All here") {
				t.Errorf("call %d: %v, %v", i, got, err)
			}
		})
	}
	wg.Wait()
}

// hang starts a call that the site never answers, and returns once the site
// has it. The call outlasts any wait, so that only cancel can end it.
func (tr trip) hang(t *testing.T, c *testnet.Client) (cancel func()) {
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		args := testnet.Args{"url": tr.site.URL("a.test", "/hang"), "engine": tr.engine, "timeout": 2 * testnet.Patience.Seconds()}
		if got, err := c.Try(ctx, "fetch", args); err == nil && !got.IsError {
			t.Errorf("the call returned %v", got)
		}
	})
	t.Cleanup(wg.Wait)
	testnet.Eventually(t, "the request to arrive", func() bool { return len(tr.site.Visits("/hang")) > 0 })
	return stop
}

func TestCancellation(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		c := tr.user(t, testnet.Routes{"*": testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Hop}).MCP()
		tr.hang(t, c)()
		select {
		case <-tr.left:
		case <-time.After(testnet.Patience):
			t.Error("the request outlived its call")
		}
		wantWords(t, c.Call("fetch", testnet.Args{"url": tr.site.URL("a.test", "/")}).Text, "Served to a.test")
	})
}

func TestServerStartsWithoutItsPAC(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	for name, addr := range map[string]string{"refused": testnet.DeadAddr(t), "silent": testnet.NewHanger(t).Addr} {
		t.Run(name, func(t *testing.T) {
			c := w.user(t, nil).MCP("--pac", "http://"+addr+"/proxy.pac")
			if c.Tools()["fetch"] == nil {
				t.Error("fetch is not listed")
			}
			got := c.Call("fetch", testnet.Args{"url": w.plain.URL("direct.test", "/"), "timeout": 1})
			if !got.IsError {
				t.Errorf("want an error, got %v", got)
			}
			wantWords(t, got.Text, "PAC", addr)
			if name == "refused" {
				wantWords(t, c.Call("health", testnet.Args{}).Text, "PAC", addr)
			}
		})
	}
}
