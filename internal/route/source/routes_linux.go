package source

import (
	"encoding/binary"
	"net/netip"
	"syscall"
)

// routeTable lists the routes of every table, since WireGuard and Tailscale keep theirs apart from the main one.
func routeTable() (routes []route, _ error) {
	dump, err := syscall.NetlinkRIB(syscall.RTM_GETROUTE, syscall.AF_UNSPEC)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseNetlinkMessage(dump)
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		var header syscall.RtMsg
		_, err := binary.Decode(m.Data, binary.NativeEndian, &header)
		// Clones are what the kernel has learnt about single hosts.
		if err != nil || m.Header.Type != syscall.RTM_NEWROUTE || header.Flags&syscall.RTM_F_CLONED != 0 {
			continue
		}
		attrs, err := syscall.ParseNetlinkRouteAttr(&m)
		if err != nil {
			return nil, err
		}
		var r route
		to := netip.IPv4Unspecified()
		if header.Family == syscall.AF_INET6 {
			to = netip.IPv6Unspecified()
		}
		for _, a := range attrs {
			switch a.Attr.Type {
			case syscall.RTA_DST:
				to, _ = netip.AddrFromSlice(a.Value)
			case syscall.RTA_GATEWAY:
				r.gateway, _ = netip.AddrFromSlice(a.Value)
			case syscall.RTA_OIF:
				r.link = int(binary.NativeEndian.Uint32(a.Value))
			}
		}
		r.to = netip.PrefixFrom(to, int(header.Dst_len))
		routes = append(routes, r)
	}
	return routes, nil
}
