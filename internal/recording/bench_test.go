package recording

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func BenchmarkReadAMillionRows(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("time,x,v,u\n")
	for i := range 1_000_000 {
		t := float64(i) / 1000
		text = fmt.Appendf(text, "%.3f,%.6f,%.6f,%.6f\n", t, math.Sin(3*t)+0.01*random.NormFloat64(), 3*math.Cos(3*t)+0.01*random.NormFloat64(), random.Float64())
	}
	path := save(b, filepath.Join(b.TempDir(), "log.csv"), string(text))
	for b.Loop() {
		if _, _, err := Read([]string{path}, Options{Inputs: []string{"u"}}); err != nil {
			b.Fatal(err)
		}
	}
}
