package page

import (
	"fmt"
	"net/url"

	"pacfetch/internal/text"
)

// An article is the JSON format. Its names are those of Mozilla's Readability.
type article struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Byline      string `json:"byline,omitempty"`
	SiteName    string `json:"siteName,omitempty"`
	Published   string `json:"publishedTime,omitempty"`
	Lang        string `json:"lang,omitempty"`
	Excerpt     string `json:"excerpt"`
	Content     string `json:"content"` // Markdown
	TextContent string `json:"textContent"`
}

func (a article) encode(u *url.URL) string {
	if u != nil {
		a.URL = u.String()
	}
	if a.Excerpt == "" {
		a.Excerpt = text.Brief(fmt.Sprintf("%.1000s", a.TextContent), 200)
	}
	return text.JSON(a)
}
