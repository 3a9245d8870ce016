package route

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/mend"
	"pacfetch/internal/route/source"
	"pacfetch/pac"
)

// errPortal marks an answer from a network that wants its user to sign in.
var errPortal = errors.New("a captive portal")

const portalFix = "sign in to this network in a browser, and try again"

// downloader returns the client for the PAC itself, which is never proxied.
func (r *Router) downloader() *http.Client {
	return &http.Client{Transport: portalWatch{&http.Transport{
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: mend.MaxHeadBytes,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			return mended(new(net.Dialer).DialContext(ctx, network, dialAddr(addr)))
		},
		DialTLSContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			d := tls.Dialer{Config: r.TLSConfig(hostOf(addr))}
			return mended(d.DialContext(ctx, network, dialAddr(addr)))
		},
	}}}
}

func mended(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return mend.NewConn(conn), nil
}

// A portalWatch fails a download of the PAC that a captive portal has answered.
type portalWatch struct{ http.RoundTripper }

func (w portalWatch) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := w.RoundTripper.RoundTrip(req.WithContext(mend.WithRequest(req.Context(), req)))
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode == http.StatusNetworkAuthenticationRequired:
		err = fmt.Errorf("%w answered with status %d", errPortal, resp.StatusCode)
	case resp.StatusCode == http.StatusOK && redirectedAway(req) && isPage(resp):
		err = fmt.Errorf("it redirects to a web page at %s://%s%.100s, as %w does",
			req.URL.Scheme, req.URL.Host, req.URL.EscapedPath(), errPortal)
	default:
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, err
}

// redirectedAway reports whether redirects have led req to another server than the first.
func redirectedAway(req *http.Request) bool {
	first := req
	for first.Response != nil {
		first = first.Response.Request
	}
	return first.URL.Host != req.URL.Host
}

// isPage goes by the body, since scripts too are served as text/html. One may open with "<!--".
func isPage(resp *http.Response) bool {
	body := bufio.NewReader(resp.Body)
	resp.Body = struct {
		io.Reader
		io.Closer
	}{body, resp.Body}
	head, _ := body.Peek(512)
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("<")) && !bytes.HasPrefix(head, []byte("<!--"))
}

// advise gives a failure to load script the advice for a captive portal, or for a client that has quit, if either fits.
func (r *Router) advise(ctx context.Context, script *source.Source, err error) error {
	switch {
	case errors.Is(err, errPortal):
		return fail.From(err, fail.PAC).WithFix(portalFix)
	case isUnconnected(err) && r.isLocal(ctx, pac.Hop{Addr: script.Server()}):
		return fail.From(err, fail.PAC).WithFix(startFix)
	}
	return err
}
