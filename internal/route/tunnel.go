package route

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/url"
	"sync"

	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// Dial returns a stream to u's host and port along u's route. Its errors are *fail.Error.
//
// hello may be nil. If not, it is called each time that a stream is open, and returns the caller's TLS
// hello or nil. Dial sends that, and takes the stream to work only once the site has answered it.
func (c *Client) Dial(ctx context.Context, u *url.URL, hello func() []byte) (conn net.Conn, err error) {
	if u, err = weburl.Canonical(u); err != nil {
		return nil, err
	}
	addr := weburl.HostPort(u)
	open := func(ctx context.Context, l link) (err error) {
		if conn, err = l.dial(ctx, addr); err != nil || hello == nil || hello() == nil {
			return err
		}
		if conn, err = greet(ctx, conn, hello()); err != nil {
			return handshakeError(addr, l.hop, err)
		}
		return nil
	}
	t := trip{Client: c, url: u, event: &Event{URL: weburl.Origin(u), Tunnel: true}}
	// A proxy that cut the hello off may have died. If so, a second try finds that out and takes the next hop.
	if err = t.run(ctx, open); errors.Is(err, errHelloCut) && t.event.Hop != (pac.Hop{Kind: pac.Direct}).String() {
		err = t.run(ctx, open)
	}
	return conn, err
}

// greet sends hello, and returns conn once something can be read from it. Otherwise it closes conn.
func greet(ctx context.Context, conn net.Conn, hello []byte) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	reader := bufio.NewReader(conn)
	_, err := conn.Write(hello)
	if err == nil {
		_, err = reader.Peek(1)
	}
	if !keep() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return Rejoin(conn, reader), nil
}

// A tunnel is an open stream, with the route that it was given.
type tunnel struct {
	net.Conn
	url   *url.URL
	route Decision
}

// Keep has Reset close conn, a stream to u, if u's route changes before release is called.
// A browser would otherwise go on sending page after page through it.
func (c *Client) Keep(ctx context.Context, u *url.URL, conn net.Conn) (release func()) {
	if c.access.Private { // which is never reset
		return func() {}
	}
	d, _ := c.route(ctx, u)
	t := &tunnel{conn, u, d}
	c.tunnels.Store(t, nil)
	return func() { c.tunnels.Delete(t) }
}

func (c *Client) endOutdated(ctx context.Context) {
	var asking sync.WaitGroup // all at once, as a script may wait for a name
	for key := range c.tunnels.Range {
		asking.Go(func() {
			t := key.(*tunnel)
			if d, _ := c.route(ctx, t.url); d.String() != t.route.String() {
				_ = t.Close()
			}
		})
	}
	asking.Wait()
}
