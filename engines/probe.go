package engines

import (
	"context"
	"net/http"
	"net/url"

	"pacfetch/internal/route"
)

// Probe has the built-in engine explain why another has failed to load u. It returns nil if it meets no fault.
// It asks only for the head, with no login or cookie, and stays out of client's trace.
func Probe(ctx context.Context, client *route.Client, u *url.URL) error {
	sibling := client.Anonymous()
	_, err := exchange{client: sibling, transport: sibling, method: http.MethodHead, Request: Request{URL: u}}.try(ctx)
	return err
}

// ProbeTLS is Probe for a site that was never asked for u, as its handshake failed. It does not ask for u either.
func ProbeTLS(ctx context.Context, client *route.Client, u *url.URL) error {
	return Probe(ctx, client, &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"})
}
