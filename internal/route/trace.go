package route

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// An Event is one attempt to send a request, or open a tunnel, over one hop.
type Event struct {
	// URL has no credentials or fragment. For a tunnel it is the origin alone.
	URL    string
	Tunnel bool
	// Hop is empty when the policy or the PAC ended the attempt.
	Hop string
	// Status and Location are the response's, if one was seen.
	Status   int
	Location string
	Failure  *fail.Error
	// Note says why the route was not the script's, if it was not.
	Note    string
	Elapsed time.Duration

	origin   string
	document bool // asked for HTML, as a browser does for a page and not for its parts
}

// IsFault reports whether e failed by itself, and not because whoever asked for it had gone, as a killed engine has.
func (e Event) IsFault() bool { return e.Failure != nil && !errors.Is(e.Failure, context.Canceled) }

const (
	maxEvents   = 100
	maxOutcomes = 512
	maxOrigins  = 4096
)

// A Trace is a bounded record of Events. It keeps the first and the latest.
type Trace struct {
	mu       sync.Mutex
	events   []Event
	outcomes []Event // the latest for each tunnel and document, oldest first
	// served has every origin that was asked for, with the last Event that did not fail, if there is one.
	// It outlasts a reset, as a browser's tunnels and its cache do.
	served map[string]Event
}

// add records e, and reports whether it has a Note that is new for its origin.
func (t *Trace) add(e Event) (isNew bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = appendBounded(t.events, e, maxEvents)
	if e.Tunnel || e.document {
		i := t.find(e.URL)
		// A browser opens spare tunnels, and the failure of one says nothing of the page.
		if i < 0 || !e.Tunnel || e.Failure == nil || t.outcomes[i].Failure != nil {
			if i >= 0 {
				t.outcomes = slices.Delete(t.outcomes, i, i+1)
			}
			t.outcomes = appendBounded(t.outcomes, e, maxOutcomes)
		}
	}
	last := t.served[e.origin]
	if t.served == nil {
		t.served = make(map[string]Event)
	}
	if e.Failure != nil {
		e = Event{origin: e.origin, Hop: last.Hop, Note: last.Note}
	}
	if len(t.served) < maxOrigins {
		t.served[e.origin] = e
	}
	return e.Note != "" && last.Note == ""
}

// HopTo returns the hop that last served u's origin, if one has.
// asked is false if that origin was surely never asked for.
func (t *Trace) HopTo(u *url.URL) (hop string, asked bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, asked := t.served[weburl.Origin(u)]
	return e.Hop, asked || len(t.served) == maxOrigins
}

// Detours says why the page at u, or one of the first of its parts, did not take the script's route.
func (t *Trace) Detours(u *url.URL) (notes []string) {
	const most = 3
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range append([]Event{t.served[weburl.Origin(u)]}, t.events...) {
		if e.Note != "" && len(notes) < most && !slices.Contains(notes, e.Note) {
			notes = append(notes, text.OneLine(e.Note))
		}
	}
	return notes
}

// appendBounded drops from the middle, since a page's own events come first.
func appendBounded(events []Event, e Event, limit int) []Event {
	if len(events) == limit {
		events = slices.Delete(events, limit/2, limit/2+1)
	}
	return append(events, e)
}

func (t *Trace) find(url string) int {
	return slices.IndexFunc(t.outcomes, func(e Event) bool { return e.URL == url })
}

// Interrupted records that the body of e's response broke off with err.
func (t *Trace) Interrupted(e Event, host string, err error) *fail.Error {
	e.Failure = Describe(err, host, e.Hop)
	if e.Failure.Kind == fail.Connect && errors.Is(e.Failure, ErrBroken) {
		e.Failure = fail.New(fail.Incomplete, "only a part of the page arrived: %w", e.Failure.WithFix("")).
			WithFix(e.Failure.Fix)
	}
	t.add(e)
	return e.Failure
}

// Events returns the record, oldest first.
func (t *Trace) Events() []Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.events)
}

// Last returns the latest Event, or the zero Event.
func (t *Trace) Last() Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.events) == 0 {
		return Event{}
	}
	return t.events[len(t.events)-1]
}

// Outcome returns what became of a browser's request for the page at u: the
// exchange itself if it was plain HTTP, and else the tunnel to its origin.
func (t *Trace) Outcome(u *url.URL) (Event, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range []string{publicURL(u), weburl.Origin(u)} {
		if i := t.find(key); i >= 0 {
			return t.outcomes[i], true
		}
	}
	return Event{}, false
}

// Follow returns the last address that the trace shows u redirected to, or u,
// with its Outcome. It stops at a failure, such as a proxy's redirect to its
// notice. Redirects inside TLS are not seen.
func (t *Trace) Follow(u *url.URL) (*url.URL, Event) {
	e, _ := t.Outcome(u)
	for range MaxRedirects {
		if e.Failure != nil || e.Status/100 != 3 || e.Location == "" {
			break
		}
		next, err := weburl.Resolve(u, e.Location)
		if err != nil {
			break
		}
		u = next
		e, _ = t.Outcome(u)
	}
	return u, e
}

// MaxRedirects is how many redirects are followed, as in browsers.
const MaxRedirects = 20

func (t *Trace) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events, t.outcomes = nil, nil
}

// publicURL returns u as a server sees it.
func publicURL(u *url.URL) string { return weburl.String(weburl.Resource(u)) }
