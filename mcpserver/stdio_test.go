package mcpserver

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/toolresult"
)

func TestBadLinesAndPanicsDoNotEndTheSession(t *testing.T) {
	server, err := New(Options{Groups: []string{groupSearch}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	addTool(server, tool{name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, args urlArgs) *mcp.CallToolResult {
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
