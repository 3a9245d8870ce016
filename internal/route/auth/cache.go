package auth

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/textfile"
)

// cacheHeader begins a cache file of version 4. A principal and its tickets
// follow, which the kernel's keyring and KCM keep in the same form.
const cacheHeader = "\x05\x04\x00\x00"

// readCache returns the ticket cache that a KRB5CCNAME value names, as a file would hold it.
func readCache(ctx context.Context, name string, conf profile) (data []byte, err error) {
	kind, rest, ok := strings.Cut(name, ":")
	switch {
	case !ok || len(kind) == 1: // a bare path, perhaps with a drive letter
		data, err = textfile.ReadRaw(name, maxKerberosFile)
	case kind == "FILE", kind == "DIR" && strings.HasPrefix(rest, ":"):
		data, err = textfile.ReadRaw(strings.TrimPrefix(rest, ":"), maxKerberosFile)
	case kind == "DIR":
		primary, _ := textfile.Read(filepath.Join(rest, "primary"), 4096)
		data, err = textfile.ReadRaw(filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), maxKerberosFile)
	case kind == "KEYRING":
		data, err = readKeyring(rest)
	case kind == "KCM":
		data, err = readKCM(ctx, cmp.Or(conf.get("kcm_socket"), "/var/run/.heim_org.h5l.kcm-socket"), rest)
	default:
		err = errors.ErrUnsupported
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no ticket cache at %s", name)
	case err != nil:
		return nil, fmt.Errorf("the ticket cache %s cannot be read (%w); for one that can, "+
			"type `export KRB5CCNAME=FILE:$HOME/.krb5cc; kinit`, and start pacfetch with that variable", name, err)
	}
	return data, nil
}

// readKCM reads a cache from the daemon of SSSD or Heimdal. An empty name means the user's default.
func readKCM(ctx context.Context, socket, name string) ([]byte, error) {
	const getPrincipal, listTickets, getTicket, getDefault, idSize = 8, 9, 10, 20, 16
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("no KCM daemon answers at %s", socket)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(3 * time.Second))
	// After a failure, call does nothing and err keeps the cause.
	call := func(operation byte, args string) (reply []byte) {
		if err == nil {
			reply, err = callKCM(conn, operation, args)
		}
		return reply
	}
	if name == "" {
		name, _, _ = strings.Cut(string(call(getDefault, "")), "\x00")
	}
	name += "\x00"
	principal := call(getPrincipal, name)
	if err == nil && len(principal) == 0 {
		return nil, fs.ErrNotExist
	}
	data := append([]byte(cacheHeader), principal...)
	for id := range slices.Chunk(call(listTickets, name), idSize) {
		data = append(data, call(getTicket, name+string(id))...)
		if len(data) > maxKerberosFile {
			return nil, fmt.Errorf("it is larger than %d bytes", maxKerberosFile)
		}
	}
	return data, err
}

func callKCM(conn net.Conn, operation byte, args string) ([]byte, error) {
	const noCache, notFound = -1765328189, -1765328243     // KRB5_FCC_NOFILE, KRB5_CC_NOTFOUND
	request := append([]byte{2, 0, 0, operation}, args...) // after the protocol's version
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...)); err != nil {
		return nil, err
	}
	var head struct{ Size, Status uint32 }
	if err := binary.Read(conn, binary.BigEndian, &head); err != nil {
		return nil, err
	}
	if head.Status != 0 || head.Size < 4 || head.Size > maxKerberosFile {
		return nil, fmt.Errorf("the KCM daemon answered with status %d and %d bytes", int32(head.Status), head.Size)
	}
	reply := make([]byte, head.Size)
	if _, err := io.ReadFull(conn, reply); err != nil {
		return nil, err
	}
	switch code := int32(binary.BigEndian.Uint32(reply)); code {
	case 0:
		return reply[4:], nil
	case noCache, notFound:
		return nil, fs.ErrNotExist
	default:
		return nil, fmt.Errorf("the KCM daemon answered with error %d", code)
	}
}
