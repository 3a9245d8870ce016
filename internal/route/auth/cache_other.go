//go:build !linux

package auth

import "errors"

func readKeyring(string) ([]byte, error) { return nil, errors.ErrUnsupported }
