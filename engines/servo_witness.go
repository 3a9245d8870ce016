package engines

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// A witness sees what TLS hides from the relay and servo does not tell: the
// status, the headers, and whether the body is whole. It asks for the page with
// the built-in engine while the browser loads it.
type witness struct {
	ctx    context.Context
	client *route.Client
	req    Request
	done   chan struct{} // nil if nothing was sent
	resp   *Response
	err    error
}

// witnessGrace is how long a witness may take once the browser has the page.
const witnessGrace = 5 * time.Second

func startWitness(ctx context.Context, client *route.Client, req Request) *witness {
	w := &witness{ctx: ctx, client: client, req: req}
	// A site may renew a login at each request, so with a session the two must not overlap.
	if req.URL.Scheme == "https" && req.Session == "" {
		w.done = make(chan struct{})
		go func() {
			defer close(w.done)
			w.resp, w.err = probe(ctx, client, http.MethodGet, req)
		}()
	}
	return w
}

// about returns the built-in engine's answer for u.
func (w *witness) about(u *url.URL) (*Response, error) {
	if w.done != nil {
		<-w.done
		if sameResource(u, w.req.URL) || w.resp != nil && sameResource(u, w.resp.URL) {
			return w.resp, w.err
		}
	}
	req := w.req
	if req.URL = u; weburl.Origin(u) != weburl.Origin(w.req.URL) {
		req.Header = Portable(req.Header)
	}
	return probe(w.ctx, w.client, http.MethodGet, req)
}

// sawPage reports whether the whole document arrived, once the call's time is up.
func (w *witness) sawPage() bool {
	if w.done == nil {
		_, event := w.client.Follow(w.req.URL)
		return event.Status/100 == 2 && event.Failure == nil
	}
	select {
	case <-w.done:
		return w.err == nil
	default:
		return false
	}
}

// testify completes rendered with what is known of it. Servers turn away
// programs while they admit browsers, so a failure counts only if it came with
// the page that the browser got.
func (w *witness) testify(rendered *Response) error {
	seen, err := w.about(rendered.URL)
	if seen == nil || !sameResource(seen.URL, rendered.URL) {
		return nil
	}
	gone := seen.Status == http.StatusNotFound || seen.Status == http.StatusGone
	sameTitle := bytes.Equal(titleOf(seen.Body), titleOf(rendered.Body))
	if seen.Status >= http.StatusBadRequest && !gone && !sameTitle {
		return nil
	}
	if rendered.Status = seen.Status; sameTitle {
		rendered.Header = seen.Header
	}
	// A parser adds the tags that a document lacks.
	const addedTags = 200
	switch {
	case !fail.Is(err, fail.Incomplete):
	case len(rendered.Body) <= len(seen.Body)+addedTags:
		return err
	default:
		rendered.Warnings = append(rendered.Warnings, "the page may be cut off: servo cannot tell, and a second download of it broke off midway")
	}
	return nil
}

func sameResource(a, b *url.URL) bool {
	return weburl.Origin(a) == weburl.Origin(b) && a.RequestURI() == b.RequestURI()
}
