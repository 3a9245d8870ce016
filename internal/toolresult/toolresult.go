// Package toolresult gives the tools of mcpserver and of the gateway one form for text and errors.
package toolresult

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fetch"
)

// Text returns a result that holds text alone.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Error returns the result of a call that failed with err.
func Error(err error) *mcp.CallToolResult {
	result := Text(ErrorLine(fetch.NewFailure(err)))
	result.IsError = true
	return result
}

// ErrorLine returns the line that a failed result opens with.
func ErrorLine(f *fetch.Failure) string { return fmt.Sprintf("error: %s: %s", f.Kind, f.Message) }
