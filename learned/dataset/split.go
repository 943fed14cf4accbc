package dataset

import (
	"cmp"
	"math"
	"slices"
)

// Split divides recordings into those that weights are fitted to, and those that choose
// settings and checkpoints.
type Split struct {
	Train, Validation Set
}

// heldOutEvery is the inverse of the share of the rows that HoldOut sets aside.
const heldOutEvery = 7

// shortestPiece is the fewest rows on which a forecast can be scored.
const shortestPiece = 4

// share is how much of a run is held out.
type share int

const (
	noRows share = iota
	middleRows
	allRows
)

// HoldOut sets about a seventh of the rows of s aside for validation: whole runs where there are many
// or all are very short, and otherwise a piece of each run. It takes them from the middle, because the
// two ends of a recording are often its largest and smallest motions, which training should see.
//
// Where s has parameters it takes whole runs at values between the others, since a twin is then
// wanted for a new value.
func HoldOut(s Set) Split {
	var train, validation []Run
	for i, share := range shares(s) {
		run := s.Runs[i]
		run.place = i + 1
		switch n := run.Len(); share {
		case noRows:
			train = append(train, run)
		case allRows:
			validation = append(validation, run)
		case middleRows:
			from, to := middleOf(run)
			train = append(train, run.Slice(0, from), run.Slice(to, n))
			validation = append(validation, run.Slice(from, to))
		}
	}
	return Split{s.With(train), s.With(validation)}
}

// middleOf is the piece of a run to hold out. Where a sensor is out for so much of the middle seventh
// that under half its share of readings lie there, the piece is the middle seventh of its readings.
func middleOf(run Run) (from, to int) {
	from = run.Len() / 2
	to = from + run.Len()/heldOutEvery
	var readings, sparsest []int
	least := 0.5 / heldOutEvery
	for k := range run.Outputs.Columns {
		readings = appendReadings(readings[:0], run, k)
		before, _ := slices.BinarySearch(readings, from)
		through, _ := slices.BinarySearch(readings, to)
		if share := float64(through-before) / float64(len(readings)); len(readings) >= heldOutEvery*shortestPiece && share < least {
			sparsest, least = slices.Clone(readings), share
		}
	}
	if n := len(sparsest); n > 0 {
		return sparsest[n/2], sparsest[n/2+n/heldOutEvery]
	}
	return from, to
}

// shares chooses how much of each run to hold out.
func shares(s Set) []share {
	if shares := sharesOfFamily(s); shares != nil {
		return shares
	}
	longest := 0
	for _, run := range s.Runs {
		longest = max(longest, run.Len())
	}
	// Runs that are too short to score neither count nor are held out, unless all are so short.
	var usable []int
	for i, run := range s.Runs {
		if run.Len() >= min(shortestPiece, longest) {
			usable = append(usable, i)
		}
	}
	if len(usable) >= heldOutEvery {
		if shares, enough := sharesOfMany(s, withoutOutages(s, usable)); enough {
			return shares
		}
	}
	shares := make([]share, len(s.Runs))
	if longest < heldOutEvery*shortestPiece && len(usable) > 1 {
		shares[usable[len(usable)/2]] = allRows
		return shares
	}
	for _, i := range usable {
		if n := s.Runs[i].Len(); n >= heldOutEvery*shortestPiece || n == longest && n >= heldOutEvery {
			shares[i] = middleRows
		}
	}
	return shares
}

// withoutOutages leaves out of a list of runs those in which a column has under half its share of readings.
func withoutOutages(s Set, runs []int) []int {
	runs = slices.Clone(runs)
	counts := make([]int, len(s.Runs))
	var rows []int
	for k := range s.Outputs {
		total := 0
		for i, run := range s.Runs {
			rows = appendReadings(rows[:0], run, k)
			counts[i], total = len(rows), total+len(rows)
		}
		share := float64(total) / float64(s.Len())
		runs = slices.DeleteFunc(runs, func(i int) bool { return float64(2*counts[i]) < share*float64(s.Runs[i].Len()) })
	}
	return runs
}

// appendReadings appends the rows of run at which output k is no gap.
func appendReadings(rows []int, run Run, k int) []int {
	for i := range run.Outputs.Len() {
		if !math.IsNaN(run.Outputs.Row(i)[k]) {
			rows = append(rows, i)
		}
	}
	return rows
}

// sharesOfMany holds out each run that brings the rows held out nearer to a seventh of those so far.
// A run of over two sevenths of all the rows could not be spared, and gives a piece instead.
func sharesOfMany(s Set, usable []int) (shares []share, enough bool) {
	shares = make([]share, len(s.Runs))
	total, seen, held := s.Len(), 0, 0
	for _, i := range usable {
		n := s.Runs[i].Len()
		switch seen += n; {
		case heldOutEvery*n > 2*total && n >= heldOutEvery*shortestPiece:
			shares[i], held = middleRows, held+n/heldOutEvery
		case 2*seen >= heldOutEvery*(2*held+n):
			shares[i], held = allRows, held+n
		}
	}
	return shares, 2*heldOutEvery*held >= total
}

// Follows reports whether r is the piece that carries on from before, in a run that [HoldOut] cut.
func (r Run) Follows(before Run) bool {
	return r.place != 0 && r.place == before.place && r.Name == before.Name && r.First == before.First+before.Len()
}

// Whole is all the runs of s in the order that [HoldOut] was given them, with the pieces that it cut
// apart joined again. Runs that did not pass through HoldOut come first, as they are.
func (s Split) Whole() Set {
	pieces := slices.Concat(s.Train.Runs, s.Validation.Runs)
	slices.SortStableFunc(pieces, func(a, b Run) int {
		if a.place == 0 && b.place == 0 {
			return 0
		}
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.Name, b.Name), cmp.Compare(a.First, b.First))
	})
	var runs []Run
	for _, piece := range pieces {
		if n := len(runs); n == 0 || !piece.Follows(runs[n-1]) || !runs[n-1].extend(piece) {
			runs = append(runs, piece)
		}
	}
	return s.Train.With(runs)
}

// Mapped is the split with both parts changed in one way.
func (s Split) Mapped(change func(Set) (Set, error)) (mapped Split, err error) {
	if mapped.Train, err = change(s.Train); err == nil {
		mapped.Validation, err = change(s.Validation)
	}
	return mapped, err
}

// extend adds the piece that follows r. It reports false for frames or cells that are no longer as Slice left them.
func (r *Run) extend(next Run) bool {
	if r.Frames != nil {
		head, headOK := r.Frames.(frameRange)
		tail, tailOK := next.Frames.(frameRange)
		if !headOK || !tailOK || head.to != tail.from {
			return false
		}
		r.Frames = frameRange{head.whole, head.from, tail.to}
	}
	if r.Cells != nil {
		head, headOK := r.Cells.(cellRange)
		tail, tailOK := next.Cells.(cellRange)
		if !headOK || !tailOK || head.to != tail.from {
			return false
		}
		r.Cells = cellRange{head.Cells, head.from, tail.to}
	}
	r.Times = join(r.Times, next.Times)
	r.Outputs.Values = join(r.Outputs.Values, next.Outputs.Values)
	r.Rest.Values = join(r.Rest.Values, next.Rest.Values)
	r.Inputs.Values = join(r.Inputs.Values, next.Inputs.Values)
	return true
}

// join is a and then b. It copies them only if they do not already lie so in memory.
func join(a, b []float64) []float64 {
	if n := len(a) + len(b); len(b) == 0 || n <= cap(a) && &a[:n][len(a)] == &b[0] {
		return a[:n]
	}
	return slices.Concat(a, b)
}
