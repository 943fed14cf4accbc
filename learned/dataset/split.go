package dataset

// Split divides recordings into those that weights are fitted to, and those that choose
// settings and checkpoints.
type Split struct {
	Train, Validation Set
}

// heldOutEvery is the inverse of the share of the data that HoldOut sets aside.
const heldOutEvery = 7

// HoldOut sets about a seventh of s aside for validation: whole runs where there are many,
// and otherwise a piece of each run. It takes them from the middle, because the two ends of a
// recording are often its largest and smallest motions, which training should see.
func HoldOut(s Set) Split {
	var train, validation []Run
	for i, run := range s.Runs {
		n := run.Len()
		switch {
		case len(s.Runs) >= heldOutEvery && i%heldOutEvery == heldOutEvery/2:
			validation = append(validation, run)
		case len(s.Runs) >= heldOutEvery || n < heldOutEvery:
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
