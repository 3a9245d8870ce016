//go:build !windows

package pacsource

import (
	"context"
	"runtime"
)

func systemLocation(ctx context.Context, environ []string) (string, error) {
	if runtime.GOOS == "darwin" {
		out, err := output(ctx, environ, "/usr/sbin/scutil", "--proxy")
		return parseScutil(out), err
	}
	return gnomeLocation(ctx, environ)
}
