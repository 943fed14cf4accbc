package band

import (
	"math/rand/v2"

	"github.com/doppel/doppel/learned/dataset"
)

// showCells has the band be on whole rows of a subject that was reduced, so that no cell is read again.
func (c *calibration) showCells(columns int) {
	c.Shown, c.NewShow = columns+c.Bases.Cells(), func() func(dst, row []float64) {
		projector := c.Bases.NewProjector()
		return func(dst, row []float64) {
			copy(dst, row[:columns])
			projector.Expand(dst[columns:], row[columns:])
		}
	}
}

// addRest gives the cells of a recorded row noise as large as what its components leave out.
func (c *calibration) addRest(shown []float64, run dataset.Run, row int, random *rand.Rand) {
	// Any stretch of these draws serves as well as new ones.
	var draws [1 << 10]float64
	for f, b := range c.Bases {
		for k := range draws {
			draws[k] = run.Rest.Row(row)[f] * random.NormFloat64()
		}
		for i := range b.In(shown) {
			shown[b.Offset+i] += draws[i%len(draws)]
		}
	}
}
