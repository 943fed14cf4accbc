package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

type setFlag struct {
	Set []string `sep:"none" placeholder:"KEY=VALUE" help:"Override a scenario key, as in runs.count=100. Repeatable."`
}

type simulateCmd struct {
	Scenario string `arg:"" help:"A scenario file or a bundled name."`
	Output   string `short:"o" required:"" placeholder:"DIR" help:"Gets 0000.csv and, if the scenario is rendered, 0000/0000.png and so on."`
	Test     bool   `help:"Write the test runs, which training never sees."`
	setFlag
}

func (cmd *simulateCmd) Run(c *console) error {
	s, err := scenario.Load(cmd.Scenario, cmd.Set)
	if err != nil {
		return err
	}
	if s.Simulation == nil {
		return fmt.Errorf("%s names recordings, and has no [system] to simulate", cmd.Scenario)
	}
	stream, count := scenario.Training, s.Simulation.Runs.Count
	if cmd.Test {
		stream, count = scenario.Unseen, s.Simulation.Runs.Test
	}
	if err := checkOutputDir(cmd.Output); err != nil {
		return err
	}
	if err := checkNoOtherRuns(cmd.Output, count, s.Simulation.Rendered()); err != nil {
		return err
	}

	progress := newProgress(c)
	var written atomic.Int64
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			run, err := s.Simulation.Run(stream, i)
			if err != nil {
				return err
			}
			if err := writeRun(filepath.Join(cmd.Output, fmt.Sprintf("%04d", i)), s.Simulation, run); err != nil {
				return err
			}
			progress.report(train.Progress{Stage: "simulating", Done: float64(written.Add(1)) / float64(count), HeldOut: math.NaN()})
			return nil
		})
	}
	err = group.Wait()
	progress.close()
	if err == nil {
		c.say("wrote %s to %s", counted(count, "run"), cmd.Output)
	}
	return err
}

// checkNoOtherRuns refuses a folder with numbered runs that would outlast this simulation, since
// train would read them with the new ones.
func checkNoOtherRuns(folder string, count int, rendered bool) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		i, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".csv"))
		if err == nil && (i >= count || entry.IsDir() && !rendered) {
			return fmt.Errorf("%s already holds %s, which would be mixed with the new runs: empty it or name another folder", folder, entry.Name())
		}
	}
	return nil
}

// writeRun writes STEM.csv and, if the simulation is rendered, the folder STEM.
func writeRun(stem string, simulation *scenario.Simulation, run dataset.Run) error {
	var header []string
	if run.Times != nil {
		header = append(header, scenario.TimeName)
	}
	for _, column := range simulation.Columns() {
		header = append(header, column.Name)
	}
	for _, input := range simulation.Inputs() {
		header = append(header, input.Name)
	}
	err := recording.WriteCSV(stem+".csv", header, func(yield func([]float64, error) bool) {
		for i := range run.Len() {
			if !yield(slices.Concat(timeCell(run.Times, i), run.Outputs.Row(i), run.Inputs.Row(i)), nil) {
				return
			}
		}
	})
	if err != nil || !simulation.Rendered() {
		return err
	}
	if run, err = simulation.Observed(run); err != nil {
		return err
	}
	return recording.WriteFrames(stem, simulation.Runs.Rate, run.Frames.Read(dataset.Range(0, run.Len())))
}

// timeCell is the first cell of row i, or none where there are no times.
func timeCell(times []float64, i int) []float64 {
	if times == nil {
		return nil
	}
	return times[i : i+1]
}
