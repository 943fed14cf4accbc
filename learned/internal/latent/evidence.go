package latent

import "math"

// evidence is what a state rests on, from which a band takes its width.
type evidence struct {
	// rows is how many whole rows, one interval apart, the measurements so far are worth.
	rows float64
	// ages is the seconds from each coordinate's last measurement to the anchor.
	ages []float64
	// unweighed is the seconds from the last measurement that rows counts to the anchor.
	unweighed float64
	// stray is a running mean of what Stray was given, up to strayAt seconds after the anchor.
	stray, strayAt float64
}

func (e *evidence) set(from *evidence) {
	copy(e.ages, from.ages)
	e.rows, e.unweighed, e.stray, e.strayAt = from.rows, from.unweighed, from.stray, from.strayAt
}

// Credit says that the state which was just given to Start was made of so many rows. Until then it
// counts as made of one.
func (t *Tracker) Credit(rows int) { t.rows = float64(rows) }

// age moves the anchor on by dt seconds.
func (t *Tracker) age(dt float64) {
	for i := range t.ages {
		t.ages[i] += dt
	}
	t.unweighed, t.strayAt = t.unweighed+dt, 0
}

// weigh counts a code that was measured at the anchor, unless it is dropped. The rows that went unmeasured
// since the one before wear the earlier ones down, to 1/e after a whole history.
func (t *Tracker) weigh(code []float32, dropped bool) {
	share := 0.0
	for i, v := range code {
		if !dropped && Finite(float64(v)) {
			t.ages[i], share = 0, share+1/float64(len(code))
		}
	}
	passed := t.unweighed / t.interval
	gained := share * min(1, passed)
	t.rows = min(t.history, t.rows*math.Exp((gained-passed)/t.history)+gained)
	t.stray, t.unweighed = t.stray*max(0, 1-share), 0
}

// Anchor is the state at the last start or measurement. It must not be changed.
func (t *Tracker) Anchor() []float64 { return t.anchor }

// Rows is how many whole rows the state rested on at its last measurement.
func (t *Tracker) Rows() float64 { return t.rows }

// Horizon is the intervals since the code was measured, as a mean over its coordinates.
func (t *Tracker) Horizon() float64 {
	sum := 0.0
	for _, age := range t.ages {
		sum += age
	}
	return (t.elapsed + sum/float64(len(t.ages))) / t.interval
}

// HorizonOf is the intervals since coordinate i of the code was measured.
func (t *Tracker) HorizonOf(i int) float64 { return (t.elapsed + t.ages[i]) / t.interval }

// Stray takes a quantity that is taken to have held since the last call, and gives its mean since the
// last measurement, or over about the last memory intervals if that is positive and shorter.
func (t *Tracker) Stray(now, memory float64) float64 {
	if t.elapsed == 0 {
		return max(now, t.stray)
	}
	span := t.elapsed
	if memory > 0 {
		span = min(span, memory*t.interval)
	}
	t.stray += (now - t.stray) * min(1, (t.elapsed-t.strayAt)/span)
	t.strayAt = t.elapsed
	return t.stray
}
