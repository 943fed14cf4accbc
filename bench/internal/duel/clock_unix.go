//go:build unix

package duel

import "syscall"

// CPUTime is the seconds for which the process has run on any core.
func CPUTime() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
