package latent

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Taped is a [Tracker] as tapes, for the exports, on rows that are one interval apart and have no gaps.
// All that it remembers beside the state is in one belief [1, N].
//
// Each part follows the tracker's method of the same name. A tape has no branches, so it works out both
// sides of each and picks one.
type Taped struct {
	// Begin gives the belief of a start. It takes nothing.
	Begin *tape.Tape
	// Carry maps a state, a belief and any scaled input to the state and the belief a step later. Steps of
	// them make an interval.
	Carry *tape.Tape
	Steps int
	// Correct maps a state, a belief, an observation and any scaled input to the corrected state and belief.
	Correct *tape.Tape
}

// NewTaped is nil for a model whose best start filters no rows.
func NewTaped(m *format.Model) *Taped {
	if m.History == m.MinHistory {
		return nil
	}
	split := newDynamics(m).divide(m.Interval)
	return &Taped{newTaper(m).begin(split), newTaper(m).carry(split), split.Count, newTaper(m).correct()}
}

// taper writes one of those tapes. Its vectors are rows.
type taper struct {
	assemble.Builder
	model  *format.Model
	tuning tuning
	// n is the number of uncertain coordinates.
	n int
}

func newTaper(m *format.Model) *taper {
	n := m.State - m.Known
	return &taper{model: m, n: n, tuning: newTuning(m.Filter, n, m.State)}
}

// tapedBelief is the parts of a belief. The meter's are as long as a code.
type tapedBelief struct {
	covariance, variance, residual, change, bias int
	// observed counts the measurements that the meter has had, and guessing the steps that are left of a guess.
	calm, observed, guessing int
}

func (b *tapedBelief) parts() []*int {
	return []*int{&b.covariance, &b.variance, &b.residual, &b.change, &b.bias, &b.calm, &b.observed, &b.guessing}
}

func (t *taper) pack(b tapedBelief) int {
	var rows []int
	for _, part := range b.parts() {
		rows = append(rows, t.Reshape(*part, 1, tape.Size(t.Shape(*part))))
	}
	return t.Join(1, rows...)
}

// beliefInput adds a belief as the next argument.
func (t *taper) beliefInput() (b tapedBelief) {
	codes := t.model.Code
	all, at := t.Input(1, t.n*t.n+4*codes+3), 0
	for i, size := range []int{t.n * t.n, codes, codes, codes, codes, 1, 1, 1} {
		*b.parts()[i], at = t.Part(1, all, at, at+size), at+size
	}
	b.covariance = t.Reshape(b.covariance, t.n, t.n)
	return b
}

// inputs adds the scaled input as the next argument, if the model has any.
func (t *taper) inputs() []int {
	if len(t.model.Inputs) == 0 {
		return nil
	}
	return []int{t.Input(1, len(t.model.Inputs))}
}

func (t *taper) begin(split Split) *tape.Tape {
	none, zero := t.row(make([]float64, t.model.Code)...), t.row(0)
	return t.Tape(t.pack(tapedBelief{
		t.diagonal(t.row(t.tuning.start...)), t.row(t.tuning.measurement...), none, none, none,
		zero, zero, t.row(math.Round(t.model.Guessed / split.Length)),
	}))
}

// carry is a step of [Tracker.retrace].
func (t *taper) carry(split Split) *tape.Tape {
	m, n := t.model, t.n
	state := t.Input(1, m.State)
	b := t.beliefInput()
	arguments := append([]int{state, t.Const([]int{1}, split.Length)}, t.inputs()...)
	slopes := t.Call(cmp.Or(m.Tapes.Tangent, m.Tapes.Jacobian), arguments...)[0]
	f := t.Part(1, slopes, 0, n)
	p := t.timesTransposed(t.timesTransposed(f, b.covariance), f)
	if m.Guessed > 0 {
		g := t.Part(1, slopes, n, m.State)
		guess := t.mul(t.less(t.row(0), b.guessing), t.row(t.tuning.guess...))
		p = t.add(p, t.timesTransposed(t.mul(g, guess), g))
	}
	p = t.drift(t.Scale(0.5, t.add(p, t.Op(tape.Transpose, []int{n, n}, []int{1, 0}, p))), split.Length)
	carried := t.less(t.Map(tape.Abs, t.Sum(0, t.Sum(1, p))), t.row(math.MaxFloat32))
	if split.Count > longestGap {
		carried = t.row(0)
	}
	b.covariance = t.pick(carried, p, t.diagonal(t.row(t.tuning.spread...)))
	b.calm, b.guessing = t.mul(carried, b.calm), t.sub(b.guessing, t.row(1))
	return t.Tape(t.Call(m.Tapes.Step, arguments...)[0], t.pack(b))
}

func (t *taper) drift(p int, dt float64) int {
	before := t.variances(p)
	after := t.add(t.atLeast(before, 0), t.Scale(dt/t.model.Interval, t.row(t.tuning.process...)))
	limit := t.Scale(ceiling, t.row(t.tuning.spread...))
	shrink := t.pick(t.less(limit, after), t.Map(tape.Sqrt, t.div(limit, after)), t.row(1))
	return t.mul(t.pick(t.identity(), after, p), t.mul(t.column(shrink), shrink))
}

// correct is [Tracker.Observe].
func (t *taper) correct() *tape.Tape {
	m := t.model
	state := t.Input(1, m.State)
	before := t.beliefInput()
	code := t.Call(m.Tapes.Embed, t.Input(m.Tapes.Embed.InputShape(0)...))[0]
	if inputs := t.inputs(); m.FeedThrough {
		code = t.sub(code, t.Call(m.Tapes.Direct, state, inputs[0])[0])
	}
	e, b := t.innovation(code, state), before
	squares := t.mul(e, e)
	surprise := t.Sum(1, t.div(squares, t.add(t.predicted(b.covariance), b.variance)))
	surprised := t.less(t.row(surprising*float64(m.Code)), surprise)
	dropped := t.mul(surprised, t.less(t.row(lockedAfter-0.5), b.calm))
	before.calm = t.row(0)
	b.calm = t.pick(surprised, before.calm, t.add(b.calm, t.row(1)))
	b.covariance = t.pick(surprised, t.widen(b.covariance, squares), b.covariance)
	t.adapt(&b, e)

	corrected := state
	for i := range m.Code {
		corrected, b.covariance = t.update(corrected, b.covariance, i, t.Part(1, t.innovation(code, corrected), i, i+1), t.Part(1, b.variance, i, i+1))
	}
	b.residual = t.innovation(code, corrected)
	return t.Tape(t.pick(dropped, state, corrected), t.pick(dropped, t.pack(before), t.pack(b)))
}

func (t *taper) innovation(code, state int) int {
	periods := t.tuning.periods[:t.model.Code]
	e := t.sub(code, t.Part(1, state, 0, len(periods)))
	if slices.Max(periods) == 0 {
		return e
	}
	// Where the period is 0, so is what is taken off.
	return t.sub(e, t.mul(t.row(periods...), t.Map(tape.Round, t.div(e, t.pick(t.row(periods...), t.row(periods...), t.row(1))))))
}

func (t *taper) widen(p, squares int) int {
	start := t.row(t.tuning.start...)
	excess := t.Op(tape.ReduceMax, []int{1, 1}, []int{1}, t.div(squares, t.add(t.Part(1, start, 0, t.model.Code), t.row(t.tuning.measurement...))))
	added := t.Map(tape.Min, t.mul(excess, t.add(start, t.row(t.tuning.process...))), t.row(t.tuning.spread...))
	return t.add(p, t.diagonal(t.Map(tape.Max, added, t.padded(squares, t.n))))
}

// adapt also does the work of a [noiseMeter].
func (t *taper) adapt(b *tapedBelief, e int) {
	change := t.sub(e, b.residual)
	sample := t.Map(tape.Min, t.Map(tape.Max, t.Scale(-1, t.mul(change, b.change)), t.Scale(leastSample, b.variance)), t.Scale(mostSample, b.variance))
	metered := t.Map(tape.Max, t.row(t.tuning.measurement...), t.add(b.variance, t.Scale(1.0/noiseMemory, t.sub(sample, b.variance))))
	// The first measurement gives a residual, the second a change, and the third a sample.
	b.variance, b.change = t.pick(t.less(t.row(1.5), b.observed), metered, b.variance), change
	b.observed = t.add(b.observed, t.row(1))

	predicted := t.predicted(b.covariance)
	b.bias = t.add(b.bias, t.Scale(1.0/biasMemory, t.sub(t.div(e, t.Map(tape.Sqrt, t.add(predicted, b.variance))), b.bias)))
	lags := t.mul(t.less(t.row(biased), t.mul(b.bias, b.bias)), t.mul(t.less(t.row(0), t.mul(b.bias, e)), t.less(predicted, b.variance)))
	b.covariance = t.pick(t.Sum(1, lags), t.drift(t.Scale(2, b.covariance), 0), b.covariance)
}

// update applies the measurement of coordinate i, given its innovation and its noise.
//
// In float32, P − K·H·P would lose a variance that falls ten million times, and could turn negative. So the measured
// row and column are scaled and not subtracted from, and the other variances keep a rounding's worth of what they lose.
func (t *taper) update(state, p, i, innovation, noise int) (int, int) {
	const rounding = 4e-7
	ph := t.Part(0, p, i, i+1)
	variance := t.add(t.atLeast(t.Part(1, ph, i, i+1), 0), noise)
	root := t.div(ph, t.Map(tape.Sqrt, variance))
	lost, left := t.mul(t.column(root), root), t.mul(ph, t.div(noise, variance))
	p = t.add(t.sub(p, lost), t.diagonal(t.Scale(rounding, t.mul(root, root))))
	measured := t.Part(0, t.identity(), i, i+1)
	p = t.pick(measured, t.column(left), t.pick(t.column(measured), left, p))
	return t.add(state, t.padded(t.mul(ph, t.div(innovation, variance)), t.model.State)), p
}

func (t *taper) row(values ...float64) int { return t.Const([]int{1, len(values)}, values...) }

func (t *taper) column(row int) int { return t.Reshape(row, t.n, 1) }

func (t *taper) padded(row, length int) int {
	return t.Op(tape.Pad, []int{1, length}, []int{0, 0}, row)
}

func (t *taper) identity() int {
	indices := make([]float64, t.n)
	for i := range indices {
		indices[i] = float64(i)
	}
	return t.Map(tape.Equal, t.column(t.row(indices...)), t.row(indices...))
}

func (t *taper) diagonal(row int) int { return t.mul(t.identity(), row) }

// variances is a covariance's diagonal, and predicted that of the code.
func (t *taper) variances(p int) int { return t.Sum(0, t.mul(t.identity(), p)) }
func (t *taper) predicted(p int) int { return t.atLeast(t.Part(1, t.variances(p), 0, t.model.Code), 0) }

// timesTransposed is a·bᵀ.
func (t *taper) timesTransposed(a, b int) int {
	return t.Op(tape.MatMul, []int{t.Shape(a)[0], t.Shape(b)[0]}, []int{0, 1}, a, b)
}

func (t *taper) add(a, b int) int               { return t.Map(tape.Add, a, b) }
func (t *taper) sub(a, b int) int               { return t.Map(tape.Sub, a, b) }
func (t *taper) mul(a, b int) int               { return t.Map(tape.Mul, a, b) }
func (t *taper) div(a, b int) int               { return t.Map(tape.Div, a, b) }
func (t *taper) less(a, b int) int              { return t.Map(tape.Less, a, b) }
func (t *taper) pick(condition, a, b int) int   { return t.Map(tape.Where, condition, a, b) }
func (t *taper) atLeast(a int, low float64) int { return t.Map(tape.Max, a, t.row(low)) }
