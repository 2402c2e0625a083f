//go:build !unix

package testnode

import "time"

var start = time.Now()

// CPUTime falls back on the clock.
func CPUTime() time.Duration { return time.Since(start) }
