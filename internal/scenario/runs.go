package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/doppel/doppel/sim"
)

// The limits on what a scenario may ask to simulate.
const (
	maxRuns          = 100_000
	maxFrames        = 1_000_000
	maxValues        = 100_000_000 // numbers in all runs together, 8 bytes each
	minRate, maxRate = 1e-9, 1e9
)

// Runs is [runs]: how many runs to simulate, and how to draw them.
type Runs struct {
	// Count is the runs to train and validate on, and Test the further ones that training never sees.
	Count int `toml:"count"`
	Test  int `toml:"test"`
	// Frames is the rows of each run, and Rate how many there are a second.
	Frames int     `toml:"frames"`
	Rate   float64 `toml:"rate"`
	Seed   int64   `toml:"seed"`
	// A run begins uniformly within Spread of Start. Both default to zeros.
	Start  []float64 `toml:"start"`
	Spread []float64 `toml:"spread"`
	// Amplitudes bound the smooth random inputs, and the parameters that each run draws. LevelTime is
	// the usual time in seconds from one random level to the next, by default 8 frames.
	Amplitudes []float64 `toml:"amplitudes"`
	LevelTime  float64   `toml:"level_time"`
	// Torques and TorqueTime are the same two, in the words of a mechanism.
	Torques    []float64 `toml:"torques"`
	TorqueTime float64   `toml:"torque_time"`
	// Min and Max limit columns and measures, by name. A run that leaves them is drawn again.
	Min map[string]float64 `toml:"min"`
	Max map[string]float64 `toml:"max"`
}

func defaultRuns() Runs { return Runs{Count: 1080, Test: 120, Frames: 60, Rate: 60} }

// Check reports the first setting that no system could use.
func (r Runs) Check() error {
	negative := func(v float64) bool { return v < 0 }
	switch {
	case r.Count < 1 || r.Count > maxRuns:
		return fmt.Errorf("count is %d: give from 1 to %d runs", r.Count, maxRuns)
	case r.Test < 0 || r.Test > maxRuns:
		return fmt.Errorf("test is %d: give from 0 to %d runs", r.Test, maxRuns)
	case r.Frames < 1 || r.Frames > maxFrames:
		return fmt.Errorf("frames is %d: give from 1 to %d", r.Frames, maxFrames)
	case r.Rate < minRate || r.Rate > maxRate:
		return fmt.Errorf("rate is %v: give frames per second, from %g to %g", r.Rate, minRate, maxRate)
	case slices.ContainsFunc(r.Spread, negative):
		return fmt.Errorf("spread is %v: give no negative numbers", r.Spread)
	case slices.ContainsFunc(r.Torques, negative):
		return fmt.Errorf("torques is %v: give amplitudes, which are not negative", r.Torques)
	case slices.ContainsFunc(r.Amplitudes, negative):
		return fmt.Errorf("amplitudes is %v: give no negative numbers", r.Amplitudes)
	case len(r.Amplitudes) > 0 && len(r.Torques) > 0:
		return errors.New("amplitudes and torques are two names for one list: give only one")
	case r.LevelTime != 0 && r.TorqueTime != 0:
		return errors.New("level_time and torque_time are two names for one time: give only one")
	case r.LevelTime < 0:
		return fmt.Errorf("level_time is %v: give a positive number of seconds", r.LevelTime)
	case r.TorqueTime < 0:
		return fmt.Errorf("torque_time is %v: give a positive number of seconds", r.TorqueTime)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Min)) {
		if high, ok := r.Max[name]; ok && r.Min[name] > high {
			return fmt.Errorf("min has %q at %v, above its max of %v", name, r.Min[name], high)
		}
	}
	return nil
}

// fit checks the runs against a system and its inputs, and fills in the lists left out.
func (r *Runs) fit(system sim.System, inputs []sim.Variable) error {
	amplitudesKey := "amplitudes"
	if len(r.Torques) > 0 {
		amplitudesKey, r.Amplitudes = "torques", r.Torques
	}
	for _, list := range []struct {
		key    string
		values *[]float64
		of     []sim.Variable
	}{{"start", &r.Start, system.Starts()}, {"spread", &r.Spread, system.Starts()}, {amplitudesKey, &r.Amplitudes, inputs}} {
		switch n := len(*list.values); {
		case n == 0:
			*list.values = make([]float64, len(list.of))
		case len(list.of) == 0:
			return fmt.Errorf("%s does not apply to this kind of system", list.key)
		case n != len(list.of):
			return fmt.Errorf("%s is a list of %d: give %d numbers, for %s", list.key, n, len(list.of), strings.Join(sim.Names(list.of), ", "))
		}
	}
	columns := 1 + len(system.Columns()) + len(inputs)
	if values := float64(r.Count+r.Test) * float64(r.Frames) * float64(columns); values > maxValues {
		return fmt.Errorf("count and test make %d runs of %d frames and %d columns, which is over the limit of %d numbers in all",
			r.Count+r.Test, r.Frames, columns, maxValues)
	}
	return nil
}
