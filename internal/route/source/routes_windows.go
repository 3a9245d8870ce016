package source

import (
	"net/netip"
	"unsafe"

	"golang.org/x/sys/windows"
)

func routeTable() (routes []route, _ error) {
	var table *windows.MibIpForwardTable2
	if err := windows.GetIpForwardTable2(windows.AF_UNSPEC, &table); err != nil {
		return nil, err
	}
	defer windows.FreeMibTable(unsafe.Pointer(table))
	for _, row := range table.Rows() {
		to := netip.PrefixFrom(addrOf(&row.DestinationPrefix.Prefix), int(row.DestinationPrefix.PrefixLength))
		routes = append(routes, route{to, addrOf(&row.NextHop), int(row.InterfaceIndex)})
	}
	return routes, nil
}

func addrOf(a *windows.RawSockaddrInet) netip.Addr {
	if a.Family == windows.AF_INET6 {
		return netip.AddrFrom16((*windows.RawSockaddrInet6)(unsafe.Pointer(a)).Addr)
	}
	return netip.AddrFrom4((*windows.RawSockaddrInet4)(unsafe.Pointer(a)).Addr)
}
