package pac

import (
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

var (
	//go:embed helpers.js
	helpersJS string
	//go:embed regexp.js
	regexpJS string
)

// maxAlerts bounds what one call, perhaps an endless loop, can write to the log.
const maxAlerts = 100

// native runs the helper named by its first argument, for helpers.js.
func (v *vm) native(values []any) (any, error) {
	args := make([]string, len(values))
	for i, value := range values {
		args[i], _ = value.(string)
	}
	name, args := args[0], args[1:]
	padded := slices.Concat(args, []string{"", ""}) // a missing argument reads as empty
	switch name {
	case "isInNetEx":
		return isInNetEx(padded[0], padded[1]), nil
	case "sortIpAddressList":
		if sorted, ok := sortAddrList(padded[0]); ok {
			return sorted, nil
		}
		return false, nil
	case "dnsResolve":
		return firstIPv4(v.resolve(padded[0]), ""), nil
	case "dnsResolveEx":
		return joinAddrs(v.resolve(padded[0])), nil
	case "myIpAddress":
		return firstIPv4(v.world.localAddrs(), "127.0.0.1"), nil
	case "myIpAddressEx":
		return joinAddrs(v.world.localAddrs()), nil
	case "weekdayRange":
		return weekdayRange(inZone(v.world.Now(), args)), nil
	case "dateRange":
		return dateRange(inZone(v.world.Now(), args)), nil
	case "timeRange":
		return timeRange(inZone(v.world.Now(), args))
	case "alert":
		v.alerts++
		if v.alerts <= maxAlerts {
			v.world.Alert(printable(strings.Join(args, " ")))
		}
		return nil, nil
	}
	return nil, fmt.Errorf("no helper is named %s", name)
}

// printable returns the start of a script's text, made safe for a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.500s", s))
}

func firstIPv4(addrs []netip.Addr, fallback string) string {
	if i := slices.IndexFunc(addrs, netip.Addr.Is4); i >= 0 {
		return addrs[i].String()
	}
	return fallback
}

func joinAddrs(addrs []netip.Addr) string {
	texts := make([]string, len(addrs))
	for i, addr := range addrs {
		texts[i] = addr.String()
	}
	return strings.Join(texts, ";")
}

// isInNetEx reports whether an address is within a prefix. Like Chromium it
// resolves no names, and compares across families as IPv4-mapped addresses.
func isInNetEx(address, prefix string) bool {
	ip, err := netip.ParseAddr(address)
	network, prefixErr := netip.ParsePrefix(prefix)
	if err != nil || prefixErr != nil {
		return false
	}
	if network.Addr().Is4() {
		return network.Contains(ip.Unmap())
	}
	return network.Contains(netip.AddrFrom16(ip.As16()))
}

// sortAddrList sorts addresses separated by semicolons, IPv6 first, keeping their spelling.
func sortAddrList(list string) (sorted string, ok bool) {
	texts := strings.FieldsFunc(strings.Join(strings.Fields(list), ""), func(r rune) bool { return r == ';' })
	for _, text := range texts {
		if _, err := netip.ParseAddr(text); err != nil {
			return "", false
		}
	}
	slices.SortStableFunc(texts, func(x, y string) int {
		a, b := netip.MustParseAddr(x), netip.MustParseAddr(y)
		if a.Is4() != b.Is4() {
			return b.Compare(a)
		}
		return a.Compare(b)
	})
	return strings.Join(texts, ";"), len(texts) > 0
}
