//go:build !windows

package textfile

import "time"

func whenFree(_ time.Duration, try func() error) error { return try() }
