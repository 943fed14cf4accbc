package cli

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"iter"
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

type encodeCmd struct {
	Model     string `arg:"" help:"A model file or a bundled name."`
	Recording string `arg:"" help:"The recording to encode."`
	Output    string `short:"o" required:"" placeholder:"LATENT.csv" help:"Gets the time in seconds and the state z0, z1 and so on."`
	History   int    `placeholder:"N" help:"Rows or frames from which each state is found (default: the fewest that fix it)."`
	dataFlags
}

func (cmd *encodeCmd) Run(c *console) error {
	model, err := openModel(cmd.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	e := encoder{console: c, twin: model.Reduced().NewTwin(), info: info, history: cmp.Or(cmd.History, info.MinHistory)}
	if e.history < info.MinHistory || e.history > max(info.History, info.MinHistory) {
		return fmt.Errorf("--history is %d, and this model takes from %d to %d", cmd.History, info.MinHistory, info.History)
	}
	if err := checkResultFile(cmd.Output, append(filesOf(info, cmd.Recording), cmd.Model)...); err != nil {
		return err
	}
	runs, _, err := readOneAs(c, expectedBy(model), model, cmd.Recording, cmd.dataFlags)
	if err != nil {
		return err
	}
	for i := 0; i < len(runs) && info.Fields != nil; i++ {
		if runs[i], err = model.Bases().ReduceRun(c.ctx, runs[i]); err != nil {
			return fmt.Errorf("%s: %w", cmd.Recording, err)
		}
	}

	var header []string
	if runs[0].Times != nil {
		header = append(header, scenario.TimeName)
	}
	for i := range info.State {
		header = append(header, latentName(i))
	}
	for i := range directInputs(info) {
		header = append(header, directName(i))
	}
	written := 0
	err = recording.WriteCSV(cmd.Output, header, func(yield func([]float64, error) bool) {
		for _, run := range runs {
			for row, err := range e.states(run) {
				if written++; !yield(row, err) || err != nil {
					return
				}
			}
		}
		if written == 0 {
			yield(nil, fmt.Errorf("%s is too short: a state takes %s with no gaps", cmd.Recording, words.Count(e.history, rowNoun(info))))
		}
	})
	if err == nil {
		c.say("wrote %s to %s", words.Count(written, "state"), cmd.Output)
	}
	return err
}

func latentName(i int) string { return fmt.Sprintf("z%d", i) }

// directInputs is how many inputs must go with a state for it to be decoded.
func directInputs(info learned.Info) int {
	if info.FeedThrough {
		return len(info.Inputs)
	}
	return 0
}

func directName(i int) string { return fmt.Sprintf("u%d", i) }

// encoder finds the state at each row of a recording from the rows just before it.
type encoder struct {
	console *console
	twin    *learned.Twin
	info    learned.Info
	history int
}

// reach is how many times its history an encoder looks back, to get past gaps and uneven times.
const reach = 4

// states yields the time, if run has any, the state and any inputs that feed through, for each row
// that has enough history.
func (e encoder) states(run dataset.Run) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		state := make([]float64, e.info.State)
		for seen, err := range windows(run, reach*e.history) {
			if err = errors.Join(err, e.console.ctx.Err()); err == nil {
				err = e.follow(seen)
			}
			if errors.Is(err, learned.ErrHistory) {
				continue
			}
			if err == nil {
				err = e.twin.State(state)
			}
			if err != nil {
				yield(nil, fmt.Errorf("%s: %w", run.Name, err))
				return
			}
			input := seen.Inputs.Row(seen.Len() - 1)[:directInputs(e.info)]
			if !yield(slices.Concat(timeCell(seen.Times, seen.Len()-1), state, input), nil) {
				return
			}
		}
	}
}

// follow starts the twin from as few of seen's last rows as will do.
func (e encoder) follow(seen dataset.Run) error {
	err, n := learned.ErrHistory, seen.Len()
	for rows := e.history; rows <= n && errors.Is(err, learned.ErrHistory); rows++ {
		err = e.twin.Follow(seen.Slice(n-rows, n))
	}
	return err
}

// windows yields, for each row of run, the window of up to width rows that ends there. It reads
// each frame once.
func windows(run dataset.Run, width int) iter.Seq2[dataset.Run, error] {
	window := func(last int) dataset.Run { return run.Slice(max(0, last+1-width), last+1) }
	return func(yield func(dataset.Run, error) bool) {
		if run.Frames == nil {
			for i := 0; i < run.Len() && yield(window(i), nil); i++ {
			}
			return
		}
		var recent heldFrames
		i := 0
		for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
			if err != nil {
				yield(dataset.Run{}, err)
				return
			}
			recent = recent.push(frame, width)
			seen := window(i)
			seen.Frames = recent
			if i++; !yield(seen, nil) {
				return
			}
		}
	}
}

// heldFrames are frames in memory.
type heldFrames []*image.RGBA

// push appends a copy of frame, in the memory of the oldest once there are limit.
func (h heldFrames) push(frame *image.RGBA, limit int) heldFrames {
	kept := new(image.RGBA)
	if len(h) == limit {
		kept, h = h[0], h[1:]
	}
	*kept = image.RGBA{Pix: append(kept.Pix[:0], frame.Pix...), Stride: frame.Stride, Rect: frame.Rect}
	return append(h, kept)
}

func (h heldFrames) Len() int          { return len(h) }
func (h heldFrames) Size() image.Point { return h[0].Rect.Size() }

func (h heldFrames) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for _, i := range indices {
			if !yield(h[i], nil) {
				return
			}
		}
	}
}
