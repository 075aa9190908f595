//go:build !linux && !darwin

package swapdir

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
