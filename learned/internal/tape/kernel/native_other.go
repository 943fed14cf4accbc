//go:build !amd64 && !arm64 && (!wasm || purego)

package kernel

func nativeSets() []*Set { return nil }
