// Package toolresult gives the tools of mcpserver and of the gateway one form for text and errors.
// A result keeps the values that it was rendered from, so that nothing has to parse its text.
package toolresult

import (
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
)

// Text returns a result that holds text alone.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Error returns the result of a call that failed with err.
func Error(err error) *mcp.CallToolResult {
	failure := fetch.NewFailure(err)
	result := Text(ErrorLine(failure))
	result.SetError(failure.Err())
	return result
}

// pageKey is where a result's metadata holds its page, until TakePage.
const pageKey = "pacfetch/page"

// A heldPage has no exported field, so it puts nothing on the wire.
type heldPage struct{ page fetch.Result }

// Page returns the result for a page, whose rendering is text.
func Page(page fetch.Result, text string) *mcp.CallToolResult {
	result := Text(text)
	result.Meta = mcp.Meta{pageKey: heldPage{page}}
	if page.Error != nil {
		result.SetError(page.Error.Err())
	}
	return result
}

// TakePage removes from result the page that it was made from, if Page made it.
func TakePage(result *mcp.CallToolResult) (page fetch.Result, ok bool) {
	held, ok := result.Meta[pageKey].(heldPage)
	delete(result.Meta, pageKey)
	return held.page, ok
}

// Kind returns the kind of failure that Error or Page made result from, or "".
func Kind(result *mcp.CallToolResult) fail.Kind {
	if e, ok := errors.AsType[*fail.Error](result.GetError()); ok {
		return e.Kind
	}
	return ""
}

// ErrorLine returns the line that a failed result opens with.
func ErrorLine(f *fetch.Failure) string { return fmt.Sprintf("error: %s: %s", f.Kind, f.Message) }
