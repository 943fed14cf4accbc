package kernel

import "golang.org/x/sys/cpu"

func nativeSets() []*Set {
	var sets []*Set
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2 {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}

// flushBits are MXCSR's flush-to-zero and denormals-are-zero.
const flushBits = 1<<15 | 1<<6

func floatControl() uint64

func setFloatControl(mode uint64)
