package sequence

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/quantile"
)

// Track is a piece of a run, thinned to knots about one step apart. Most knots are rows; a long
// wait between two rows is divided by knots at which nothing was measured. Its Outputs are
// unwrapped, with straight lines across gaps, and its Inputs are the means until the next knot.
type Track struct {
	dataset.Run
	// Rises has, for each input, the rise of the line that fits it best until the next knot.
	Rises dataset.Table
	// Doubts has, for each output, the product of the steps to the measurements before and after,
	// to which the error of a straight line between them is proportional. It is 0 for a measurement.
	Doubts dataset.Table
}

// Training sees about TrackKnots knots at most, however long the recordings are, in tracks of up
// to TrackSteps.
const TrackKnots, TrackSteps = 200_000, 1024

// longestWait is the most steps of the dynamics that may pass between two rows of a track.
const longestWait = 32

// Layout is how runs become tracks.
type Layout struct {
	// Knots are about Unit seconds apart. A wait of Pause seconds or more ends a track.
	Unit, Pause float64
	// A track has up to Steps steps, and all of them together about Knots knots at most.
	Steps, Knots int
	// Where a step spans many rows, a piece gives up to Phases tracks, each from another first row.
	Phases int
}

// Tracks cuts set into pieces, and thins them.
func (l Layout) Tracks(set dataset.Set) []Track {
	unit, knots := l.Unit, l.Knots
	pieces, total := l.cut(set)
	if kept := max(1, len(pieces)*knots/max(1, total)); kept < len(pieces) {
		for i := range kept {
			pieces[i] = pieces[(2*i+1)*len(pieces)/(2*kept)]
		}
		pieces = pieces[:kept]
	}
	phases := max(1, min(l.Phases, knots/max(1, total)))

	var tracks []Track
	for _, piece := range pieces {
		stride, _ := slices.BinarySearch(piece.Times, piece.Times[0]+0.9*unit)
		count := min(phases, stride)
		var own []Track
		for phase := range count {
			own = append(own, layKnots(piece, phase*stride/count, unit))
		}
		for j, column := range set.Outputs {
			values := piece.Continuous(j, column)
			for _, t := range own {
				t.fill(piece, j, values, unit)
			}
		}
		tracks = append(tracks, own...)
	}
	return slices.DeleteFunc(tracks, func(t Track) bool { return t.Len() < 2 })
}

// stretches divides the runs at pauses and missing inputs, and leaves out any row that is then alone.
func stretches(set dataset.Set, pause float64) []dataset.Run {
	var all []dataset.Run
	for _, run := range set.Runs {
		from := 0
		for to := 1; to <= run.Len(); to++ {
			if to < run.Len() && run.Times[to]-run.Times[to-1] < pause && !slices.ContainsFunc(run.Inputs.Row(to-1), math.IsNaN) {
				continue
			}
			if to-from > 1 {
				all = append(all, run.Slice(from, to))
			}
			from = to
		}
	}
	return all
}

// cut divides each stretch into pieces of equal duration. It also gives the number of steps in all.
func (l Layout) cut(set dataset.Set) (pieces []dataset.Run, total int) {
	for _, run := range stretches(set, l.Pause) {
		duration := run.Times[run.Len()-1] - run.Times[0]
		length := int(duration/l.Unit) + 1
		parts, from := (length+l.Steps-1)/l.Steps, 0
		for k := 1; k <= parts; k++ {
			to := run.Len()
			if k < parts {
				to, _ = slices.BinarySearch(run.Times, run.Times[0]+duration*float64(k)/float64(parts))
			}
			if to-from > 1 {
				pieces = append(pieces, run.Slice(from, to))
			}
			from = to
		}
		total += length
	}
	return pieces, total
}

// layKnots makes a track of a piece from a first row on, with its outputs still to be filled.
func layKnots(piece dataset.Run, row int, unit float64) Track {
	const longestStep = 1.4
	width := piece.Inputs.Columns
	t := Track{Run: dataset.Run{Inputs: dataset.Table{Columns: width}}, Rises: dataset.Table{Columns: width}}
	times := piece.Times
	for row < len(times)-1 {
		next := row + 1
		for next+1 < len(times) && (times[next]+times[next+1])/2 < times[row]+unit && times[next+1] < times[row]+longestStep*unit {
			next++
		}
		span, parts := times[next]-times[row], 1
		if span > longestStep*unit {
			parts = int(math.Ceil(span / unit / 1.1))
		}
		for k := range parts {
			t.Times = append(t.Times, times[row]+span*float64(k)/float64(parts))
			for j := range width {
				mean, rise := inputLine(piece, j, row, next)
				t.Inputs.Values, t.Rises.Values = append(t.Inputs.Values, mean), append(t.Rises.Values, rise)
			}
		}
		row = next
	}
	t.Times = append(t.Times, times[row])
	for j := range width {
		t.Inputs.Values, t.Rises.Values = append(t.Inputs.Values, piece.Inputs.Row(row - 1)[j]), append(t.Rises.Values, 0)
	}
	size := len(t.Times) * piece.Outputs.Columns
	t.Outputs = dataset.Table{Columns: piece.Outputs.Columns, Values: make([]float64, size)}
	t.Doubts = dataset.Table{Columns: piece.Outputs.Columns, Values: make([]float64, size)}
	return t
}

// inputLine fits a line to input j as it is held from row from to row to. A line has the same
// effect as the input on both a rate and its position.
func inputLine(run dataset.Run, j, from, to int) (mean, rise float64) {
	span := run.Times[to] - run.Times[from]
	for i := from; i < to; i++ {
		a, b := (run.Times[i]-run.Times[from])/span, (run.Times[i+1]-run.Times[from])/span
		area := (b - a) * run.Inputs.Row(i)[j]
		mean, rise = mean+area, rise+6*(a+b-1)*area
	}
	return mean, rise
}

// fill sets output j from the piece's continuous values. Before the first measurement and after
// the last, the output is NaN and its doubt is infinite.
func (t Track) fill(piece dataset.Run, j int, values []float64, unit float64) {
	measured := func(row int) bool { return !math.IsNaN(piece.Outputs.Row(row)[j]) }
	before, after := -1, 0
	for k, time := range t.Times {
		for ; after < len(values) && (piece.Times[after] < time || !measured(after)); after++ {
			if measured(after) {
				before = after
			}
		}
		value, doubt := math.NaN(), math.Inf(1)
		if after < len(values) && piece.Times[after] == time {
			value, doubt = values[after], 0
		} else if after < len(values) && before >= 0 {
			value, doubt = valueAt(piece.Times, values, time), (time-piece.Times[before])*(piece.Times[after]-time)/(unit*unit)
		}
		t.Outputs.Row(k)[j], t.Doubts.Row(k)[j] = value, doubt
	}
}

// doubt is the greatest doubt of any output at count knots from a first.
func (t Track) doubt(first, count int) float64 {
	return slices.Max(t.Doubts.Slice(first, first+count).Values)
}

// Knot is a place in a list of tracks.
type Knot struct{ Track, At int32 }

// SoundStarts lists the knots that begin history well-known knots, and have at least more after
// those. Where a track has few that are well known, its best will do.
func SoundStarts(tracks []Track, history, more int) []Knot {
	const slight = 0.1
	var starts []Knot
	for i, t := range tracks {
		doubts := make([]float64, max(0, t.Len()-history-more+1))
		if len(doubts) == 0 {
			continue
		}
		for k := range doubts {
			doubts[k] = t.doubt(k, history)
		}
		limit := max(slight, 1.01*quantile.Of(doubts, 1.0/8))
		for k, doubt := range doubts {
			if doubt <= limit && !numeric.Infinite(doubt) {
				starts = append(starts, Knot{int32(i), int32(k)})
			}
		}
	}
	return starts
}

// LongestTrack is the most knots that a track has.
func LongestTrack(tracks []Track) int {
	longest := 0
	for _, t := range tracks {
		longest = max(longest, t.Len())
	}
	return longest
}

// knownRuns is the tracks as runs, divided where a value is too doubtful to stand for a measurement.
func knownRuns(tracks []Track, doubtful float64) []dataset.Run {
	var runs []dataset.Run
	for _, t := range tracks {
		from := 0
		for to := range t.Len() + 1 {
			if to == t.Len() || t.doubt(to, 1) > doubtful {
				if to > from {
					runs = append(runs, t.Slice(from, to))
				}
				from = to + 1
			}
		}
	}
	return runs
}
