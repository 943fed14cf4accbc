package plant

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// structure is what a plant's state is made of, and how its forces may depend on each output.
type structure struct {
	readings []reading
	// hidden counts the hidden coordinates that are not rates.
	hidden int
	// lagging guesses that they lag behind the inputs, one each.
	lagging bool
}

// reading is how one output is understood.
type reading struct {
	// period is one turn if the forces depend on its sine and cosine, and otherwise 0.
	period float64
	// idle says that they do not depend on the output itself: it is an angle that repeats, or a
	// position such as the distance that a wheel has rolled.
	idle bool
	// rated gives it a hidden rate.
	rated bool
	// stops says that where it saturates, the quantity itself stops and not only its sensor.
	stops bool
}

// turnUnits are those in which an output may be an angle without its description saying so.
var turnUnits = []struct {
	name   string
	period float64
}{{"radians", 2 * math.Pi}, {"degrees", 360}}

// turn is the period with which the whole motion repeats, or 0.
func (r reading) turn() float64 {
	if r.idle {
		return r.period
	}
	return 0
}

// with is a copy of the structure in which the given outputs' readings are changed.
func (st structure) with(outputs []int, change func(j int, r *reading)) structure {
	st.readings = slices.Clone(st.readings)
	for _, j := range outputs {
		change(j, &st.readings[j])
	}
	return st
}

// rates counts the hidden rates.
func (st structure) rates() int {
	count := 0
	for _, r := range st.readings {
		if r.rated {
			count++
		}
	}
	return count
}

// describe says what a structure adds to the columns' descriptions, a sentence for each finding.
func (l *logs) describe(st structure) []string {
	var notes []string
	say := func(format string, chosen func(r reading, g *sequence.Signal) bool) {
		var names []string
		for j, g := range l.Signals {
			if chosen(st.readings[j], g) {
				names = append(names, g.Name)
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	for _, unit := range turnUnits {
		found := func(r reading, g *sequence.Signal) bool { return g.Period == 0 && r.period == unit.period }
		say("the forces repeat with each turn of %s, in "+unit.name, func(r reading, g *sequence.Signal) bool { return found(r, g) && r.idle })
		say("the forces include the sine and cosine of %s, in "+unit.name, func(r reading, g *sequence.Signal) bool { return found(r, g) && !r.idle })
	}
	say("the forces do not repeat with each turn of %s", func(r reading, g *sequence.Signal) bool { return g.Period != 0 && !r.idle })
	say("no force depends on %s", func(r reading, _ *sequence.Signal) bool { return r.idle && r.period == 0 })
	say("forecasts stop at the limit where %s saturates", func(_ reading, g *sequence.Signal) bool { return g.Limited() })
	say("the state includes the unmeasured rate of %s", func(r reading, _ *sequence.Signal) bool { return r.rated })
	if st.hidden > 0 {
		notes = append(notes, fmt.Sprintf("hidden quantities in the state: %d", st.hidden))
	}
	return notes
}
