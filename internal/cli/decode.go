package cli

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// stillsRate is the frames a second of an animation whose frames have no times.
const stillsRate = 10

type decodeCmd struct {
	Model  string `arg:"" help:"A model file or a bundled name."`
	Latent string `arg:"" name:"latent.csv" help:"States, as encode writes them."`
	Output string `short:"o" required:"" placeholder:"OUT" help:"A CSV or .npz file; or for frames a folder, a .gif or an .mp4."`
}

func (cmd *decodeCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	if err := checkObservations(info, cmd.Output, cmd.Latent, cmd.Model); err != nil {
		return err
	}
	latent, err := recording.ReadNumbers(cmd.Latent)
	if err != nil {
		return err
	}
	if n, u := latent.Table.Columns, directInputs(info); u > 0 && n != info.State+u {
		return fmt.Errorf("%s has %s beside any time, and %s needs a state of %d and then %s, which its outputs follow at once",
			cmd.Latent, words.Count(n, "column"), cmd.Model, info.State, words.Count(u, "input"))
	} else if u == 0 && n != info.State && n != info.Code {
		return fmt.Errorf("%s has %s beside any time, and a state of %s has %d", cmd.Latent, words.Count(n, "column"), cmd.Model, info.State)
	}

	twin := model.NewTwin()
	moves := cmd.setStates(c, twin, info, latent)
	if info.HasFrames() {
		err = recording.WriteFrames(cmd.Output, frameRate(info, latent.Times), framesOf(twin, info, moves))
	} else {
		name, sample := "", recording.Sample{Outputs: make([]float64, info.OutputLen)}
		if latent.Times != nil {
			if name = scenario.TimeName; trainedWith(model).TimeUnit != "" {
				name += " (s)" // or the model would read it back in the unit that it remembers
			}
		}
		err = recording.LayoutOf(name, info.Outputs, info.Fields, nil).Write(cmd.Output, after(moves, func(i int) (recording.Sample, error) {
			if latent.Times != nil {
				sample.Time = latent.Times[i]
			}
			return sample, twin.Output(sample.Outputs)
		}))
	}
	if err == nil {
		c.say("wrote %s to %s", words.Count(latent.Table.Len(), rowNoun(info)), cmd.Output)
	}
	return err
}

// setStates gives the twin each row in turn. Without feed-through a row may be just a code, which
// is all that decoding reads.
func (cmd *decodeCmd) setStates(c *console, twin *learned.Twin, info learned.Info, latent recording.Numbers) iter.Seq2[int, error] {
	// Columns named as encode names them may come in any order.
	places := make([]int, latent.Table.Columns)
	for j := range places {
		if places[j] = slices.Index(latent.Names, latentName(j)); j >= info.State {
			places[j] = slices.Index(latent.Names, directName(j-info.State))
		}
	}
	if slices.Contains(places, -1) {
		places = dataset.Range(0, len(places))
	}
	return func(yield func(int, error) bool) {
		row := make([]float64, info.State+directInputs(info))
		for i := range latent.Table.Len() {
			for j, place := range places {
				row[j] = latent.Table.Row(i)[place]
			}
			err := errors.Join(c.ctx.Err(), twin.SetState(row[:info.State]))
			if err == nil && info.FeedThrough {
				err = twin.SetInput(row[info.State:])
			}
			if err != nil {
				err = fmt.Errorf("%s, state %d: %w", cmd.Latent, i+1, err)
			}
			if !yield(i, err) || err != nil {
				return
			}
		}
	}
}

// frameRate is that of times if they increase, or else the model's.
func frameRate(info learned.Info, times []float64) float64 {
	if n := len(times); n > 1 && times[n-1] > times[0] {
		return float64(n-1) / (times[n-1] - times[0])
	}
	if info.HasDynamics() {
		return 1 / info.Interval
	}
	return stillsRate
}
