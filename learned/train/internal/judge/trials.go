package judge

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// trial is one forecast: of a run's rows from start on, of which those from scored on are held out.
type trial struct {
	run           dataset.Run
	start, scored int
	// ends is where each span of scored rows ends.
	ends   []int
	weight float64
}

const (
	// longestForecast is the most rows in a trial.
	longestForecast = 4096
	// The trials forecast about judgedRows rows in all, or fewer if that would be over judgedValues values.
	judgedRows, judgedValues = 12_000, 4 << 20
	fewestTrials, mostTrials = 6, 64
)

// newTrials starts forecasts evenly through the first half of each held-out piece, and runs them
// to its end or for the longest rows. Where the piece lies inside a recording, a last one comes to it all the way from the
// recording's beginning, which tests what builds up slowly.
func newTrials(recordings []sequence.Recording, coldRows, columns, longest int) []trial {
	var pieces []sequence.Recording
	rows := 0
	for _, r := range recordings {
		if first := max(r.HeldFrom, coldRows); first < r.HeldTo && slices.ContainsFunc(r.Slice(first, r.HeldTo).Outputs.Values, measured) {
			pieces, rows = append(pieces, r), rows+min(r.HeldTo-r.HeldFrom, longest)
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	count := min(max(min(judgedRows, judgedValues/columns)*len(pieces)/rows, fewestTrials), mostTrials)
	pieces = numeric.Spaced(pieces, count)

	var trials []trial
	for i, r := range pieces {
		first := max(r.HeldFrom, coldRows)
		room := max((r.HeldTo-first+1)/2, r.HeldTo-first-longest)
		starts, weight := min(room, (i+1)*count/len(pieces)-i*count/len(pieces)), 0.0
		for k := range starts {
			t := trial{run: r.Run, start: first + k*room/starts, weight: 1}
			t.scored = t.start
			end := min(r.HeldTo, t.start+longest)
			for from, length := t.start, 1; from < end; from, length = from+length, 2*length {
				if from+2*length > end && length > 1 {
					length = end - from
				}
				t.ends, weight = append(t.ends, from+length), weight+math.Sqrt(float64(length))
			}
			trials = append(trials, t)
		}
		if start := max(coldRows, min(first/4, 256), first-4*longest); longest == longestForecast && start < first && i%(1+len(pieces)/fewestTrials) == 0 {
			// It counts for a quarter of the piece's score.
			end := min(r.HeldTo, first+longestForecast)
			trials = append(trials, trial{r.Run, start, first, []int{end}, weight / 3 / math.Sqrt(float64(end-first))})
		}
	}
	return trials
}

func measured(y float64) bool { return !math.IsNaN(y) }
