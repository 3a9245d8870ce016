// Package toolresult gives the tools of mcpserver and of the gateway one form for text and errors.
// A result keeps the error that it was rendered from, so that nothing has to parse its text.
package toolresult

import (
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
)

// Text returns a result that holds text alone.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Error returns the result of a call that failed with err.
func Error(err error) *mcp.CallToolResult {
	failure := fail.Describe(err)
	result := Text(ErrorLine(failure))
	result.SetError(failure.Err())
	return result
}

// Kind returns the kind of failure that result was made from, or "".
func Kind(result *mcp.CallToolResult) fail.Kind {
	if e, ok := errors.AsType[*fail.Error](result.GetError()); ok {
		return e.Kind
	}
	return ""
}

// ErrorLine returns the line that a failed result opens with.
func ErrorLine(f *fail.Failure) string { return fmt.Sprintf("error: %s: %s", f.Kind, f.Message) }
