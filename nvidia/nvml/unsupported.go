//go:build !linux || !cgo

package nvml

import (
	"errors"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

func load(string, nvidia.Driver) ([]nvidia.GPU, error) {
	return nil, fmt.Errorf("%w: it needs a program built for Linux with cgo: %w", ErrUnavailable, errors.ErrUnsupported)
}
