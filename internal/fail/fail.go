// Package fail defines the kinds of failure that pacfetch reports, and the
// error type that carries one from where it is known to where it is shown.
package fail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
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
	Unreadable       Kind = "unreadable"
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
// An error among args loses its full stop, which all of Windows' have.
func New(kind Kind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	cause := err.Error()
	for _, arg := range args {
		if _, ok := arg.(error); ok {
			words := fmt.Sprint(arg)
			cause = strings.Replace(cause, words, asClause(words), 1)
		}
	}
	return &Error{Kind: kind, Cause: cause, wrapped: errors.Unwrap(err)}
}

// asClause returns a sentence without its full stop. An ellipsis stays, as does the folder ".".
func asClause(sentence string) string {
	if clause, ok := strings.CutSuffix(sentence, "."); ok && strings.TrimRight(clause, `. /\`) == clause {
		return clause
	}
	return sentence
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
	return asClause(e.Cause) + "; " + e.Fix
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

// IsExplained reports whether err is already fit to show: whether it holds an Error.
func IsExplained(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}
