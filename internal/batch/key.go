package batch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
)

// key must stay the same in every release, or saved pages would be fetched again. So
// whatever is added to it counts only when it is set.
func (s *Store) key(e Entry) uint64 {
	asked := fmt.Appendf(nil, "%s\n%s\n%s\n%d", e.id, s.format, s.shape.Selector, s.shape.MaxLength)
	add := func(name, value string) {
		if value != "" {
			asked = fmt.Appendf(asked, "\n%s=%s", name, value)
		}
	}
	add("charset", strings.ToLower(s.shape.Charset))
	add("session", s.shape.Session)
	add("path", e.path)
	if s.shape.NoLinks {
		add("links", "false")
	}
	add("agent", s.shape.UserAgent)
	if s.shape.Settle > 0 {
		add("settle", s.shape.Settle.String())
	}

	var secrets []string
	for name, value := range s.shape.Headers {
		secrets = append(secrets, strings.ToLower(strings.TrimSpace(name))+":"+strings.TrimSpace(value))
	}
	slices.Sort(secrets)
	if len(secrets) > 0 || e.login != "" {
		add("as", string(s.digest(fmt.Sprintf("%q %q", e.login, secrets))))
	}
	sum := sha256.Sum256(asked)
	return binary.BigEndian.Uint64(sum[:])
}

// digest hashes as a password is hashed. A key is in the manifest and in
// its file's name, where a quick hash would let anyone try guesses at the secret.
func (s *Store) digest(secret string) []byte {
	digest, _ := s.digests.Get(context.Background(), secret, func() ([]byte, time.Duration, error) {
		const passes, kilobytes = 2, 19 << 10 // OWASP's for Argon2id
		return argon2.IDKey([]byte(secret), []byte("pacfetch batch"), passes, kilobytes, 1, 32), 24 * time.Hour, nil
	})
	return digest
}
