package testnet

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"sync"
	"testing"
)

// A WireRequest is a request without a body, as it was sent.
type WireRequest struct {
	Conn           int // counts the server's connections
	Method, Target string
	Header         http.Header
}

// ServeWire answers each request on ln with the bytes that reply returns, valid
// or not, and keeps the connection if it says so. Unlike a Site, it takes any
// target, so it can stand for a proxy that passes everything on as it is.
func ServeWire(t testing.TB, ln net.Listener, reply func(WireRequest) (response string, keep bool)) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		ln.Close()
		wg.Wait()
	})
	wg.Go(func() {
		for n := 0; ; n++ {
			conn, err := ln.Accept()
			if err != nil {
				return
			}
			wg.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				for reader := textproto.NewReader(bufio.NewReader(conn)); ; {
					line, _ := reader.ReadLine()
					header, err := reader.ReadMIMEHeader()
					words := strings.Split(line, " ")
					if err != nil || len(words) != 3 {
						return
					}
					response, keep := reply(WireRequest{n, words[0], words[1], http.Header(header)})
					if _, err := io.WriteString(conn, response); err != nil || !keep {
						return
					}
				}
			})
		}
	})
}
