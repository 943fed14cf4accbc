package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/doppel/doppel/sim"
)

// limit is one key of runs.min or runs.max.
type limit struct {
	measure func(state []float64) float64
	side    float64 // 1 for a max and -1 for a min
	bound   float64
	left    error // the reason given for a run that leaves it
}

// leftLimit is the reason for drawing a run again. Its value is the limit, as the scenario has it.
type leftLimit string

func (l leftLimit) Error() string { return "it leaves the limit " + string(l) }

func newLimits(d *document, system sim.System, runs Runs) ([]limit, error) {
	measures := map[string]func([]float64) float64{}
	for i, column := range system.Columns() {
		measures[column.Name] = func(state []float64) float64 { return state[i] }
	}
	if mechanism, ok := system.(sim.Mechanism); ok {
		for _, measure := range mechanism.Measures() {
			measures[measure.Name] = measure.Of
		}
	}
	var limits []limit
	for _, table := range []struct {
		key    string
		side   float64
		bounds map[string]float64
	}{{"min", -1, runs.Min}, {"max", 1, runs.Max}} {
		for _, name := range slices.Sorted(maps.Keys(table.bounds)) {
			key, bound := []string{"runs", table.key, name}, table.bounds[name]
			if measures[name] == nil {
				return nil, d.unknownKey(key, slices.Sorted(maps.Keys(measures)))
			}
			left := leftLimit(fmt.Sprintf("%s = %v", strings.Join(key, "."), bound))
			limits = append(limits, limit{measures[name], table.side, bound, left})
		}
	}
	return limits, nil
}

// checkLimits reports the first limit that state is outside.
func checkLimits(limits []limit, state []float64) error {
	for _, l := range limits {
		if !(l.side*(l.measure(state)-l.bound) <= 0) {
			return l.left
		}
	}
	return nil
}
