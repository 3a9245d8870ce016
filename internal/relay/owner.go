package relay

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"regexp"

	"pacfetch/internal/textfile"
)

// maxTableBytes is room for some 200,000 sockets.
const maxTableBytes = 32 << 20

// ownedBy reports whether the user uid holds the client's end of an IPv4
// connection within this machine. Only Linux tells, so elsewhere it is false.
func ownedBy(uid int, client, server string) bool {
	// The columns are the two ends, the state, three counters and the owner. The
	// state must be 01, established: a socket that was closed is listed as root's.
	row := regexp.MustCompile(fmt.Sprintf(`: %s %s 01 \S+ \S+ \S+ +%d `, addrPattern(client), addrPattern(server), uid))
	// Java reaches IPv4 addresses from IPv6 sockets.
	for _, path := range []string{"/proc/net/tcp6", "/proc/net/tcp"} {
		if table, _ := textfile.ReadRaw(path, maxTableBytes); row.Match(table) {
			return true
		}
	}
	return false
}

// addrPattern matches an IPv4 address and port as either table writes them.
func addrPattern(addr string) string {
	end := netip.MustParseAddrPort(addr)
	return fmt.Sprintf("(0{16}FFFF0000)?%08X:%04X", binary.NativeEndian.Uint32(end.Addr().AsSlice()), end.Port())
}
