// Sample writes the recordings that the manual's walks begin with. Their laws are known, so what
// doppel learns from them can be checked.
//
//	go run ./examples/sample spring DIR   # logs of a mass on a spring
//	go run ./examples/sample ball DIR     # a video of a ball in a box; needs ffmpeg
package main

import (
	"log"
	"os"
)

var samples = map[string]func(dir string) error{"spring": writeSpring, "ball": writeBall}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 || samples[os.Args[1]] == nil {
		log.Fatal("usage: sample spring|ball DIR")
	}
	if err := os.MkdirAll(os.Args[2], 0o777); err != nil {
		log.Fatal(err)
	}
	if err := samples[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
