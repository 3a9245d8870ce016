package source

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// Polling works alike on every system and costs a fraction of a millisecond.
	networkPoll = time.Second
	// A longer gap between polls means the machine slept. It may wake on
	// another network with the same address.
	sleepGap = time.Minute
)

// WatchNetwork calls onChange whenever the machine's addresses or routes change, as
// when a VPN comes up, and when it wakes from sleep. It returns when ctx ends.
func WatchNetwork(ctx context.Context, onChange func()) {
	ticker := time.NewTicker(networkPoll)
	defer ticker.Stop()
	watchNetwork(ctx, ticker.C, activeAddrs, routeTable, onChange)
}

func watchNetwork(
	ctx context.Context, ticks <-chan time.Time,
	list func() ([]net.Addr, error), table func() ([]route, error), onChange func(),
) {
	addrs, _ := list()
	routes, _ := table()
	lastPaths := paths(routes)
	last, lastPoll := networks(addrs), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			addrs, err := list()
			if err != nil {
				continue
			}
			current, currentPaths := networks(addrs), lastPaths
			if routes, err := table(); err == nil { // a sandbox may hide the table and show the addresses
				currentPaths = paths(routes)
			}
			// Round(0) selects the wall clock: the monotonic one stops during sleep.
			slept := now.Round(0).Sub(lastPoll) > sleepGap
			if slept || !slices.Equal(current, last) || !slices.Equal(currentPaths, lastPaths) {
				onChange()
			}
			last, lastPaths, lastPoll = current, currentPaths, now
		}
	}
}

// activeAddrs lists the addresses of the interfaces that are up and connected.
func activeAddrs() ([]net.Addr, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var all []net.Addr
	for _, ifi := range interfaces {
		if ifi.Flags&net.FlagRunning == 0 {
			continue
		}
		addrs, err := ifi.Addrs()
		if err != nil {
			return nil, err
		}
		all = append(all, addrs...)
	}
	return all, nil
}

// networks reduces addrs to what identifies the networks joined. It leaves out
// what changes by itself: the link-local addresses of containers' interfaces,
// and the random half of IPv6 addresses.
func networks(addrs []net.Addr) []netip.Prefix {
	var list []netip.Prefix
	for _, addr := range addrs {
		p, err := netip.ParsePrefix(addr.String())
		if err != nil || !p.Addr().IsGlobalUnicast() {
			continue
		}
		if p.Addr().Is6() {
			p = netip.PrefixFrom(p.Addr(), 64).Masked()
		}
		list = append(list, p)
	}
	slices.SortFunc(list, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return slices.Compact(list)
}
