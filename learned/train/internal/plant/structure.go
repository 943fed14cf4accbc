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
	roles []role
	// hidden counts the hidden coordinates that are not rates.
	hidden int
	// lagging guesses that they lag behind the inputs, one each.
	lagging bool
}

// role is the part that one output plays in the equation.
type role struct {
	// period is one turn if the forces depend on its sine and cosine, and otherwise 0.
	period float64
	// ignorable says that they do not depend on the output itself, as of a cyclic coordinate:
	// it is an angle that repeats, or a position such as the distance that a wheel has rolled.
	ignorable bool
	// hiddenRate gives it a rate that was not measured.
	hiddenRate bool
	// stops says that where it saturates, the quantity itself stops and not only its sensor.
	stops bool
}

// turnUnits are those in which an output may be an angle without its description saying so.
var turnUnits = []struct {
	name   string
	period float64
}{{"radians", 2 * math.Pi}, {"degrees", 360}}

// turn is the period with which the whole motion repeats, or 0.
func (r role) turn() float64 {
	if r.ignorable {
		return r.period
	}
	return 0
}

// with is a copy of the structure in which each output has the role that change gives it.
func (st structure) with(change func(j int, r role) role) structure {
	st.roles = slices.Clone(st.roles)
	for j, r := range st.roles {
		st.roles[j] = change(j, r)
	}
	return st
}

// key names the structure's jobs.
func (st structure) key() string { return fmt.Sprint(st.roles, st.hidden, st.lagging) }

// rates counts the hidden rates.
func (st structure) rates() int {
	count := 0
	for _, r := range st.roles {
		if r.hiddenRate {
			count++
		}
	}
	return count
}

// describe says what a structure adds to the columns' descriptions, a sentence for each finding.
func (p *problem) describe(st structure) []string {
	var notes []string
	say := func(format string, chosen func(r role, signal *sequence.Signal) bool) {
		var names []string
		for j, signal := range p.Signals {
			if chosen(st.roles[j], signal) {
				names = append(names, signal.Name)
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	for _, unit := range turnUnits {
		found := func(r role, signal *sequence.Signal) bool { return signal.Period == 0 && r.period == unit.period }
		say("the forces repeat with each turn of %s, in "+unit.name, func(r role, signal *sequence.Signal) bool { return found(r, signal) && r.ignorable })
		say("the forces include the sine and cosine of %s, in "+unit.name, func(r role, signal *sequence.Signal) bool { return found(r, signal) && !r.ignorable })
	}
	say("the forces do not repeat with each turn of %s", func(r role, signal *sequence.Signal) bool { return signal.Period != 0 && !r.ignorable })
	say("no force depends on %s", func(r role, _ *sequence.Signal) bool { return r.ignorable && r.period == 0 })
	say("forecasts stop at the limit where %s saturates", func(_ role, signal *sequence.Signal) bool { return signal.Limited() })
	say("the state includes the unmeasured rate of %s", func(r role, _ *sequence.Signal) bool { return r.hiddenRate })
	if st.hidden > 0 {
		notes = append(notes, fmt.Sprintf("hidden quantities in the state: %d", st.hidden))
	}
	return notes
}
