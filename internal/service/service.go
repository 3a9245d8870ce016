// Package service calls the HTTP services that the settings name, such as a
// SearXNG or an Ollama, along their routes.
package service

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/version"
	"pacfetch/internal/weburl"
)

const maxReplyBytes = 8 << 20

// Config describes a service.
type Config struct {
	// URL is its address. A login there is sent as Basic authentication, and a query with every request.
	URL string
	// Key, if set, is sent as a bearer token.
	Key string
	// Timeout bounds each request.
	Timeout time.Duration
	// URLFlag and TimeoutFlag name the settings, for errors.
	URLFlag, TimeoutFlag string
}

// An Endpoint is a service to call. It is safe for concurrent use.
type Endpoint struct {
	cfg    Config
	router *route.Router
	base   *url.URL
}

// New returns the Endpoint that cfg describes. People paste the address of a
// call as often as the service's own, so a path that ends in one of calls loses it.
func New(router *route.Router, cfg Config, calls ...string) (*Endpoint, error) {
	address := cfg.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address // local services rarely have TLS
	}
	base, err := weburl.Parse(address)
	if err != nil {
		// The address is not repeated, as it may hold a secret.
		return nil, fail.New(fail.Invalid, "%s is not an http or https URL", cfg.URLFlag).
			WithFix("write it as http://host:port")
	}
	base.Path, base.RawPath, base.Fragment = strings.TrimRight(base.Path, "/"), "", ""
	for _, call := range calls {
		base.Path = strings.TrimSuffix(base.Path, call)
	}
	return &Endpoint{cfg: cfg, router: router, base: base}, nil
}

// String returns the address without its login or query.
func (e *Endpoint) String() string { return e.base.Scheme + "://" + e.base.Host + e.base.EscapedPath() }

// A Reply is a service's whole response. It may be a redirect, since none is followed.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Get asks for path, under the service's own.
func (e *Endpoint) Get(ctx context.Context, path string, query url.Values) (Reply, error) {
	return e.do(ctx, http.MethodGet, path, query, nil)
}

// Post sends body, as JSON, to path at e.
func Post[T any](ctx context.Context, e *Endpoint, path string, body T) (Reply, error) {
	return e.do(ctx, http.MethodPost, path, nil, []byte(text.JSON(body)))
}

func (e *Endpoint) do(parent context.Context, method, path string, query url.Values, body []byte) (Reply, error) {
	ctx, cancel := context.WithTimeout(parent, e.cfg.Timeout)
	defer cancel()
	req, err := e.request(ctx, method, path, query, body)
	if err != nil {
		return Reply{}, err
	}
	reply, err := e.send(req)
	switch {
	case err == nil || parent.Err() != nil:
		return reply, err
	case ctx.Err() != nil:
		return reply, fail.New(fail.Timeout, "%v did not answer within %v", e, e.cfg.Timeout).
			WithFix("raise " + e.cfg.TimeoutFlag)
	case fail.Is(err, fail.Connect):
		return reply, fail.From(err, fail.Connect).WithFix("start the service, or correct " + e.cfg.URLFlag)
	}
	return reply, err
}

func (e *Endpoint) request(
	ctx context.Context, method, path string, query url.Values, body []byte,
) (*http.Request, error) {
	all := e.base.Query()
	maps.Copy(all, query)
	req, err := http.NewRequestWithContext(ctx, method, e.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = all.Encode()
	// SearXNG's limiter turns away a client that lacks any of these.
	req.Header.Set("User-Agent", "pacfetch/"+version.String())
	req.Header.Set("Accept", "application/json, text/html;q=0.1")
	req.Header.Set("Accept-Encoding", "gzip")
	req.Header.Set("Accept-Language", "*")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if password, _ := e.base.User.Password(); e.base.User != nil {
		req.SetBasicAuth(e.base.User.Username(), password)
	} else if e.cfg.Key != "" {
		req.Header.Set("Authorization", "Bearer "+e.cfg.Key)
	}
	return req, nil
}

func (e *Endpoint) send(req *http.Request) (Reply, error) {
	resp, event, err := e.router.Client(route.Access{Service: true}).Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	if event.Failure != nil {
		return Reply{}, event.Failure
	}
	body, err := readBody(resp)
	switch {
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return Reply{}, fail.New(fail.HTTP, "%v sent a damaged reply: %w", e, err).WithFix("try again")
	case err != nil:
		return Reply{}, route.Describe(err, e.base.Host, event.Hop)
	case len(body) > maxReplyBytes:
		return Reply{}, fail.New(fail.TooLarge, "%v sent more than %d bytes", e, maxReplyBytes).
			WithFix("check " + e.cfg.URLFlag)
	}
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

func readBody(resp *http.Response) ([]byte, error) {
	var r io.Reader = resp.Body
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		r = z
	}
	return io.ReadAll(io.LimitReader(r, maxReplyBytes+1))
}

// Message returns the service's own words for a failure, fit to show, or else the name of the status.
func (e *Endpoint) Message(r Reply) string {
	// Servers write {"error":"..."}, {"error":{"message":"..."}} or {"message":"..."}.
	var outer struct {
		Error   json.RawMessage
		Message string
	}
	_ = json.Unmarshal(r.Body, &outer)
	if json.Unmarshal(outer.Error, &outer.Message) != nil {
		_ = json.Unmarshal(outer.Error, &outer)
	}
	s := outer.Message
	if s == "" {
		return http.StatusText(r.Status)
	}
	password, _ := e.base.User.Password()
	for _, secret := range []string{e.cfg.Key, password} {
		if secret != "" {
			s = strings.ReplaceAll(s, secret, "***")
		}
	}
	return text.Brief(s, 300)
}

// Unexpected describes a reply that the caller has no better words for.
func (e *Endpoint) Unexpected(r Reply) *fail.Error {
	switch r.Status / 100 {
	case 2:
		return fail.New(fail.HTTP, "%v did not answer with the JSON expected", e).WithFix("check " + e.cfg.URLFlag)
	case 3:
		target := "another address"
		if u, err := weburl.Resolve(e.base, r.Header.Get("Location")); err == nil {
			target = text.Brief(u.Scheme+"://"+u.Host+u.EscapedPath(), 200)
		}
		return fail.New(fail.HTTP, "%v redirects to %s, which is not followed", e, target).
			WithFix("give the service's final address as " + e.cfg.URLFlag)
	}
	err := fail.New(fail.HTTP, "%v answered %d: %s", e, r.Status, e.Message(r))
	if r.Status >= 500 {
		return err.WithFix("try again, or read the service's log")
	}
	return err.WithFix("check " + e.cfg.URLFlag)
}
