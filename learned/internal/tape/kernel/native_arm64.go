package kernel

func nativeSets() []*Set { return []*Set{&neon} }

// flushBits is FPCR's flush-to-zero.
const flushBits = 1 << 24

func floatControl() uint64

func setFloatControl(mode uint64)
