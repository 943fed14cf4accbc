package kernel

import "runtime"

// FloatMode is a thread's floating-point settings.
type FloatMode uint64

// FlushDenormals makes the calling goroutine treat denormal numbers as zero, on amd64 and arm64,
// until it calls Restore on the result. Many processors take a hundred times longer over them.
//
// The setting belongs to the thread and Go's scheduler does not save it, so the goroutine is
// pinned to its thread meanwhile. Pinning sets two fields and waits for nothing.
func FlushDenormals() FloatMode {
	runtime.LockOSThread()
	mode := floatControl()
	setFloatControl(mode | flushBits)
	return FloatMode(mode)
}

// Restore undoes the FlushDenormals that returned m.
func (m FloatMode) Restore() {
	setFloatControl(uint64(m))
	runtime.UnlockOSThread()
}
