//go:build !purego

package kernel

func nativeSets() []*Set { return []*Set{&simd128} }
