// Package pac evaluates proxy auto-config scripts as Chromium does.
//
// A script runs in-process, on QuickJS, with the standard helper functions and
// Microsoft's IPv6 ones. It can look names up and read the clock, and has no
// other access to the machine. Its time, memory and stack are limited. It runs
// as written: its source is never examined or changed, and no answer is remembered.
// The gopac library is not used, because it fails on many real files.
//
// The module is named pacfetch, which is not an address that Go can download.
// To import this package, point a replace line at a copy of the source:
//
//	require pacfetch v0.0.0
//	replace pacfetch => ../pacfetch
package pac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"time"

	"pacfetch/internal/weburl"
)

// MaxSize is the size in bytes of the largest script that Load accepts.
const MaxSize = 16 << 20

// ErrClosed is returned when a Script that has been closed would have to run.
var ErrClosed = errors.New("the script is closed")

// Options connect a script to the world. The zero value uses the real one.
// The functions must be safe for concurrent use.
type Options struct {
	// Resolve looks up a host name. If nil, the system's resolver does.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// LocalAddrs returns the machine's addresses, the preferred one first.
	// If nil, they come from the routing table and the interfaces.
	LocalAddrs func() []netip.Addr
	// Now is the clock of timeRange, weekdayRange and dateRange; its location is
	// their local time. If nil, it is time.Now. Date always reads the system's clock.
	Now func() time.Time
	// Alert receives the text that the script passes to alert or console.log,
	// without control characters. If nil, it is discarded.
	Alert func(message string)
	// Timeout bounds the script's top-level code and each call, waits for
	// Resolve included. Zero means 4 seconds.
	Timeout time.Duration
}

func (o Options) withDefaults() Options {
	if o.Resolve == nil {
		o.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if o.LocalAddrs == nil {
		o.LocalAddrs = localAddrs
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Alert == nil {
		o.Alert = func(string) {}
	}
	o.Timeout = cmp.Or(o.Timeout, 4*time.Second)
	return o
}

// An Error is a fault in a script.
type Error struct {
	// Line counts from 1. It is 0 if unknown.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// A Script is a loaded PAC file. It is safe for concurrent use.
//
// Global variables keep their values from call to call, as in a browser. But
// while one call is held up, by a slow lookup or an endless loop, others run
// on further copies of the script, each with globals of its own.
type Script struct {
	pool *pool
}

// Load compiles source, runs its top-level code and checks that it defines
// FindProxyForURL or FindProxyForURLEx. The source is UTF-8, or UTF-16 with a
// byte order mark. Other bytes do no harm in a comment. The error is an [*Error], or ctx's.
func Load(ctx context.Context, source []byte, opts Options) (*Script, error) {
	text, err := decode(source)
	if err != nil {
		return nil, err
	}
	prog, err := await(ctx, compileTimeout, func() (*program, error) { return compile(text) })
	if err != nil {
		return nil, err
	}
	s := &Script{pool: newPool(prog, opts.withDefaults())}
	if _, err := s.pool.run(ctx, func(*vm) (string, error) { return "", nil }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// FindProxy returns the script's answer for u, which the script sees as
// [ScriptURL] gives it. An answer of null is returned as "". Pass the answer to
// [ParseResult]. The error is an [*Error], ErrClosed, or ctx's.
//
// Browsers never consult a script about loopback and link-local hosts. That
// rule is left to the caller.
func (s *Script) FindProxy(ctx context.Context, u *url.URL) (raw string, err error) {
	scriptURL, host := ScriptURL(u), weburl.Fold(u.Hostname())
	return s.pool.run(ctx, func(v *vm) (string, error) { return v.findProxy(scriptURL, host) })
}

// Close frees the script's memory, which the garbage collector does not manage.
// Calls that are already running finish first, but Close does not wait for them.
func (s *Script) Close() { s.pool.close() }
