package kernel

import "golang.org/x/sys/cpu"

func nativeSets() []*Set {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2:
		return []*Set{&avx512, &avx2}
	default:
		return []*Set{&avx2}
	}
}

// flushBits are MXCSR's flush-to-zero and denormals-are-zero.
const flushBits = 1<<15 | 1<<6

func floatControl() uint64

func setFloatControl(mode uint64)
