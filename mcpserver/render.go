package mcpserver

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/text"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

// pageResult gives a page's text and, if it is or has one, its picture.
func pageResult(r verdict.Result) *mcp.CallToolResult {
	result := toolresult.Text(pageText(r))
	if r.Picture != nil {
		result.Content = append(result.Content, &mcp.ImageContent{Data: r.Picture.Data, MIMEType: r.Picture.MediaType})
	}
	if !r.OK {
		result.SetError(r.Error.Err())
	}
	return result
}

// entryMark matches what could pass for the mark of an entry in a list of pages.
var entryMark = regexp.MustCompile(`\[([\s\pZ\pC]*\pN[\pN\s\pZ\pC]*[oO]\pC*[fF][\pN\s\pZ\pC]+)\]`)

// pagesResult is an error only if no page could be had.
func pagesResult(results []verdict.Result) *mcp.CallToolResult {
	texts := make([]string, len(results))
	for i, r := range results {
		entry := text.OneLine(r.URL) + "\n" + strings.TrimRight(pageText(r), "\n")
		texts[i] = fmt.Sprintf("[%d of %d] %s", i+1, len(results), entryMark.ReplaceAllString(entry, `\[$1\]`))
	}
	result := toolresult.Text(strings.Join(texts, "\n\n"))
	result.IsError = !slices.ContainsFunc(results, func(r verdict.Result) bool { return r.OK })
	return result
}

// maxHeaderLine bounds what a site can put in a header, such as the address that it redirects to.
const maxHeaderLine = 2000

// pageText returns the header, a blank line and the content.
func pageText(r verdict.Result) string {
	var b strings.Builder
	b.Grow(len(r.Content) + 256)
	line := func(name, value string) {
		if value != "" {
			b.WriteString(name + ": " + text.Brief(value, maxHeaderLine) + "\n")
		}
	}
	// A page's own words must not pass for the cue to read on.
	quoted := func(s string) string { return strings.ReplaceAll(s, "startIndex=", "startIndex ") }
	if r.Error != nil {
		b.WriteString(quoted(toolresult.ErrorLine(r.Error)) + "\n")
	}
	if r.Status != 0 {
		line("status", fmt.Sprint(r.Status))
	}
	line("url", cmp.Or(r.FinalURL, r.URL))
	line("title", quoted(fmt.Sprintf("%.200s", r.Title)))
	if r.Cached {
		r.Engine += " (cached)"
	}
	line("engine", r.Engine)
	line("route", r.Route)
	for _, warning := range r.Warnings {
		line("warning", warning)
	}
	for _, note := range r.Notes {
		line("note", note)
	}
	for _, lead := range r.Lines() {
		b.WriteString(text.Brief(lead, maxHeaderLine) + "\n")
	}
	if r.NextIndex > 0 {
		line("more", readOn(r, "fetch"))
	}
	b.WriteString("\n")
	b.WriteString(r.Content)
	return b.String()
}

// readOn says how to get the part after r from the given tool.
func readOn(r verdict.Result, tool string) string {
	return fmt.Sprintf("%d of %d bytes remain; call %s again with startIndex=%d",
		r.TotalLength-r.NextIndex, r.TotalLength, tool, r.NextIndex)
}
