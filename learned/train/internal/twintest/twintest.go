// Package twintest holds a model to all that a twin must do, however well or badly it forecasts.
package twintest

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// subject is a model, with a recording that it can run on.
type subject struct {
	*learned.Model
	info learned.Info
	// rows are the outputs or the pixels, each followed by its inputs.
	rows [][]float64
}

// Check runs each law as a subtest. The run needs 20 evenly spaced rows, with no gaps.
func Check(t *testing.T, model *learned.Model, run dataset.Run) {
	s := subject{model, model.Info(), rowsOf(t, run.Slice(0, 20))}
	t.Run("start", s.startsFromOneOrTwoRows)
	t.Run("dt", s.takesAnyStep)
	t.Run("allocation", s.allocatesNothing)
	t.Run("Observe", s.observes)
	t.Run("Linearize", s.linearizes)
	t.Run("batch", s.batchEqualsTwins)
	t.Run("Band", s.hasBand)
	t.Run("export", s.exports)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rowsOf(t *testing.T, run dataset.Run) (rows [][]float64) {
	if run.Frames == nil {
		for i := range run.Len() {
			rows = append(rows, slices.Concat(run.Outputs.Row(i), run.Inputs.Row(i)))
		}
		return rows
	}
	for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		must(t, err)
		var row []float64
		for pixel := range slices.Chunk(frame.Pix, 4) {
			row = append(row, float64(pixel[0])/255, float64(pixel[1])/255, float64(pixel[2])/255)
		}
		rows = append(rows, append(row, run.Inputs.Row(len(rows))...))
	}
	return rows
}

// input is the one that is held from row i on.
func (s subject) input(i int) []float64 { return s.rows[i][s.info.OutputLen:] }

// started is a twin at row i, which must be 1 or more, from the fewest rows that it takes.
func (s subject) started(t *testing.T, i int) *learned.Twin {
	t.Helper()
	twin := s.NewTwin()
	must(t, twin.Reset(s.rows[max(0, i+1-s.info.MinHistory):i+1]...))
	return twin
}

func (s subject) state(t *testing.T, twin *learned.Twin) []float64 {
	t.Helper()
	state := make([]float64, s.info.State)
	must(t, twin.State(state))
	return state
}

func (s subject) output(t *testing.T, twin *learned.Twin) []float64 {
	t.Helper()
	output := make([]float64, s.info.OutputLen)
	must(t, twin.Output(output))
	return output
}

// agree checks numbers that are of about size 1, or else to a share of their size.
func agree(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %.5g, want %.5g ± %.2g", what, got, want, tolerance)
	}
}

func (s subject) startsFromOneOrTwoRows(t *testing.T) {
	if s.info.MinHistory > 2 {
		t.Fatalf("a start takes %d rows", s.info.MinHistory)
	}
	if output := s.output(t, s.started(t, 1)); floats.HasNaN(output) {
		t.Errorf("the first output is %v", output)
	}
}

// takesAnyStep cuts each row's interval in several ways. The paths may differ by an integrator's error,
// which is a small share of how far they go.
func (s subject) takesAnyStep(t *testing.T) {
	const rows, share = 8, 0.02
	path := func(cuts ...float64) (codes []float64) {
		twin := s.started(t, 1)
		for i := range rows {
			for _, cut := range cuts {
				must(t, twin.Step(cut*s.info.Interval, s.input(1+i)))
			}
			codes = append(codes, s.state(t, twin)[:s.info.Code]...)
		}
		return codes
	}
	whole, start := path(1), s.state(t, s.started(t, 1))[:s.info.Code]
	tolerance := 1e-4 + share*floats.Distance(whole, slices.Repeat(start, rows), math.Inf(1))
	agree(t, "the path in thirds", path(1.0/3, 1.0/3, 1.0/3), whole, tolerance)
	agree(t, "the path in uneven steps", path(0.13, 1e-4, 0.5999, 0.27), whole, tolerance)

	// These steps fall across the rows' times.
	long, short := s.started(t, 1), s.started(t, 1)
	must(t, long.Step(4.9*s.info.Interval, s.input(1)))
	for range 7 {
		must(t, short.Step(0.7*s.info.Interval, s.input(1)))
	}
	agree(t, "the code after one long step", s.state(t, long)[:s.info.Code], s.state(t, short)[:s.info.Code], tolerance)
}

func (s subject) allocatesNothing(t *testing.T) {
	n, dt, input := s.info.State, 0.7*s.info.Interval, s.input(1)
	twin, output, a, b := s.started(t, 1), make([]float64, s.info.OutputLen), make([]float64, n*n), make([]float64, n*len(input))
	for name, call := range map[string]func() error{
		"Step":      func() error { return twin.Step(dt, input) },
		"Output":    func() error { return twin.Output(output) },
		"Observe":   func() error { return twin.Observe(s.rows[2]) },
		"Linearize": func() error { return twin.Linearize(a, b, dt, input) },
	} {
		if allocations := testing.AllocsPerRun(3, func() { must(t, call()) }); allocations > 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

// observes starts two twins with a wrong code. The one that is shown the rows must end far nearer to them.
func (s subject) observes(t *testing.T) {
	const settled = 12
	miss := func(shown bool) (sum float64) {
		twin, code := s.started(t, 1), make([]float64, s.info.Code)
		wrong := s.state(t, twin)
		floats.AddConst(1, wrong[:len(code)])
		must(t, twin.SetState(wrong))
		for i := 2; i < len(s.rows); i++ {
			must(t, twin.Step(s.info.Interval, s.input(i-1)))
			must(t, twin.SetInput(s.input(i)))
			if shown {
				must(t, twin.Observe(s.rows[i]))
			}
			// A barely trained decoder draws nothing like the rows, so codes are compared where they can be.
			must(t, twin.Embed(code, s.rows[i]))
			got, want := s.state(t, twin)[:len(code)], code
			if s.info.FeedThrough {
				got, want = s.output(t, twin), s.rows[i][:s.info.OutputLen]
			}
			if i >= settled {
				sum += floats.Distance(got, want, 2)
			}
		}
		return sum
	}
	if observing, free := miss(true), miss(false); !(observing < free/3) {
		t.Errorf("the twin that observes misses by %.3g, and the free one by %.3g", observing, free)
	}
}

// linearizes compares with central differences, over a step that passes a tick of any clock. A clock's
// phase, which comes last in it, is given and has no derivative.
func (s subject) linearizes(t *testing.T) {
	const tolerance = 0.01
	n, dt, input := s.info.State, 1.2*s.info.Interval, s.input(2)
	twin := s.started(t, 1)
	must(t, twin.Step(0.4*s.info.Interval, s.input(1)))
	point := slices.Concat(s.state(t, twin), input)
	a, b := make([]float64, n*n), make([]float64, n*len(input))
	must(t, twin.Linearize(a, b, dt, input))

	phases, end := map[int]bool{}, 0
	for _, part := range s.info.Parts {
		end += part.Size
		phases[end-1] = part.Name == "clock"
	}
	for k := range point {
		next := func(by float64) []float64 {
			moved := slices.Clone(point)
			moved[k] += by
			must(t, twin.SetState(moved[:n]))
			must(t, twin.Step(dt, moved[n:]))
			return s.state(t, twin)
		}
		if phases[k] {
			continue
		}
		got := make([]float64, n)
		for i := range got {
			if k < n {
				got[i] = a[i*n+k]
			} else {
				got[i] = b[i*len(input)+k-n]
			}
		}
		// A wide difference may span a kink of a network, and a narrow one drowns in rounding.
		want := make([]float64, n)
		if !slices.ContainsFunc([]float64{1e-2, 1e-3, 2e-4}, func(h float64) bool {
			floats.Scale(1/(2*h), floats.SubTo(want, next(h), next(-h)))
			return floats.EqualApprox(got, want, tolerance)
		}) {
			t.Errorf("the derivative by coordinate %d of %v is %.5g, and differences give %.5g", k, s.info.Parts, got, want)
		}
	}
}

// batchEqualsTwins has enough members to use the batch's own tape, each with its clock at another phase.
func (s subject) batchEqualsTwins(t *testing.T) {
	const members = 12
	batch, err := s.NewBatch(members)
	must(t, err)
	var twins []*learned.Twin
	var inputs []float64
	for i := range members {
		twin := s.started(t, 1+i)
		must(t, twin.Step(float64(1+i)/7*s.info.Interval, s.input(i)))
		must(t, batch.SetState(i, s.state(t, twin)))
		twins, inputs = append(twins, twin), append(inputs, s.input(1+i)...)
	}
	dt := 1.63 * s.info.Interval
	must(t, batch.Step(dt, inputs))
	state, output := make([]float64, s.info.State), make([]float64, s.info.OutputLen)
	for i, twin := range twins {
		must(t, twin.Step(dt, s.input(1+i)))
		must(t, batch.State(i, state))
		must(t, batch.Output(i, output))
		agree(t, "a member's state", state, s.state(t, twin), 1e-4)
		agree(t, "a member's output", output, s.output(t, twin), 1e-3)
	}
}
