package recording

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestGlitchesAreGapsAndMotionIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		odd  map[int]float64
		gaps []int
	}{
		"a sentinel":          {map[int]float64{40: -9999}, []int{40}},
		"a dropout and noise": {map[int]float64{0: 85, 40: -127, 41: -127, 70: 6553.5}, []int{0, 40, 41, 70}},
		"a tall peak":         {map[int]float64{40: 35}, nil},
		"a knock":             {map[int]float64{40: 5000, 41: 900, 42: 100}, nil},
	} {
		text := []byte("t,x\n")
		for i := range 100 {
			x, odd := c.odd[i]
			if !odd {
				x = 20 + math.Sin(float64(i)/5)
			}
			text = fmt.Appendf(text, "%d,%v\n", i, x)
		}
		set, report, err := readText(t, string(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var gaps []int
		for i, x := range set.Runs[0].Outputs.Values {
			if math.IsNaN(x) {
				gaps = append(gaps, i)
			}
		}
		if !slices.Equal(gaps, c.gaps) {
			t.Errorf("%s: the gaps are at %v, want %v", name, gaps, c.gaps)
		}
		if len(gaps) > 0 {
			wantReport(t, report, fmt.Sprintf("beyond all others in x, such as %v", c.odd[gaps[0]]))
		}
	}
}
