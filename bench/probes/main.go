// Command probes measures how well a few cells correct a whole field:
//
//	probes MODEL RUN OTHER [NOISE]
//
// A twin starts from the middle of OTHER, and then follows 30 rows from the middle of RUN with its inputs. It
// prints the RMS error over the field with no probes, and with 8 at random cells in each of 20 trials.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const rows, cells, trials = 30, 8, 20

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: probes MODEL RUN OTHER [NOISE]")
	}
	noise, err := strconv.ParseFloat(append(os.Args, "0")[4], 64)
	check(err)
	model, err := learned.Open(os.Args[1])
	check(err)
	info := model.Info()
	set, _, err := recording.ReadFor(os.Args[2:4], recording.Options{}, recording.Expected{
		TimeName: info.TimeName, Outputs: info.Outputs, Fields: info.Fields, Inputs: info.Inputs, Interval: info.Interval,
	})
	check(err)
	rng := rand.New(rand.NewPCG(1, 2))
	var misses []float64
	for range trials {
		misses = append(misses, follow(model, set.Runs[0], set.Runs[1], rng.Perm(info.OutputLen)[:cells], func() float64 { return noise * rng.NormFloat64() }))
	}
	slices.Sort(misses)
	blind := follow(model, set.Runs[0], set.Runs[1], []int{0}, math.NaN)
	fmt.Printf("RMS error after %d rows: %.3g with no probes; with %d, median %.3g and worst %.3g\n", rows, blind, cells, misses[trials/2], misses[trials-1])
}

func follow(model *learned.Model, run, other dataset.Run, places []int, noise func() float64) (rms float64) {
	twin, i := model.NewTwin(), run.Len()/2
	probes, err := twin.NewProbes(places...)
	check(errors.Join(err, twin.Follow(other.Slice(0, other.Len()/2))))
	values, row := make([]float64, len(places)), make([]float64, model.Info().OutputLen)
	for truth, err := range run.Rows(dataset.Range(i, i+rows)) {
		check(err)
		for k, place := range places {
			values[k] = truth[place] + noise()
		}
		check(errors.Join(twin.Step(run.Times[i]-run.Times[i-1], run.Inputs.Row(i-1)), twin.SetInput(run.Inputs.Row(i)), probes.Observe(values), twin.Output(row)))
		var squares, unmasked float64
		for c, v := range truth {
			if !math.IsNaN(v) {
				squares, unmasked = squares+(row[c]-v)*(row[c]-v), unmasked+1
			}
		}
		i, rms = i+1, math.Sqrt(squares/unmasked)
	}
	return rms
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
