package system

import (
	"context"
	"slices"
	"time"
)

const (
	wpadURL = "http://wpad/wpad.dat"
	// QuickCheck is how long a request should wait for Detect. Chromium gives the name wpad as long.
	QuickCheck = time.Second
	// lesserWait is how long an address waits for a better method to find one.
	lesserWait = 400 * time.Millisecond
)

// A detector is one way to ask the network for its PAC's address. It returns "" if there is none.
type detector func(context.Context) string

// Detect returns the addresses at which the network offers a PAC, the best first. Most networks offer none.
// offered is as in Setting.
func Detect(ctx context.Context, offered string) []string {
	if offered != "" {
		return []string{offered}
	}
	return detect(ctx, detectors())
}

func detect(ctx context.Context, methods []detector) []string {
	type answer struct {
		rank    int
		address string
	}
	answers := make(chan answer, len(methods))
	for rank, method := range methods {
		go func() { answers <- answer{rank, method(ctx)} }() // WinHTTP cannot be interrupted, but gives up by itself
	}
	found := make([]string, len(methods))
	var enough <-chan time.Time
	for pending := len(methods); pending > 0; pending-- {
		select {
		case a := <-answers:
			found[a.rank] = a.address
			if a.address != "" {
				enough = time.After(lesserWait)
			}
		case <-enough:
			pending = 0
		case <-ctx.Done():
			pending = 0
		}
	}
	return slices.Compact(slices.DeleteFunc(found, func(address string) bool { return address == "" }))
}
