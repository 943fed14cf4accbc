package learned

import (
	"fmt"
	"image"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Reset starts the twin at the last of some rows, oldest first and [Info.Interval] apart. A row
// is the outputs and then any inputs; a lone row may leave its inputs out, and they are then the
// mean of training. It needs [Info.MinHistory] rows, and more, up to [Info.History], make the
// start more exact.
func (t *Twin) Reset(history ...[]float64) error {
	n := t.model.outputLen()
	return t.reset(len(history), func(i int, observation, input []float32) error {
		row := history[i]
		if len(history) == 1 && len(row) == n {
			clear(input)
			return t.loadOutputs(observation, row)
		}
		if len(row) != n+len(input) {
			return fmt.Errorf("it has length %d, but this model has %d outputs and %d inputs", len(row), n, len(input))
		}
		if err := t.loadOutputs(observation, row); err != nil {
			return err
		}
		return scale(input, "the input", row[n:], t.header.Inputs)
	})
}

// ResetFrames is [Twin.Reset] for a model of frames. If the model has inputs, give a row of them
// for each frame.
func (t *Twin) ResetFrames(frames []image.Image, inputs ...[]float64) error {
	if len(inputs) != len(frames) && (len(inputs) > 0 || len(t.input) > 0 && len(frames) > 1) {
		return fmt.Errorf("%d frames need as many rows of inputs, not %d", len(frames), len(inputs))
	}
	return t.reset(len(frames), func(i int, observation, input []float32) error {
		if err := t.loadFrame(observation, frames[i]); err != nil || len(inputs) == 0 {
			clear(input)
			return err
		}
		return scale(input, "the input", inputs[i], t.header.Inputs)
	})
}

// loader writes row i of a history as an observation and a scaled input.
type loader func(i int, observation, input []float32) error

// reset encodes the first few of the last History of count rows, and filters the rest.
func (t *Twin) reset(count int, load loader) error {
	h := t.header
	if count < h.MinHistory {
		return fmt.Errorf("%w: got %s, but this model needs %d", ErrHistory, words.Count(count, "row"), h.MinHistory)
	}
	first := max(0, count-h.History)
	// Older rows are not used, but a mistake in them is still reported.
	for i := range first {
		if err := load(i, t.embed.Input(0), t.input); err != nil {
			return rowError(i, err)
		}
	}
	return t.atomically(func() error {
		rows := h.MinHistory
		if h.Recall > 0 && count >= h.Recall {
			rows = h.Recall
		}
		if err := t.encodeRows(first, rows, load); err != nil {
			return err
		}
		for i := first + rows; i < count; i++ {
			if err := t.tracker.Step(h.Interval, t.input); err != nil {
				return rowError(i, err)
			}
			code, err := t.code(func(observation []float32) error { return load(i, observation, t.input) })
			if err != nil {
				return rowError(i, err)
			}
			t.tracker.Observe(code, t.input)
		}
		return nil
	})
}

func rowError(i int, err error) error { return fmt.Errorf("row %d of the history: %w", i, err) }

// encodeRows starts the twin from MinHistory or Recall rows, and leaves the last one's input in t.input.
func (t *Twin) encodeRows(first, rows int, load loader) error {
	encode := t.encode
	if rows == t.header.Recall {
		encode = t.recall
	}
	observations := encode.Input(0)
	size := len(observations) / rows
	for k := range rows {
		observation := observations[k*size:][:size]
		if err := load(first+k, observation, t.input); err != nil {
			return rowError(first+k, err)
		}
		if len(t.input) > 0 {
			copy(encode.Input(1)[k*len(t.input):], t.input)
		}
		if k > 0 {
			t.unwrap(observation, observations[(k-1)*size:])
		}
	}
	encode.Run()
	if !latent.Widen(t.encoded, encode.Output(0)) {
		return errNotFinite
	}
	if t.start(t.encoded); t.tracker != nil {
		t.tracker.Credit(rows)
	}
	return nil
}

// unwrap moves each angle of an observation by whole turns, to be nearest to the one before.
func (t *Twin) unwrap(observation, before []float32) {
	for i := range t.header.Outputs {
		if c := &t.header.Outputs[i]; c.Period != 0 {
			change := float64(observation[i]) - float64(before[i])
			observation[i] = before[i] + float32(latent.Wrap(change, c.Period/c.Scale))
		}
	}
}

// atomically makes a change that leaves the present input in t.input, and undoes it if it fails.
// With no dynamics a change is one Encode, which does nothing unless it succeeds.
func (t *Twin) atomically(change func() error) error {
	started := t.started
	if t.tracker != nil {
		t.tracker.Save()
	}
	err := change()
	if err == nil {
		t.acceptInput()
	} else if t.tracker != nil {
		t.tracker.Restore()
		t.started = started
	}
	return err
}
