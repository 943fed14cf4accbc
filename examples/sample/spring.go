package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// writeSpring writes two logs of a mass on a spring that stiffens as it stretches:
//
//	x′ = v        v′ = −40x − 2000x³ − 3v + 2·force
func writeSpring(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "monday.csv"), springLog(1, 1000), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "tuesday.csv"), springLog(2, 500), 0o666)
}

// springLog starts from rest. The force takes a new level every 15 rows, and both sensors have noise.
func springLog(seed uint64, rows int) []byte {
	const interval, parts = 0.02, 100
	random := rand.New(rand.NewPCG(seed, 0))
	text := []byte("time,force,x,v\n")
	var x, v, force float64
	for row := range rows {
		if row%15 == 0 {
			force = float64(random.IntN(801)-400) / 100
		}
		text = fmt.Appendf(text, "%.2f,%.2f,%.4f,%.3f\n",
			float64(row)*interval, force, x+0.002*random.NormFloat64(), v+0.02*random.NormFloat64())
		for range parts {
			const h = interval / parts
			x += h / 2 * v
			v += h * (-40*x - 2000*x*x*x - 3*v + 2*force)
			x += h / 2 * v
		}
	}
	return text
}
