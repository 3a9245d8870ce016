package relay

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// forward serves an ordinary proxy request.
func (r *Relay) forward(w http.ResponseWriter, req *http.Request, target *url.URL) {
	resp, event, err := r.client.Do(r.outbound(req, target))
	if err != nil {
		r.failed(err)
		writeFailure(w, err)
		return
	}
	defer resp.Body.Close()
	// The client would take a 407 for ours, and might answer it with our credential.
	if resp.StatusCode == http.StatusProxyAuthRequired {
		err := fail.New(fail.ProxyAuth, "something on the way to %s via %s wants a proxy login", target.Host, event.Hop).
			WithFix("name that proxy with --proxy or in the PAC")
		writeFailure(w, r.client.Interrupted(event, target.Host, err))
		return
	}
	if event.Failure != nil {
		r.failed(event.Failure)
	}
	w.Header()["Content-Type"] = nil // not to be guessed if the site gave none
	copyHeader(w.Header(), resp.Header)
	w.WriteHeader(resp.StatusCode)
	if resp.ContentLength < 0 {
		_ = http.NewResponseController(w).Flush() // a stream's first event may be long in coming
	}
	if err := stream(w, resp.Body); err != nil {
		// Nobody reads a redirect's body, and a proxy's refusal says more than its loss.
		if req.Context().Err() == nil && event.Failure == nil && resp.StatusCode/100 != 3 {
			_ = r.client.Interrupted(event, target.Host, err)
		}
		panic(http.ErrAbortHandler) // so that the client cannot take the part for the whole
	}
}

func (r *Relay) outbound(req *http.Request, target *url.URL) *http.Request {
	out := &http.Request{
		Method:        req.Method,
		URL:           target,
		Header:        http.Header{"User-Agent": {""}}, // none, rather than Go's
		Body:          req.Body,
		ContentLength: req.ContentLength,
	}
	copyHeader(out.Header, req.Header)
	out.Header.Del("Expect")
	if weburl.Origin(target) == r.opts.Origin {
		maps.Copy(out.Header, r.opts.Header)
	}
	return out.WithContext(req.Context())
}

// stream copies body to w as it arrives. It returns only errors in reading:
// a client that has gone needs no more.
func stream(w http.ResponseWriter, body io.Reader) error {
	control := http.NewResponseController(w)
	buf := make([]byte, 32<<10)
	for {
		n, err := body.Read(buf)
		if _, gone := w.Write(buf[:n]); gone != nil || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		_ = control.Flush()
	}
}

// copyHeader copies the fields that are not meant for one connection alone.
func copyHeader(dst, src http.Header) {
	maps.Copy(dst, src)
	for _, list := range src["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			dst.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{
		"Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Authentication-Info",
	} {
		delete(dst, name)
	}
}
