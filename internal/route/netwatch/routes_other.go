//go:build !linux && !darwin && !windows

package netwatch

import "errors"

func routeTable() ([]route, error) { return nil, errors.ErrUnsupported }
