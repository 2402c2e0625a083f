//go:build !linux || !cgo

package nvml

import (
	"errors"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

func load(string, nvidia.Driver) (answer, error) {
	const cause = "it needs a program built for Linux with cgo"
	return answer{}, fmt.Errorf("%w: %s: %w", ErrUnavailable, cause, errors.ErrUnsupported)
}
