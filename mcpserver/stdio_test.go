package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/toolresult"
)

func TestBadLinesAndPanicsDoNotEndTheSession(t *testing.T) {
	server, err := New(Options{Groups: []string{groupSearch}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	addTool(server, tool{name: "echo"}, func(_ call, args urlArgs) *mcp.CallToolResult {
		if args.URL == "panic" {
			panic("a bug")
		}
		return toolresult.Text(args.URL)
	})
	in := strings.Join([]string{
		"\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\r",
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		``, `{"half`, `[]`, `{"id":"x","method":"ping"}`, strings.Repeat("x", maxLineBytes),
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"url":"panic"}}}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"echo","arguments":{"url":"alive"}}}`,
	}, "\n")
	var out strings.Builder
	if err := ServeStdio(t.Context(), server, strings.NewReader(in), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"id":1,"result"`, `"id":null,"error":{"code":-32700`, `"id":"x","error":{"code":-32600`, `the line is longer`,
		`"id":2,"error":{"code":-32603`, `"id":3,"result":{"content":[{"type":"text","text":"alive"}]}`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in:\n%s", want, &out)
		}
	}
}

func initialize(version string) string {
	return `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + version + `","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"
}

func TestInitializeMayFollowDiscover(t *testing.T) {
	server, err := New(Options{Groups: []string{groupSearch}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	served := make(chan error)
	go func() { served <- ServeStdio(t.Context(), server, in, out) }()
	lines := bufio.NewReader(replies)
	for _, tt := range []struct{ request, want string }{
		{`{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientCapabilities":{}}}}` + "\n", `"instructions":"Read web pages`},
		{initialize("2025-06-18"), `"protocolVersion":"2025-06-18"`},
		{`{"jsonrpc":"2.0","id":2,"method":"tools/list"}` + "\n", `"tools":[]`},
	} {
		fmt.Fprint(requests, tt.request)
		if got, _ := lines.ReadString('\n'); !strings.Contains(got, tt.want) {
			t.Errorf("%s got %s, want %s", tt.request, got, tt.want)
		}
	}
	requests.Close()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func TestBatches(t *testing.T) {
	const (
		ping1, ping2 = `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":2,"method":"ping"}`
		notice       = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	)
	for _, tt := range []struct {
		version, line string
		want          string // each reply's id and error code, in brackets if they came as a batch
	}{
		{"2025-03-26", "[" + notice + "," + ping1 + "," + ping2 + "]", "[1:0 2:0]"},
		{"2024-11-05", "[" + ping1 + "]", "[1:0]"},
		{"2025-03-26", "[" + notice + "]", ""},
		{"2025-03-26", "[7," + ping1 + "," + ping1 + "]", "[1:0 null:-32600 null:-32600]"},
		{"2025-03-26", "[]", "null:-32600"},
		{"2025-03-26", "[" + ping1, "null:-32700"},
		{"2025-06-18", "[" + ping1 + "]", "null:-32600"},
		{"1999-01-01", "[" + ping1 + "]", "null:-32600"},
	} {
		var out strings.Builder
		server := mcp.NewServer(&mcp.Implementation{Name: "t"}, nil)
		if err := ServeStdio(t.Context(), server, strings.NewReader(initialize(tt.version)+tt.line), &out); err != nil {
			t.Fatal(err)
		}
		var got string
		for line := range strings.Lines(out.String()) {
			var replies []struct {
				ID    json.RawMessage
				Error struct{ Code int }
			}
			if err := json.Unmarshal([]byte("["+strings.Trim(line, "[]\n")+"]"), &replies); err != nil {
				t.Fatal(err)
			}
			var seen []string
			for _, r := range replies {
				seen = append(seen, fmt.Sprintf("%s:%d", r.ID, r.Error.Code))
			}
			if slices.Sort(seen); line[0] == '[' {
				got += fmt.Sprint(seen)
			} else if seen[0] != "0:0" {
				got += seen[0]
			}
		}
		if got != tt.want {
			t.Errorf("under %s, %s gave %q, want %q:\n%s", tt.version, tt.line, got, tt.want, &out)
		}
	}
}

func TestServingEndsWhileOutputIsBlocked(t *testing.T) {
	for _, how := range []string{"end of input", "signal"} {
		synctest.Test(t, func(t *testing.T) {
			in, client := io.Pipe()
			unread, out := io.Pipe()
			defer client.Close()
			defer unread.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				_, _ = io.WriteString(client, initialize("2025-06-18")+"not JSON\n"+`{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n")
				if synctest.Wait(); how == "signal" {
					cancel()
				} else {
					client.Close()
				}
			}()
			start := time.Now()
			err := ServeStdio(ctx, mcp.NewServer(&mcp.Implementation{Name: "t"}, nil), in, out)
			if took := time.Since(start); err != nil || took > drainTimeout {
				t.Errorf("after the %s, serving ended in %v with %v", how, took, err)
			}
		})
	}
}

func TestSlowReaderGetsEveryReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, out := io.Pipe()
		go func() {
			in := initialize("2025-06-18") + strings.Repeat("not JSON\n", 9)
			out.CloseWithError(ServeStdio(t.Context(), mcp.NewServer(&mcp.Implementation{Name: "t"}, nil), strings.NewReader(in), out))
		}()
		n := 0
		for lines := bufio.NewScanner(reader); lines.Scan(); n++ {
			time.Sleep(drainTimeout / 2)
		}
		if n != 10 {
			t.Errorf("got %d replies, want 10", n)
		}
	})
}
