package engines

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// Probe has the built-in engine explain why another has failed to load u. It returns nil if it meets no fault.
// It asks only for the head, with no login or cookie, and stays out of client's trace.
func Probe(ctx context.Context, client *route.Client, u *url.URL) error {
	sibling := client.Anonymous()
	_, err := exchange{client: sibling, transport: sibling, method: http.MethodHead, Request: Request{URL: u}}.try(ctx)
	return err
}

// AdviseOnTLS returns a probe's error with advice that holds for the named engine too. The probe's own is for the
// built-in one: no other shows a client certificate, and only those with takesRoots are reached by --ca-file.
func AdviseOnTLS(err error, engine string, takesRoots bool) error {
	e := fail.From(err, fail.Engine)
	switch {
	case e.Kind != fail.TLS:
		return err
	case strings.Contains(e.Fix, "client-cert"):
		return e.WithFix(e.Fix + ", and use the http engine, since " + engine + " shows no client certificate")
	case !takesRoots && strings.Contains(e.Fix, "--ca-file"):
		return e.WithFix(e.Fix + ", and use the http or chromium engine, since --ca-file cannot reach " + engine)
	}
	return err
}

// ProbeTLS is Probe for a site that was never asked for u, as its handshake failed. It does not ask for u either.
func ProbeTLS(ctx context.Context, client *route.Client, u *url.URL) error {
	return Probe(ctx, client, &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"})
}
