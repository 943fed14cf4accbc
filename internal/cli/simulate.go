package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/recording/array"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/sim"
)

type setFlag struct {
	Set []string `sep:"none" placeholder:"KEY=VALUE" help:"Override a scenario key, as in runs.count=100. Repeatable."`
}

type simulateCmd struct {
	Scenario string `arg:"" help:"A scenario file or a bundled name."`
	Output   string `short:"o" required:"" placeholder:"DIR" help:"Gets 0000.csv and, if the scenario is rendered, 0000/0000.png and so on. A 2-D field gets 0000.npz."`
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
	if count == 0 {
		return fmt.Errorf("%s has no test runs: add --set runs.test=N", cmd.Scenario)
	}
	if err := checkOutputDir(cmd.Output); err != nil {
		return err
	}
	if err := checkNoOtherRuns(cmd.Output, count, s.Simulation); err != nil {
		return err
	}

	progress := newProgress(c)
	progress.steady = true
	var written atomic.Int64
	err = parallel.Try(count, func(i int) error {
		if err := c.ctx.Err(); err != nil {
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
	progress.close()
	if err == nil {
		c.say("wrote %s to %s", words.Count(count, "run"), cmd.Output)
	}
	return err
}

// checkNoOtherRuns refuses a folder with numbered runs that would outlast this simulation, since
// train would read them with the new ones.
func checkNoOtherRuns(folder string, count int, simulation *scenario.Simulation) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		i, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), extension))
		replaced := extension == runExtension(simulation) || entry.IsDir() && simulation.Rendered()
		if err == nil && slices.Contains([]string{"", ".csv", ".npz"}, extension) && (i >= count || !replaced) {
			return fmt.Errorf("%s already holds %s, which would be mixed with the new runs: empty it or name another folder", folder, entry.Name())
		}
	}
	return nil
}

func runExtension(simulation *scenario.Simulation) string {
	if _, grid := simulation.System.(sim.Grid); grid {
		return ".npz"
	}
	return ".csv"
}

// writeArrays writes a run of a grid as NumPy arrays, with a parameter as a single number.
func writeArrays(path string, layout dataset.Set, run dataset.Run) error {
	field := layout.Fields[0]
	members := []array.Member{
		array.Held(layout.TimeName, run.Times, run.Len()),
		array.Held(field.Name, run.Outputs.Values, append([]int{run.Len()}, field.Shape...)...),
	}
	for j, input := range layout.Inputs {
		if values := columnOf(run.Inputs, j); input.Parameter {
			members = append(members, array.Held(input.Name, values[:1]))
		} else {
			members = append(members, array.Held(input.Name, values, run.Len()))
		}
	}
	return atomicfile.Write(path, func(w io.Writer) error { return array.WriteNPZ(w, members...) })
}

// writeRun writes STEM.csv or STEM.npz and, if the simulation is rendered, the folder STEM.
func writeRun(stem string, simulation *scenario.Simulation, run dataset.Run) error {
	if extension := runExtension(simulation); extension == ".npz" {
		return writeArrays(stem+extension, simulation.Layout(), run)
	}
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
