package passage

import (
	"fmt"
	"strings"
)

// Leads say where there is more than a page's main content. Their JSON form is part of pacfetch's interface.
type Leads struct {
	// Omitted names the largest parts of the page that were left out.
	Omitted []Omission `json:"omitted,omitempty"`
	// Next is the address of the next page of a list, a thread or an article.
	Next string `json:"next,omitempty"`
	// Alternates are the feeds and the Markdown twin that the page declares.
	Alternates []Alternate `json:"alternates,omitempty"`
}

// An Omission is a part of a page that is neither in its main content nor plain furniture.
type Omission struct {
	// Selector fetches it.
	Selector string `json:"selector"`
	Words    int    `json:"words"`
	Begins   string `json:"begins"`
}

// An Alternate is a page's content in another form, whose media type is Type.
type Alternate struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// Lines returns a line of a header for each kind of lead that there is.
func (l Leads) Lines() (lines []string) {
	var omitted, also []string
	for _, o := range l.Omitted {
		omitted = append(omitted, fmt.Sprintf("selector %q (%d words: %q)", o.Selector, o.Words, o.Begins))
	}
	for _, a := range l.Alternates {
		also = append(also, a.Type+" "+a.URL)
	}
	for _, line := range [...][2]string{
		{"omitted: ", strings.Join(omitted, "; ")}, {"next: ", l.Next}, {"also: ", strings.Join(also, "; ")},
	} {
		if line[1] != "" {
			lines = append(lines, line[0]+line[1])
		}
	}
	return lines
}
