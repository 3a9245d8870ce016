package source

import (
	"context"
	"net"
	"regexp"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/textfile"
)

// resolverLag is how long Go's resolver may go on using a resolv.conf that has been replaced.
const resolverLag = 5 * time.Second

// NameServers lets Go's resolver follow a VPN at once. Until the resolver
// has read its file again, it is given the new name servers for the old.
type NameServers struct {
	// File is the path of resolv.conf.
	File string

	mu           sync.Mutex
	old, current []string
	changed      time.Time
}

// Dial is a [net.Resolver]'s Dial.
func (n *NameServers) Dial(ctx context.Context, network, server string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(server)
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(n.successor(host), port))
}

// successor returns the name server that has just taken host's place in the file, or else host.
func (n *NameServers) successor(host string) string {
	text, _ := textfile.ReadRaw(n.File, 1<<20)
	var listed []string
	for _, line := range regexp.MustCompile(`(?m)^nameserver\s+(\S+)`).FindAllSubmatch(text, -1) {
		listed = append(listed, string(line[1]))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if listed != nil && !slices.Equal(listed, n.current) {
		n.old, n.current, n.changed = n.current, listed, time.Now()
	}
	if i := slices.Index(n.old, host); i >= 0 && time.Since(n.changed) < resolverLag {
		return n.current[i%len(n.current)]
	}
	return host
}
