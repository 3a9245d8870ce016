package source

import (
	"net"
	"net/netip"
	"syscall"

	rib "golang.org/x/net/route"
)

func routeTable() (routes []route, _ error) {
	dump, err := rib.FetchRIB(syscall.AF_UNSPEC, rib.RIBTypeRoute, 0)
	if err != nil {
		return nil, err
	}
	messages, err := rib.ParseRIB(rib.RIBTypeRoute, dump)
	if err != nil {
		return nil, err
	}
	// The table also holds neighbours, and a clone for each host contacted.
	const learnt = syscall.RTF_LLINFO | syscall.RTF_WASCLONED | syscall.RTF_DYNAMIC
	for _, message := range messages {
		m, ok := message.(*rib.RouteMessage)
		if !ok || m.Flags&learnt != 0 || len(m.Addrs) <= syscall.RTAX_NETMASK {
			continue
		}
		to := addrOf(m.Addrs[syscall.RTAX_DST])
		bits, _ := net.IPMask(addrOf(m.Addrs[syscall.RTAX_NETMASK]).AsSlice()).Size()
		if m.Flags&syscall.RTF_HOST != 0 {
			bits = to.BitLen()
		}
		routes = append(routes, route{netip.PrefixFrom(to, bits), addrOf(m.Addrs[syscall.RTAX_GATEWAY]), m.Index})
	}
	return routes, nil
}

func addrOf(a rib.Addr) netip.Addr {
	switch a := a.(type) {
	case *rib.Inet4Addr:
		return netip.AddrFrom4(a.IP)
	case *rib.Inet6Addr:
		return netip.AddrFrom16(a.IP)
	}
	return netip.Addr{}
}
