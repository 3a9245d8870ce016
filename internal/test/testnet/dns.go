package testnet

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// A DNS is the name server of a restricted network. It resolves direct.test,
// localhost and the names under them to 127.0.0.1, and no other name.
type DNS struct {
	Addr string // UDP

	mu    sync.Mutex
	asked []string
	set   map[string]bool
}

// NewDNS starts a DNS.
func NewDNS(t testing.TB) *DNS {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	d := &DNS{Addr: conn.LocalAddr().String()}
	var wg sync.WaitGroup
	wg.Go(func() {
		buf := make([]byte, 1500)
		for {
			n, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			if reply, err := d.answer(buf[:n]); err == nil {
				_, _ = conn.WriteTo(reply, from) // the client asks again
			}
		}
	})
	t.Cleanup(func() {
		conn.Close()
		wg.Wait()
	})
	return d
}

func (d *DNS) answer(query []byte) ([]byte, error) {
	var m dnsmessage.Message
	if err := m.Unpack(query); err != nil {
		return nil, err
	}
	m.Response, m.Authoritative, m.RecursionAvailable, m.Additionals = true, true, true, nil
	for _, q := range m.Questions {
		name := strings.TrimSuffix(strings.ToLower(q.Name.String()), ".")
		d.mu.Lock()
		d.asked = append(d.asked, name)
		resolves := d.set[name]
		d.mu.Unlock()
		switch {
		case !resolves && !strings.HasSuffix("."+name, ".direct.test") && !strings.HasSuffix("."+name, ".localhost"):
			m.RCode = dnsmessage.RCodeNameError
		case q.Type == dnsmessage.TypeA:
			m.Answers = append(m.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
				Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
			})
		}
	}
	return m.Pack()
}

// Offer replaces the other names that d resolves to 127.0.0.1, as joining or leaving a network does.
func (d *DNS) Offer(names ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.set = make(map[string]bool)
	for _, name := range names {
		d.set[name] = true
	}
}

// Resolver returns a resolver that asks only d.
func (d *DNS) Resolver() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", d.Addr)
	}}
}

// Asked reports whether name has been looked up.
func (d *DNS) Asked(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.asked, name)
}

// A test's own process asks no name server, so that no lookup leaves the machine.
func init() {
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the tests have no name server")
	}
}
