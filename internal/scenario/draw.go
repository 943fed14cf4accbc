package scenario

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/sim"
)

// Stream is a sequence of random runs. Run i of a stream is the same however many are drawn.
type Stream uint64

// The streams of a scenario.
const (
	Training Stream = iota // to train and validate on
	Unseen                 // to test on
)

const (
	// maxDraws is how many times a run may be drawn before its limits are taken to be unmeetable.
	maxDraws = 5000
	// maxFailures is how many of those draws may fail to integrate. These are slow, and so few
	// are excused that they cannot much bias the data.
	maxFailures = 3
)

// Run simulates run i of a stream. Its outputs are the system's states, even if the scenario is rendered.
func (s *Simulation) Run(stream Stream, i int) (dataset.Run, error) {
	return s.Extended(stream, i, s.Runs.Frames)
}

// Extended is Run cut short or carried on to any number of frames. The limits hold only over the scenario's own.
func (s *Simulation) Extended(stream Stream, i, frames int) (dataset.Run, error) {
	var seed [32]byte
	for word, value := range []uint64{uint64(s.Runs.Seed), uint64(stream), uint64(i)} {
		binary.LittleEndian.PutUint64(seed[8*word:], value)
	}
	random := rand.New(rand.NewChaCha8(seed))
	var run dataset.Run
	var err error
	if sampler, ok := s.System.(sim.Sampler); ok {
		run, err = s.samples(sampler, random, frames)
	} else {
		run, err = s.trajectory(s.System.(sim.Dynamic), random, frames)
	}
	if err != nil {
		return dataset.Run{}, s.document.errorAt([]string{"runs"}, "run %d: %w", i, err)
	}
	run.Name = fmt.Sprintf("%04d", i)
	return run.Slice(0, frames), nil
}

// trajectory draws runs until one keeps to the limits, and carries it on to at least so many frames.
func (s *Simulation) trajectory(system sim.Dynamic, random *rand.Rand, frames int) (dataset.Run, error) {
	run := dataset.Run{Outputs: dataset.Table{Columns: len(system.Columns())}}
	run.Outputs.Values = make([]float64, 0, max(frames, s.Runs.Frames)*run.Outputs.Columns)
	stepper, state := s.NewStepper(), make([]float64, run.Outputs.Columns)
	var inputs *drive
	var held []float64
	advance := func(rows int, limits []limit) error {
		for row := len(run.Times); row < rows; row++ {
			if row > 0 {
				if err := stepper.Step(state, held, 1/s.Runs.Rate); err != nil {
					return fmt.Errorf("after t = %.6g s, %w", run.Times[row-1], err)
				}
			}
			if err := checkLimits(limits, state); err != nil {
				return err
			}
			held = inputs.next()
			run.Times = append(run.Times, float64(row)/s.Runs.Rate)
			run.Outputs.Values = append(run.Outputs.Values, state...)
		}
		return nil
	}
	err := s.redraw(func() error {
		system.Begin(state, s.drawStart(random))
		inputs = newDrive(s.inputs, s.Runs, random)
		run.Times, run.Outputs.Values = run.Times[:0], run.Outputs.Values[:0]
		return advance(s.Runs.Frames, s.limits)
	})
	if err == nil {
		err = advance(frames, nil)
	}
	run.Inputs = inputs.table
	return run, err
}

// samples is a run with no times, each of whose rows is a draw of its own.
func (s *Simulation) samples(system sim.Sampler, random *rand.Rand, rows int) (dataset.Run, error) {
	columns := len(system.Columns())
	points := dataset.Table{Columns: columns, Values: make([]float64, rows*columns)}
	for point := range slices.Chunk(points.Values, columns) {
		err := s.redraw(func() error {
			system.Sample(point, s.drawStart(random), random)
			return checkLimits(s.limits, point)
		})
		if err != nil {
			return dataset.Run{}, err
		}
	}
	return dataset.Run{Outputs: points}, nil
}

func (s *Simulation) drawStart(random *rand.Rand) []float64 {
	start := slices.Clone(s.Runs.Start)
	for i, spread := range s.Runs.Spread {
		start[i] += spread * symmetric(random)
	}
	return start
}

// redraw calls draw until it succeeds, or until there is no hope that it will.
func (s *Simulation) redraw(draw func() error) error {
	varied := len(s.inputs) > 0 || slices.ContainsFunc(s.Runs.Spread, func(v float64) bool { return v > 0 })
	rejections, failures := map[leftLimit]int{}, 0
	for range maxDraws {
		err := draw()
		if err == nil || !varied {
			return err
		}
		if limit, ok := errors.AsType[leftLimit](err); ok {
			rejections[limit]++
		} else if failures++; failures > maxFailures {
			return err
		}
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(rejections)), func(a, b leftLimit) int { return rejections[a] - rejections[b] })
	return fmt.Errorf("all of %d draws were rejected, most often because %w: widen that, or change start and spread", maxDraws, commonest)
}

// runs simulates the first count runs of a stream on every core. An error is that of the first run to have one.
func (s *Simulation) runs(stream Stream, count int) ([]dataset.Run, error) {
	runs := make([]dataset.Run, count)
	err := parallel.Try(count, func(i int) (err error) {
		runs[i], err = s.Run(stream, i)
		return err
	})
	return runs, err
}
