package mcpserver

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/toolresult"
)

// The gateway's log and ask's sources rest on this.
func TestPageResultKeepsItsValues(t *testing.T) {
	var seen string
	result := pageResult(fetch.Failed("http://a.test/", fail.New(fail.Login, "sign in")))
	handle := reportPages(func(r fetch.Result) { seen = r.URL })(func(context.Context, string, mcp.Request) (mcp.Result, error) { return result, nil })
	if _, err := handle(t.Context(), "tools/call", nil); err != nil || seen != "http://a.test/" || toolresult.Kind(result) != fail.Login || len(result.Meta) > 0 {
		t.Errorf("saw %q, kind %q, metadata %v and error %v; want pageResult to use toolresult.Page", seen, toolresult.Kind(result), result.Meta, err)
	}
}
