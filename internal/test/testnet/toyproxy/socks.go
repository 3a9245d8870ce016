package toyproxy

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A fields reads the parts of a SOCKS message. After an error it returns zeros.
type fields struct {
	r   *bufio.Reader
	err error
}

func (f *fields) bytes(n int) []byte {
	b := make([]byte, n)
	if f.err == nil {
		_, f.err = io.ReadFull(f.r, b)
	}
	return b
}

func (f *fields) byte() byte      { return f.bytes(1)[0] }
func (f *fields) counted() []byte { return f.bytes(int(f.byte())) }
func (f *fields) port() string    { return strconv.Itoa(int(binary.BigEndian.Uint16(f.bytes(2)))) }

func (f *fields) terminated() string {
	var b []byte
	if f.err == nil {
		b, f.err = f.r.ReadSlice(0)
	}
	return strings.TrimSuffix(string(b), "\x00")
}

func (p *Proxy) serveSOCKS4(ctx context.Context, c client) {
	f := fields{r: c.r}
	if f.byte() != 4 || f.byte() != 1 {
		return
	}
	port, ip, user := f.port(), net.IP(f.bytes(4)), f.terminated()
	host := ip.String()
	if strings.HasPrefix(host, "0.0.0.") {
		host = f.terminated()
	}
	if f.err != nil {
		return
	}
	const bound = "\x00\x00\x00\x00\x00\x00"
	server, err := p.connect(ctx, Request{Method: http.MethodConnect, Target: net.JoinHostPort(host, port), User: user})
	if err != nil {
		c.send("\x00\x5b" + bound)
		return
	}
	tunnel(ctx, c, server, "\x00\x5a"+bound)
}

func (p *Proxy) serveSOCKS5(ctx context.Context, c client) {
	f := &fields{r: c.r}
	req := Request{Method: http.MethodConnect}
	if f.byte() != 5 || !p.greetSOCKS5(c, f, &req) || string(f.bytes(3)) != "\x05\x01\x00" {
		return
	}
	var host string
	switch f.byte() {
	case 1:
		host = net.IP(f.bytes(net.IPv4len)).String()
	case 3:
		host = string(f.counted())
	case 4:
		host = net.IP(f.bytes(net.IPv6len)).String()
	}
	req.Target = net.JoinHostPort(host, f.port())
	if f.err != nil {
		return
	}
	const bound = "\x00\x01\x00\x00\x00\x00\x00\x00"
	switch server, err := p.connect(ctx, req); {
	case err == nil:
		tunnel(ctx, c, server, "\x05\x00"+bound)
	case errors.Is(err, errDenied):
		c.send("\x05\x02" + bound)
	case errors.Is(err, errUnknown):
		c.send("\x05\x04" + bound)
	default:
		c.send("\x05\x05" + bound)
	}
}

// greetSOCKS5 agrees on a method and reads any credentials into req.
// A wrong password is recorded as a request without a target.
func (p *Proxy) greetSOCKS5(c client, f *fields, req *Request) bool {
	const userAndPassword = 2
	methods := f.counted()
	if p.opts.User == "" {
		return c.send("\x05\x00")
	}
	if !slices.Contains(methods, userAndPassword) {
		c.send("\x05\xff")
		return false
	}
	if !c.send("\x05\x02") || f.byte() != 1 {
		return false
	}
	req.User = string(f.counted())
	req.Password = string(f.counted())
	if !p.authorized(*req) && p.admit(*req) != nil {
		c.send("\x01\x01")
		return false
	}
	return c.send("\x01\x00")
}
