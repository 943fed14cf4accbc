//go:build !unix

package duel

// CPUTime is the wall's here, which is the same for one thread on a quiet machine.
func CPUTime() float64 { return WallTime() }
