package learned

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Follow starts the twin at the last row of a recording that has the model's columns or frames.
// Unlike [Twin.Reset] it takes rows as they were logged: at uneven times or another rate, and
// with NaN for gaps. It reads only the end of the run, and it allocates.
//
// If the rows do not fix the state, the error wraps [ErrHistory].
func (t *Twin) Follow(run dataset.Run) error {
	run, err := t.reducedEnd(run)
	if err != nil {
		return err
	}
	s, anchor, exact, err := t.anchored(run)
	if err != nil {
		return err
	}
	observations, codes, err := t.measure(s, anchor)
	if err != nil {
		return err
	}
	return t.atomically(func() error {
		err := t.encodeRows(0, s.header.MinHistory, func(k int, observation, input []float32) error {
			copy(observation, observations[k])
			s.gridInput(input, anchor, k)
			return nil
		})
		copy(t.input, s.inputs[len(s.inputs)-1])
		if err != nil || t.tracker == nil {
			return err
		}
		samples := make([]latent.Sample, len(codes))
		for i, code := range codes {
			samples[i].Code, samples[i].Input = code, s.inputs[anchor+i]
			if row := anchor + i; i > 0 {
				samples[i].Dt, samples[i].Held = s.times[row]-s.times[row-1], s.inputs[row-1]
			}
		}
		if exact {
			return t.tracker.Filter(samples[1:])
		}
		err = t.tracker.Fit(samples, s.enoughFrom(anchor)-anchor)
		if errors.Is(err, latent.ErrUnfixed) {
			return fmt.Errorf("%w: %w; the model was trained on rows %.6g s apart", ErrHistory, err, t.header.Interval)
		}
		return err
	})
}

// anchored is the end of a run with its anchor. Its grid is of the rows that the Recall tape takes if
// the run gives those well, and otherwise of those that Encode takes.
func (t *Twin) anchored(run dataset.Run) (s *stretch, anchor int, exact bool, err error) {
	if s, err = newStretch(t.header, run); err != nil {
		return nil, 0, false, err
	}
	if t.header.Recall > 0 {
		long, header := *s, *t.header
		long.header, header.MinHistory = &header, header.Recall
		if anchor, exact, err = long.anchor(); exact {
			return &long, anchor, exact, err
		}
	}
	anchor, exact, err = s.anchor()
	return s, anchor, exact, err
}

// measure returns the observations for Encode on the grid that ends at the anchor, and the codes
// of the rows from the anchor on.
func (t *Twin) measure(s *stretch, anchor int) (observations, codes [][]float32, err error) {
	if t.resampler != nil {
		return t.measureFrames(s, anchor)
	}
	for k := range s.header.MinHistory {
		observation := make([]float32, len(t.header.Outputs))
		for c := range observation {
			value, _ := s.interpolate(c, s.gridTime(anchor, k))
			observation[c] = t.header.Outputs[c].ToTape(value)
		}
		observations = append(observations, observation)
	}
	for _, row := range s.rows[anchor:] {
		codes = append(codes, t.partialCode(s.run.Outputs.Row(row)))
	}
	return observations, codes, nil
}

// partialCode embeds a row with gaps. The coordinates that change with how the gaps are filled
// depend on them, and are NaN.
func (t *Twin) partialCode(row []float64) []float32 {
	filled := func(filling float32) []float32 {
		for c, v := range row {
			t.embed.Input(0)[c] = t.header.Outputs[c].ToTape(v)
			if math.IsNaN(v) {
				t.embed.Input(0)[c] = filling
			}
		}
		t.embed.Run()
		return t.embed.Output(0)
	}
	code := slices.Clone(filled(0))
	if slices.ContainsFunc(row, math.IsNaN) {
		for i, v := range filled(math.Phi) {
			if v != code[i] {
				code[i] = float32(math.NaN())
			}
		}
	}
	return code
}

func (t *Twin) measureFrames(s *stretch, anchor int) (observations, codes [][]float32, err error) {
	grid := make([]int, s.header.MinHistory)
	for k := range grid {
		grid[k] = s.rows[s.nearest(s.gridTime(anchor, k))]
	}
	indices := slices.Compact(slices.Concat(grid, s.rows[anchor:]))
	read := 0
	for img, err := range s.run.Frames.Read(indices) {
		if err != nil {
			return nil, nil, err
		}
		code, err := t.code(func(observation []float32) error {
			err := t.loadFrame(observation, img)
			for len(observations) < len(grid) && grid[len(observations)] == indices[read] {
				observations = append(observations, slices.Clone(observation))
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		if indices[read] >= s.rows[anchor] {
			codes = append(codes, slices.Clone(code))
		}
		if read++; read == len(indices) {
			return observations, codes, nil
		}
	}
	return nil, nil, fmt.Errorf("frame %d of the run is missing", indices[read])
}
