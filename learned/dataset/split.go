package dataset

import "slices"

// Split divides recordings into those that weights are fitted to, and those that choose
// settings and checkpoints.
type Split struct {
	Train, Validation Set
}

// heldOutEvery is the inverse of the share of the data that HoldOut sets aside.
const heldOutEvery = 7

// shortestPiece is the fewest rows on which a forecast can be scored.
const shortestPiece = 4

// HoldOut sets about a seventh of s aside for validation: whole runs where there are many or
// all are very short, and otherwise a piece of each run. It takes them from the middle, because the
// two ends of a recording are often its largest and smallest motions, which training should see.
func HoldOut(s Set) Split {
	var train, validation []Run
	long := func(run Run) bool { return run.Len() >= heldOutEvery*shortestPiece }
	whole := len(s.Runs) >= heldOutEvery || len(s.Runs) > 1 && !slices.ContainsFunc(s.Runs, long)
	for i, run := range s.Runs {
		n := run.Len()
		switch {
		case whole && i%heldOutEvery == min(len(s.Runs), heldOutEvery)/2:
			validation = append(validation, run)
		case whole || n < heldOutEvery:
			train = append(train, run)
		default:
			from := n / 2
			to := from + n/heldOutEvery
			train = append(train, run.Slice(0, from), run.Slice(to, n))
			validation = append(validation, run.Slice(from, to))
		}
	}
	return Split{s.With(train), s.With(validation)}
}
