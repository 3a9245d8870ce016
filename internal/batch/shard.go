package batch

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"

	"pacfetch/internal/fail"
)

// A Shard is one of Count parts of a list. Index counts from 1. The zero Shard is the whole list.
type Shard struct{ Index, Count int }

// ParseShard reads "I/N". The empty string is the whole list.
func ParseShard(s string) (Shard, error) {
	if s == "" {
		return Shard{}, nil
	}
	i, n, _ := strings.Cut(s, "/")
	index, err1 := strconv.Atoi(strings.TrimSpace(i))
	count, err2 := strconv.Atoi(strings.TrimSpace(n))
	if err1 != nil || err2 != nil || index < 1 || index > count {
		return Shard{}, fail.New(fail.Invalid, "--shard %.40q names no shard", s).
			WithFix("write I/N with I from 1 to N, such as 2/8; add 1 to an index that counts from 0")
	}
	return Shard{index, count}, nil
}

// Holds reports whether e belongs to s. That depends on the URL alone, and
// must stay the same on every machine and in every release.
func (s Shard) Holds(e Entry) bool {
	if s.Count <= 1 {
		return true
	}
	sum := sha256.Sum256([]byte(e.id))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index-1)
}

// Count returns how many entries of the list in r belong to shard, as far as it can be read.
func Count(r io.Reader, column string, shard Shard) (n int) {
	if list, err := NewList(r, column); err == nil {
		_ = list.each(shard, func(Entry) error {
			n++
			return nil
		})
	}
	return n
}

// each calls f with the remaining entries that belong to shard, until reading or f fails.
func (l *List) each(shard Shard, f func(Entry) error) error {
	for {
		e, err := l.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && shard.Holds(e) {
			err = f(e)
		}
		if err != nil {
			return err
		}
	}
}
