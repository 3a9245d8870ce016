package auth

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// readKeyring reads a cache that MIT Kerberos keeps in the kernel. The name is
// anchor:collection, and perhaps :cache; or else a collection's alone, in the session's keyring.
func readKeyring(name string) ([]byte, error) {
	// The right to read a persistent keyring is given to the thread that asks for it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cache, err := findKeyring(name)
	if errors.Is(err, unix.ENOKEY) || errors.Is(err, unix.EKEYEXPIRED) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	ids, err := readKey(cache)
	if err != nil {
		return nil, err
	}
	var principal, tickets []byte
	for raw := range slices.Chunk(ids, 4) {
		id := int(binary.NativeEndian.Uint32(raw))
		about, _ := unix.KeyctlString(unix.KEYCTL_DESCRIBE, id)
		data, err := readKey(id)
		switch {
		case err != nil: // an expired ticket
		case strings.HasSuffix(about, ";__krb5_princ__"):
			principal = data
		case !strings.Contains(about, ";__krb5_"):
			tickets = append(tickets, data...)
		}
	}
	if principal == nil {
		return nil, fs.ErrNotExist
	}
	return slices.Concat([]byte(cacheHeader), principal, tickets), nil
}

func findKeyring(name string) (int, error) {
	anchor, rest, ok := strings.Cut(name, ":")
	if !ok {
		anchor, rest = "session", name
	}
	collection, cache, _ := strings.Cut(rest, ":")
	ring, title := unix.KEY_SPEC_USER_KEYRING, "_krb_"+collection
	switch anchor {
	case "user":
	case "session", "legacy":
		ring = unix.KEY_SPEC_SESSION_KEYRING
	case "persistent":
		uid, err := strconv.Atoi(cmp.Or(collection, strconv.Itoa(os.Geteuid())))
		if err != nil {
			return 0, fmt.Errorf("%q is not a user's number", collection)
		}
		// A kernel without persistent keyrings leaves the tickets in the user's.
		if id, err := unix.KeyctlInt(unix.KEYCTL_GET_PERSISTENT, uid, unix.KEY_SPEC_PROCESS_KEYRING, 0, 0); err == nil {
			ring = id
		}
		title = "_krb"
	default:
		return 0, errors.ErrUnsupported
	}
	ring, err := unix.KeyctlSearch(ring, "keyring", title, 0)
	if err != nil {
		return 0, err
	}
	if cache == "" {
		id, err := unix.KeyctlSearch(ring, "user", "krb_ccache:primary", 0)
		if err != nil {
			return 0, err
		}
		primary, err := readKey(id)
		if err != nil {
			return 0, err
		}
		cache = string(primary[min(8, len(primary)):]) // after a version and a length
	}
	return unix.KeyctlSearch(ring, "keyring", cache, 0)
}

// readKey returns a key's content, which the kernel limits to 1 MB.
func readKey(id int) ([]byte, error) {
	size, err := unix.KeyctlBuffer(unix.KEYCTL_READ, id, nil, 0)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if size, err = unix.KeyctlBuffer(unix.KEYCTL_READ, id, data, 0); err != nil {
		return nil, err
	}
	return data[:min(size, len(data))], nil
}
