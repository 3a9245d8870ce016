package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"pacfetch/internal/text"
)

// These keep a search cheap to read, and under the size that MCP clients cut at.
const (
	maxTitleBytes   = 200
	maxSnippetBytes = 400
	maxURLBytes     = 2000
	maxHitsBytes    = 14000
	maxExtras       = 3 // answers, and suggestions
	maxUnresponsive = 10
)

// Results are one page of a search. Their JSON form is part of pacfetch's interface.
type Results struct {
	Query string `json:"query"`
	Page  int    `json:"page"`
	Hits  []Hit  `json:"results"`
	// Omitted counts the page's further hits, which the next page will not repeat.
	Omitted int `json:"omitted,omitempty"`
	// Answers are the server's direct answers, such as a sum.
	Answers []string `json:"answers,omitempty"`
	// Suggestions are other queries to try, corrections first.
	Suggestions []string `json:"suggestions,omitempty"`
	// Unresponsive names the engines that failed, each with its reason.
	Unresponsive []string `json:"unresponsive,omitempty"`

	timeRange string
	full      bool // size, and not MaxResults, ended Hits
}

// A Hit is a page that was found. Each field is one line.
type Hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
	// Date is the day of publication, as 2006-01-02, if it is known.
	Date string `json:"date,omitempty"`
}

type wireReply struct {
	Results                  []wireHit
	Answers                  []json.RawMessage
	Corrections, Suggestions []string
	Unresponsive             [][]string `json:"unresponsive_engines"`
}

type wireHit struct{ Title, URL, Content, PublishedDate string }

// decode reports false if body is not a search's reply.
func decode(body []byte, q Query) (Results, bool) {
	var reply wireReply
	// Each engine fills these fields in its own way. One of the wrong type is left empty.
	if err := json.Unmarshal(body, &reply); err != nil {
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); !ok {
			return Results{}, false
		}
	}
	r := Results{Query: q.Text, Page: q.Page, Hits: []Hit{}, timeRange: q.TimeRange}
	r.addHits(reply.Results, q.MaxResults)
	for _, raw := range reply.Answers {
		var object struct{ Answer string } // older servers send the string alone
		if json.Unmarshal(raw, &object) != nil {
			_ = json.Unmarshal(raw, &object.Answer)
		}
		r.Answers = appendLine(r.Answers, text.Brief(object.Answer, maxSnippetBytes), maxExtras)
	}
	for _, s := range append(reply.Corrections, reply.Suggestions...) {
		r.Suggestions = appendLine(r.Suggestions, text.Brief(s, 100), maxExtras)
	}
	for _, pair := range reply.Unresponsive {
		if len(pair) > 1 {
			r.Unresponsive = appendLine(r.Unresponsive, text.Brief(pair[0]+" ("+pair[1]+")", 80), maxUnresponsive)
		}
	}
	return r, reply.Results != nil
}

func appendLine(list []string, line string, limit int) []string {
	if line == "" || len(list) == limit {
		return list
	}
	return append(list, line)
}

func (r *Results) addHits(found []wireHit, limit int) {
	seen := make(map[string]bool)
	size := 0
	for _, w := range found {
		hit, ok := w.hit()
		if !ok || seen[hit.URL] {
			continue
		}
		seen[hit.URL] = true
		const layout = 24 // the number, date and spacing that Text adds
		size += len(hit.Title) + len(hit.URL) + len(hit.Snippet) + layout
		if len(r.Hits) < limit && size <= maxHitsBytes {
			r.Hits = append(r.Hits, hit)
		} else {
			r.Omitted++
			r.full = len(r.Hits) < limit
		}
	}
}

// hit reports false for a result that cannot be fetched.
func (w wireHit) hit() (Hit, bool) {
	address := strings.ReplaceAll(text.Brief(w.URL, maxURLBytes), " ", "%20")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || len(address) > maxURLBytes {
		return Hit{}, false
	}
	hit := Hit{Title: text.Brief(w.Title, maxTitleBytes), URL: address, Snippet: text.Brief(w.Content, maxSnippetBytes)}
	if day, err := time.Parse(time.DateOnly, fmt.Sprintf("%.10s", w.PublishedDate)); err == nil {
		hit.Date = day.Format(time.DateOnly)
	}
	return hit, true
}

// Text lays the results out for a reader.
func (r Results) Text() string {
	var blocks []string
	for _, answer := range r.Answers {
		blocks = append(blocks, "answer: "+answer)
	}
	for i, hit := range r.Hits {
		if hit.Date != "" {
			hit.Title += " (" + hit.Date + ")"
		}
		blocks = append(blocks, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, hit.Title, hit.URL, hit.Snippet)))
	}
	if notes := r.notes(); len(notes) > 0 {
		blocks = append(blocks, strings.Join(notes, "\n"))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func (r Results) notes() []string {
	var notes []string
	switch {
	case r.full:
		notes = append(notes, fmt.Sprintf("note: %d more on this page did not fit", r.Omitted))
	case r.Omitted > 0:
		notes = append(notes, fmt.Sprintf("note: %d more on this page; raise maxResults to see them", r.Omitted))
	case len(r.Hits) > 0:
	case r.timeRange != "":
		notes = append(notes, "No results. Engines that cannot filter by time were skipped; try without the time range.")
	case r.Page > 1:
		notes = append(notes, fmt.Sprintf("No results on page %d.", r.Page))
	default:
		notes = append(notes, "No results. Try fewer or other words.")
	}
	if len(r.Suggestions) > 0 && len(r.Hits) < 3 {
		notes = append(notes, "try: "+strings.Join(r.Suggestions, "; "))
	}
	if len(r.Unresponsive) > 0 {
		notes = append(notes, "note: no answer from "+strings.Join(r.Unresponsive, ", "))
	}
	return notes
}
