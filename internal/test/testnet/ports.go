package testnet

import (
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Listen returns a loopback listener that is closed when the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { ln.Close() })
	return ln
}

// portCounter starts at random, to keep test processes apart.
var portCounter = sync.OnceValue(func() *atomic.Uint32 {
	var n atomic.Uint32
	n.Store(rand.Uint32N(1 << 30))
	return &n
})

// FreePort returns a port for a program that cannot choose its own. It lies
// below the range that the kernel hands out, so no other socket will drift onto it.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 12000 + int(portCounter().Add(1)%20000)
		if ln, err := net.Listen("tcp", loopback(port)); err == nil {
			ln.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

// DeadAddr returns an address that refuses connections for as long as the test runs.
func DeadAddr(t testing.TB) string {
	t.Helper()
	// The near end of a connection holds its port without listening on it.
	d := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := d.Dial("tcp", Listen(t).Addr().String())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// A Hanger accepts connections and never answers.
type Hanger struct {
	Addr     string
	accepted atomic.Int64
}

// NewHanger starts a Hanger.
func NewHanger(t testing.TB) *Hanger {
	t.Helper()
	ln := Listen(t)
	h := &Hanger{Addr: ln.Addr().String()}
	var wg sync.WaitGroup
	wg.Go(func() {
		var held []net.Conn
		for {
			conn, err := ln.Accept()
			if err != nil {
				break
			}
			h.accepted.Add(1)
			held = append(held, conn)
		}
		for _, conn := range held {
			conn.Close()
		}
	})
	t.Cleanup(func() {
		ln.Close()
		wg.Wait()
	})
	return h
}

// Accepted returns the number of connections made to h.
func (h *Hanger) Accepted() int { return int(h.accepted.Load()) }

func listening(addr string) bool {
	conn, err := net.DialTimeout("tcp", addr, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
