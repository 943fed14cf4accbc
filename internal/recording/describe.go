package recording

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
)

// turns is one full turn in each unit of angle.
var turns = map[string]float64{
	"rad": 2 * math.Pi, "radians": 2 * math.Pi, "deg": 360, "degrees": 360, "turn": 1, "turns": 1,
}

// parseAngle reads COLUMN[=UNIT]. The period is 0 where there is no unit.
func parseAngle(entry string) (name string, period float64, err error) {
	name, unit, hasUnit := strings.Cut(entry, "=")
	if !hasUnit {
		return name, 0, nil
	}
	if period = turns[fold(unit)]; period == 0 {
		period, _ = strconv.ParseFloat(strings.TrimSpace(unit), 64)
	}
	if !(period > 0) || math.IsInf(period, 0) {
		return "", 0, fmt.Errorf("angles has %q: give the unit as rad, deg, turn or the number of counts in a turn", entry)
	}
	return name, period, nil
}

// describe marks a set's angles and rates, as the options declare or else as the data show.
func (r *reader) describe(set dataset.Set, first *table) (dataset.Set, error) {
	names, inferred := namesOf(set.Outputs), dataset.InferAngles(set).Outputs
	if r.Angles == nil {
		set.Outputs = inferred
	}
	index := indexNames(names)
	where := "the outputs of " + first.Path
	for _, entry := range declared(r.Angles) {
		name, period, _ := parseAngle(entry)
		k, err := index.findOutput(where, name)
		if err != nil {
			return set, err
		}
		if period == 0 {
			if period, err = likelyPeriod(set, k, inferred[k]); err != nil {
				return set, err
			}
		}
		set.Outputs[k] = set.AsAngle(k, period)
	}
	if r.Rates == nil {
		set = dataset.InferRates(set)
	} else if err := r.declareRates(set, index, where); err != nil {
		return set, err
	}
	if r.Angles == nil {
		set = dataset.InferTurns(set)
	}
	return set, nil
}

func (r *reader) declareRates(set dataset.Set, index nameIndex, where string) error {
	paired := map[int]bool{}
	for _, entry := range declared(r.Rates) {
		var pair [2]int
		for side, name := range strings.SplitN(entry, "=", 2) {
			k, err := index.findOutput(where, name)
			if err != nil {
				return err
			}
			if paired[k] {
				return fmt.Errorf("rates names %q twice: a column can be in only one pair", index.names[k])
			}
			pair[side], paired[k] = k, true
		}
		set.Outputs[pair[0]] = set.AsRate(pair[0], pair[1])
	}
	return nil
}

func (x nameIndex) findOutput(where, name string) (int, error) {
	if found := x.matches(name, true); len(found) == 1 {
		return found[0], nil
	}
	return 0, fmt.Errorf("%q is not one of %s, which are %s", name, where, listNames(x.names))
}

// likelyPeriod is the turn of an angle that was declared with no unit: the one that inference
// found, or radians if the values stay within two turns of them.
func likelyPeriod(set dataset.Set, k int, inferred dataset.Column) (float64, error) {
	if inferred.Period != 0 {
		return inferred.Period, nil
	}
	for _, run := range set.Runs {
		for i := range run.Len() {
			if v := run.Outputs.Row(i)[k]; math.Abs(v) > 4*math.Pi {
				return 0, fmt.Errorf("%s: the angle %[2]s reaches %.4[3]g, in radians or degrees: give --angles %[2]s=rad or --angles %[2]s=deg", run.Name, inferred.Name, v)
			}
		}
	}
	return 2 * math.Pi, nil
}
