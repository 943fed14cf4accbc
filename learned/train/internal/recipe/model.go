package recipe

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/region"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// batchSize is how many twins the batch tape steps at once.
const batchSize = 32

// Model is a model as graph code, which is what a recipe makes. Recording turns it into tapes.
type Model struct {
	// Header needs the parts' names, the columns or the framing, and Code. Recording fills in
	// the other lengths and the times, and a filter that is left empty.
	Header format.Header
	// Embed maps observations to codes, and Decode maps one code back.
	Embed, Decode nets.Mapping
	// Keypoints maps a code to keypoints in the header's units. It may be nil.
	Keypoints nets.Mapping
	// Dynamics is nil for an autoencoder alone. Its unit of time is Unit seconds, which is also
	// its longest step unless the header gives a MaxStep.
	Dynamics nets.Dynamics
	Unit     float64
	// Codes are the recordings with the code of each observation in its place, so that other dynamics
	// can be tried on them. They may be nil where none can: if nothing moves, or with Curved, which
	// says that the code must stay on a manifold.
	Codes  *dataset.Split
	Curved bool
	// Direct maps a state and the present input to that input's part in the code that is seen. It is
	// nil for a model with no feed-through.
	Direct nets.Driven
	// Recall, if the header has rows for it, maps that many codes and their inputs to the state at the last.
	Recall nets.Driven
	// Region is where the training states lie.
	Region region.States
	// The last Unseen coordinates of a state are only guessed by a start. Followed, if there are
	// any, samples the training states with those coordinates found.
	Unseen   int
	Followed *numeric.Table

	// inner is the model of the codes that [Model.With] put behind this encoder, if it did.
	inner *Model

	// Detail says in a few words what was found, such as an order. It may be empty.
	Detail string
	// Constants counts the fitted numbers that the dynamics hold as constants, and not as weights.
	Constants int
	// StartFrom is set if the contest is to tune the model's start and filter, and find its region,
	// should it win. It gives the dynamics with a start from 1 or 2 rows.
	StartFrom func(rows int) nets.Dynamics
	// Refit, if set, fits the same structure to other rows. It gives nil if it cannot.
	Refit func(*sequence.Series) *Model
	// LastFit, if set, stands for a Refit to all the rows that costs too much to be run for any other purpose.
	LastFit func() (*Model, error)
	// Reached is the error of some quick dynamics on the Codes, or 0.
	Reached float64
	// RefitDecoder, if an encoder sets it, gives Decode fitted to the held-out rows too.
	RefitDecoder func() nets.Mapping
	// Cores, if set, gives the model and any simpler ones like it as starts for gradient descent.
	Cores func() []Core
	// Describe, if set, gives the equations of the dynamics. It is called for the winner alone, and may give nil.
	Describe func() *account.Law
}

// ObservationShape is the shape of a batch of observations.
func (d *Model) ObservationShape(batch int) []int {
	return append([]int{batch}, d.Header.ObservationShape()...)
}

// withInputs appends the shape of a batch of inputs, if the model has any.
func (d *Model) withInputs(batch int, shapes ...[]int) [][]int {
	if len(d.Header.Inputs) == 0 {
		return shapes
	}
	return append(shapes, []int{batch, len(d.Header.Inputs)})
}

// optional is args[i], or nil for inputs that the model does not have.
func optional(args []*graph.Node, i int) *graph.Node {
	if i < len(args) {
		return args[i]
	}
	return nil
}

// Encode is the graph of [format.Tapes.Encode].
func (d *Model) Encode(s *nets.Scope, args []*graph.Node) []*graph.Node {
	codes := d.Embed(s, args[0])
	if d.Dynamics == nil {
		return []*graph.Node{codes}
	}
	rows := func(x *graph.Node) []*graph.Node {
		if x == nil {
			return make([]*graph.Node, d.Dynamics.History())
		}
		return nets.Unstack(graph.ExpandAxes(x, 1))
	}
	dt := s.Row([]float32{float32(d.Header.Interval / d.Unit)})
	return []*graph.Node{d.Dynamics.Start(s, rows(codes), rows(optional(args, 1)), dt)}
}

// Step is the graph of [format.Tapes.Step] and [format.Tapes.Batch].
func (d *Model) Step(s *nets.Scope, args []*graph.Node) []*graph.Node {
	dt := graph.DivScalar(graph.Reshape(args[1], 1, 1), d.Unit)
	return []*graph.Node{d.Dynamics.Step(s, args[0], dt, optional(args, 2))}
}

// Jacobian is the graph of [format.Tapes.Jacobian].
func (d *Model) Jacobian(s *nets.Scope, args []*graph.Node) []*graph.Node {
	return d.jacobianRows(s, args, d.Header.State)
}

// jacobianRows gives the first n rows of the Jacobians. It steps a copy of the state for each, so that one
// backward pass gives them all.
func (d *Model) jacobianRows(s *nets.Scope, args []*graph.Node, n int) []*graph.Node {
	copies := slices.Clone(args)
	var with []*graph.Node
	for i := 0; i < len(args); i += 2 {
		copies[i] = graph.BroadcastToDims(args[i], n, args[i].Shape().Dim(1))
		with = append(with, copies[i])
	}
	return autodiff.Gradient(graph.ReduceAllSum(graph.Mul(nets.Columns(d.Step(s, copies)[0], 0, n), s.Node(nets.Identity(n)))), with...)
}

// OfCode is the graph that applies f to the code in a state.
func (d *Model) OfCode(f nets.Mapping) fit.Graph {
	return fit.Unary(func(s *nets.Scope, state *graph.Node) *graph.Node {
		return f(s, nets.Columns(state, 0, d.Header.Code))
	})
}

// Record makes the model's tapes, with its weights as they are now.
func (d *Model) Record() (*format.Model, error) {
	h := &d.Header
	h.MinHistory = 1
	if d.Dynamics == nil {
		h.Interval = 0
	} else {
		h.MinHistory = d.Dynamics.History()
		if h.MaxStep == 0 {
			h.MaxStep = d.Unit
		}
	}
	if h.History = max(h.History, h.MinHistory); h.Recall <= h.MinHistory || h.Recall > h.History {
		h.Recall = 0
	}

	var tapes format.Tapes
	var wanted []func() error
	record := func(to **tape.Tape, name string, fn fit.Graph, shapes ...[]int) {
		wanted = append(wanted, func() (err error) {
			if *to, err = fit.Record(nil, fn, shapes...); err != nil {
				return fmt.Errorf("recording %s: %w", name, err)
			}
			return nil
		})
	}
	// The others need the size of the state that this gives, and are then recorded side by side.
	record(&tapes.Encode, "encode", d.Encode, d.withInputs(h.MinHistory, d.ObservationShape(h.MinHistory))...)
	if err := wanted[0](); err != nil {
		return nil, err
	}
	state, dt := tapes.Encode.OutputShape(0), []int{1}
	h.State = state[1]
	record(&tapes.Embed, "embed", fit.Unary(d.Embed), d.ObservationShape(1))
	record(&tapes.Decode, "decode", d.OfCode(d.Decode), state)
	if h.Recall > 0 {
		record(&tapes.Recall, "recall", func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			return []*graph.Node{d.Recall(s, d.Embed(s, args[0]), optional(args, 1))}
		}, d.withInputs(h.Recall, d.ObservationShape(h.Recall))...)
	}
	if h.FeedThrough = d.Direct != nil; h.FeedThrough {
		record(&tapes.Direct, "direct", func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			return []*graph.Node{d.Direct(s, args[0], args[1])}
		}, d.withInputs(1, state)...)
	}
	if d.Keypoints != nil {
		record(&tapes.Keypoints, "keypoints", d.OfCode(d.Keypoints), state)
	}
	if d.Dynamics != nil {
		record(&tapes.Step, "step", d.Step, d.withInputs(1, state, dt)...)
		record(&tapes.Batch, "batch", d.Step, d.withInputs(batchSize, []int{batchSize, h.State}, dt)...)
		record(&tapes.Jacobian, "jacobian", d.Jacobian, d.withInputs(1, state, dt)...)
	}
	if h.Known = d.known(); h.Known > 0 {
		record(&tapes.Tangent, "tangent", func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			return d.jacobianRows(s, args, h.State-h.Known)[:1]
		}, d.withInputs(1, state, dt)...)
	}
	err := parallel.Try(len(wanted)-1, func(i int) error { return wanted[1+i]() })
	if err == nil {
		h.Guessed, err = d.guessed(tapes.Step)
	}
	if d.Dynamics != nil && h.Filter.Measurement == nil {
		// With nothing known about the noise, believe each measurement as much as the model.
		const guess = 0.01
		h.Filter.Measurement = slices.Repeat([]float64{guess}, h.Code)
		h.Filter.Process = slices.Repeat([]float64{guess}, h.State)
		h.Filter.Start = slices.Repeat([]float64{10 * guess}, h.State)
		h.Filter.Spread = slices.Repeat([]float64{1}, h.State)
	}
	recorded := &format.Model{Header: *h, Tapes: tapes}
	if err == nil {
		recorded.Tapes.Distance, err = d.Region.Tape(recorded)
	}
	return recorded, err
}

// WriteFile records the model and writes it as a model file.
func (d *Model) WriteFile(w io.Writer) error {
	recorded, err := d.Record()
	if err != nil {
		return err
	}
	return format.Write(w, recorded)
}

// Build records the model and makes it runnable.
func (d *Model) Build() (*learned.Model, error) {
	recorded, err := d.Record()
	if err != nil {
		return nil, err
	}
	return Runnable(recorded)
}

// Runnable compiles a recorded model, by way of the checks that a model file passes.
func Runnable(recorded *format.Model) (*learned.Model, error) {
	var file bytes.Buffer
	if err := format.Write(&file, recorded); err != nil {
		return nil, err
	}
	return learned.Read(&file)
}

// fitted counts the numbers that were fitted to give the dynamics.
func (m *Model) fitted() int {
	count := m.Constants
	for _, w := range m.Dynamics.Weights() {
		count += len(w.Values)
	}
	return count
}
