package chromium

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/route"
)

// A writeGuard keeps a browser from sending anything but GET and HEAD, from a moment of its owner's choosing.
//
// Requests are held on the browser's own session, which sees those of every frame, popup and worker
// if it listens before they exist. It never sees WebSockets, so those are given a relay of their own.
// Plain HTTP shares that relay, because only a page's request can teach Chromium its credential.
type writeGuard struct {
	devtools *devtools
	plain    *driver.Gate
	on       atomic.Bool
	refused  atomic.Pointer[string] // the first request that was refused
	set      sync.Map               // the name and value of each cookie that a response has set
}

// guardWrites gives c a browser context that sends https through c's gate, and all else through the guard's.
func (c *Browser) guardWrites(ctx context.Context, client *route.Client) (*writeGuard, error) {
	plain, err := driver.NewGate(client)
	if err != nil {
		return nil, err
	}
	g := &writeGuard{devtools: c.devtools, plain: plain}
	c.devtools.writes.Store(g)
	if _, err := c.devtools.call(ctx, "", "Fetch.enable", nil); err != nil {
		return nil, err
	}
	// Chromium gives WebSockets to the proxy that is named for socks, whatever it speaks.
	proxies := fmt.Sprintf("https=%s;http=%s;socks=http://%[2]s", c.gate.Addr, plain.Addr)
	return g, cmp.Or(c.newContext(ctx, proxies, plain), plain.Open())
}

// begin is driver.Fetch.RefuseWrites.
func (g *writeGuard) begin() (refused func() string) {
	g.on.Store(true)
	g.plain.Relay.EndTunnels()
	return func() string { return *cmp.Or(g.refused.Load(), new(string)) }
}

// refuses reports whether a request is not to be sent, and notes it if so. g may be nil.
func (g *writeGuard) refuses(method, address string) bool {
	if g == nil || !g.on.Load() || method == http.MethodGet || method == http.MethodHead {
		return false
	}
	g.refused.CompareAndSwap(nil, new(fmt.Sprintf("%.20s %.200s", method, address)))
	return true
}

// noteResponse takes a response's header as DevTools gives it. g may be nil.
func (g *writeGuard) noteResponse(fields map[string]string) {
	if g == nil {
		return
	}
	for _, c := range cookie.Parse(headerOf(fields)) {
		g.set.Store([2]string{c.Name, c.Value}, true)
	}
}

func (g *writeGuard) setBySite(c cookie.Cookie) bool {
	_, ok := g.set.Load([2]string{c.Name, c.Value})
	return ok
}

// cutOff ends the connections of g's relay. g may be nil.
func (g *writeGuard) cutOff() {
	if g != nil {
		g.plain.Close()
	}
}

// close is for when the browser context is gone, and so has no request left to let through. g may be nil.
func (g *writeGuard) close() {
	if g != nil {
		g.devtools.post("", "Fetch.disable", nil)
		g.devtools.writes.Store(nil)
	}
}
