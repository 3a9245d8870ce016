// Package fail defines the kinds of failure that pacfetch reports, and the
// error type that carries one from where it is known to where it is shown.
package fail

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// A Kind says what failed, in a word that programs may branch on.
type Kind string

// The kinds. docs/troubleshooting.md has a row for each.
const (
	Invalid          Kind = "invalid"
	Policy           Kind = "policy"
	Robots           Kind = "robots"
	PAC              Kind = "pac"
	DNS              Kind = "dns"
	Connect          Kind = "connect"
	ProxyUnreachable Kind = "proxy_unreachable"
	ProxyAuth        Kind = "proxy_auth"
	ProxyRefused     Kind = "proxy_refused"
	TLS              Kind = "tls"
	Timeout          Kind = "timeout"
	HTTP             Kind = "http"
	TooLarge         Kind = "too_large"
	Engine           Kind = "engine"
	Unsupported      Kind = "unsupported"
	Login            Kind = "login"
	Blocked          Kind = "blocked"
	Unrendered       Kind = "unrendered"
	Incomplete       Kind = "incomplete"
)

// An Error is a failure fit to show a user. It never holds a secret.
type Error struct {
	Kind Kind
	// Cause says what happened, naming the host and the hop where there is one.
	Cause string
	// Fix says what to do about it. It may be empty.
	Fix string

	wrapped error
}

// New returns an Error whose Cause is formatted as by fmt.Errorf, %w included.
func New(kind Kind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Cause: err.Error(), wrapped: errors.Unwrap(err)}
}

// WithFix returns a copy of e that advises fix.
func (e *Error) WithFix(fix string) *Error {
	c := *e
	c.Fix = fix
	return &c
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Fix
}

func (e *Error) Unwrap() error { return e.wrapped }

// From returns the Error in err's chain. Failing that it describes err as a
// Timeout if a deadline caused it, and else with the fallback kind.
func From(err error, fallback Kind) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		fallback = Timeout
	}
	return New(fallback, "%w", err)
}

// Is reports whether err's chain holds an Error of the given kind.
func Is(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}
