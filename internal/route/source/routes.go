package source

import (
	"cmp"
	"net/netip"
	"slices"
)

// A route is an entry of the routing table, less its counters and lifetimes.
type route struct {
	to      netip.Prefix
	gateway netip.Addr
	link    int // the interface's index
}

// paths reduces routes to those that lead to other machines. It leaves out what
// comes and goes with containers' interfaces and temporary IPv6 addresses.
func paths(routes []route) []route {
	routes = slices.DeleteFunc(routes, func(r route) bool {
		ip := r.to.Addr()
		return !ip.IsGlobalUnicast() && !ip.IsUnspecified() || ip.Is6() && r.to.IsSingleIP()
	})
	slices.SortFunc(routes, func(a, b route) int {
		return cmp.Or(a.to.Compare(b.to), a.gateway.Compare(b.gateway), a.link-b.link)
	})
	return routes
}
