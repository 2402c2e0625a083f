//go:build unix

package testnode

import (
	"syscall"
	"time"
)

// CPUTime returns what the process has used so far, the garbage collector included. Unlike
// the clock, it leaves out the time that other programs take.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
