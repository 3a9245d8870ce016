package route

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"strconv"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/auth"
	"pacfetch/pac"
)

// The handshakes are written out here because x/net's SOCKS client has no
// version 4, and reports a refusal, a wrong password and a dead proxy only as
// strings, where failover and the guard against lockouts must tell them apart.

var errVersion = errors.New("it does not speak this SOCKS version")

func (l link) dialSOCKS(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := l.dialEitherSOCKS(ctx, addr)
	if errors.Is(err, errVersion) {
		return nil, l.unreachable(ctx, err)
	}
	if err != nil && !fail.IsExplained(err) {
		return nil, l.lost(ctx, err)
	}
	return conn, err
}

// dialEitherSOCKS speaks the hop's version of SOCKS. For the bare keyword that is 4, and failing that 5.
func (l link) dialEitherSOCKS(ctx context.Context, addr string) (net.Conn, error) {
	state := l.router.proxy(l.hop)
	if l.hop.Kind == pac.SOCKS5 || state.onlySOCKS5.Load() {
		return l.socksHandshake(ctx, addr, l.socks5)
	}
	conn, err := l.socksHandshake(ctx, addr, l.socks4)
	// Generated PAC files write SOCKS for servers that speak only version 5.
	// With those the proxy resolves names, so a poisoned local answer is no obstacle.
	if l.hop.Kind != pac.SOCKS || !errors.Is(err, errVersion) && !fail.Is(err, fail.Policy) {
		return conn, err
	}
	conn, err5 := l.socksHandshake(ctx, addr, l.socks5)
	if errors.Is(err5, errVersion) {
		return nil, err
	}
	if err5 == nil {
		state.onlySOCKS5.Store(true)
	}
	return conn, err5
}

// socksHandshake connects to the proxy and runs one version's handshake.
func (l link) socksHandshake(
	ctx context.Context, addr string, handshake func(context.Context, net.Conn, string, uint16) error,
) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(addr)
	port, _ := strconv.ParseUint(portText, 10, 16)
	conn, err := l.dialProxy(ctx)
	if err != nil {
		return nil, err
	}
	if err := handshake(ctx, conn, host, uint16(port)); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// ask sends request and reads the first n bytes of the reply, which must open
// with version. Servers often just hang up on a version that they lack.
func (l link) ask(ctx context.Context, conn net.Conn, request []byte, version byte, n int) ([]byte, error) {
	reply := make([]byte, n)
	err := l.await(ctx, conn, func() error {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		if _, err := io.ReadFull(conn, reply[:1]); err != nil || reply[0] != version {
			return errVersion
		}
		_, err := io.ReadFull(conn, reply[1:])
		return err
	})
	return reply, err
}

func (l link) socks4(ctx context.Context, conn net.Conn, host string, port uint16) error {
	ip, err := l.resolveIPv4(ctx, host, port)
	if err != nil {
		return err
	}
	name := ""
	if !ip.IsValid() { // version 4a: the proxy resolves what this machine cannot
		ip, name = netip.AddrFrom4([4]byte{0, 0, 0, 1}), host+"\x00"
	}
	beginStage(ctx, "tunnel")
	request := append(binary.BigEndian.AppendUint16([]byte{4, 1}, port), ip.AsSlice()...)
	request = append(request, l.account().user...)
	reply, err := l.ask(ctx, conn, append(append(request, 0), name...), 0, 8)
	switch {
	case err != nil:
		return err
	case reply[1] == 0x5a:
		return nil
	case reply[1] == 0x5c || reply[1] == 0x5d:
		return fail.New(fail.ProxyAuth, "%v did not accept this user for %s", l.hop, host).
			WithFix("ask the proxy's administrator")
	}
	return fail.New(fail.ProxyRefused, "%v refused or could not reach %s:%d", l.hop, host, port).
		WithFix("check the address; if the proxy speaks SOCKS5, name it so and it will resolve names itself")
}

// resolveIPv4 returns host's address if the policy allows it, or the zero Addr if it has none.
func (l link) resolveIPv4(ctx context.Context, host string, port uint16) (netip.Addr, error) {
	beginStage(ctx, "DNS")
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	if len(ips) == 0 {
		return netip.Addr{}, nil
	}
	ip := ips[0].Unmap()
	return ip, l.checkAddr(host, netip.AddrPortFrom(ip, port))
}

func (l link) socks5(ctx context.Context, conn net.Conn, host string, port uint16) error {
	if err := l.greetSOCKS5(ctx, conn, host); err != nil {
		return err
	}
	beginStage(ctx, "tunnel")
	request := []byte{5, 1, 0}
	switch ip, err := netip.ParseAddr(host); {
	case err != nil:
		request = append(append(request, 3, byte(len(host))), host...)
	case ip.Is4():
		request = append(append(request, 1), ip.AsSlice()...)
	default:
		request = append(append(request, 4), ip.AsSlice()...)
	}
	reply, err := l.ask(ctx, conn, binary.BigEndian.AppendUint16(request, port), 5, 2)
	if errors.Is(err, errVersion) {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	if reply[1] != 0 {
		return socks5Refusal(l.hop, net.JoinHostPort(host, strconv.Itoa(int(port))), reply[1])
	}
	return l.await(ctx, conn, func() error { return skipBoundAddress(conn) })
}

func (l link) greetSOCKS5(ctx context.Context, conn net.Conn, host string) error {
	const none, password = 0, 2
	// A proxy that is offered a password may insist on it, so it is offered only one that is set or that it has asked for.
	account := l.account()
	offers := account.user+account.password != "" || l.router.proxy(l.hop).wantsLogin.Load()
	greeting := []byte{5, 1, none}
	if offers {
		greeting = []byte{5, 2, none, password}
	}
	reply, err := l.ask(ctx, conn, greeting, 5, 2)
	if err != nil || reply[1] == none {
		return err
	}
	beginStage(ctx, "authentication")
	switch {
	case !offers:
		return account.lacking(account.addr, host, socksLogin, auth.ErrNoPassword)
	case reply[1] != password:
		return fail.New(fail.ProxyAuth, "%v wants a login for %s by a method that pacfetch lacks", l.hop, host).
			WithFix("ask its administrator to allow user name and password")
	}
	p, err := account.find(ctx, account.addr)
	if err != nil {
		return account.lacking(account.addr, host, socksLogin, err)
	}
	return account.guarded(ctx, p, account.addr, host, func(context.Context, bool) error {
		user, secret := p.User, p.Secret
		if len(user) > 255 || len(secret) > 255 {
			return fail.New(fail.ProxyAuth, "the login for %v is longer than the 255 bytes that SOCKS5 allows", l.hop)
		}
		request := append(append([]byte{1, byte(len(user))}, user...), byte(len(secret)))
		status := make([]byte, 2)
		err := l.await(ctx, conn, func() error {
			if _, err := conn.Write(append(request, secret...)); err != nil {
				return err
			}
			_, err := io.ReadFull(conn, status)
			return err
		})
		if errors.Is(err, io.EOF) || err == nil && status[1] != 0 {
			return errRejected
		}
		return err
	})
}

// skipBoundAddress reads the rest of a successful reply.
func skipBoundAddress(conn net.Conn) error {
	head := make([]byte, 3) // reserved, address type, and the address's first byte
	if _, err := io.ReadFull(conn, head); err != nil {
		return err
	}
	rest := int64(head[2])
	switch head[1] {
	case 1:
		rest = net.IPv4len - 1
	case 4:
		rest = net.IPv6len - 1
	}
	_, err := io.CopyN(io.Discard, conn, rest+2)
	return err
}

func socks5Refusal(hop pac.Hop, addr string, code byte) error {
	why, fix := "a general failure", "check the host's spelling, and that the site is up"
	switch code {
	case 2:
		why, fix = "not allowed by its rules", "the network's policy blocks it; ask the proxy's administrator"
	case 3:
		why = "network unreachable"
	case 4:
		why = "host unreachable"
	case 5:
		why = "connection refused"
	case 6:
		why = "timed out"
	case 7, 8:
		why = "not supported"
	}
	return fail.New(fail.ProxyRefused, "%v refused %s: %s", hop, addr, why).WithFix(fix)
}
