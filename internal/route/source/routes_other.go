//go:build !linux && !darwin && !windows

package source

import "errors"

func routeTable() ([]route, error) { return nil, errors.ErrUnsupported }
