package testmodel

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Leak is how much of the input is seen in x, with feed-through.
const Leak = 0.25

// arguments adds arguments of the same shapes as a tape's.
func arguments(b *assemble.Builder, t *tape.Tape) (all []int) {
	for i := range t.Inputs {
		all = append(all, b.Input(t.InputShape(i)...))
	}
	return all
}

func addFeedThrough(m *format.Model) {
	gains := []float64{Leak * inputScale / Amplitude, 0}[:m.Code]
	var direct, encode assemble.Builder
	direct.Input(1, m.State)
	m.FeedThrough, m.Tapes.Direct = true, direct.Tape(direct.Times(direct.Input(1, 1), gains...))
	in := arguments(&encode, m.Tapes.Encode)
	bare := encode.Map(tape.Sub, in[0], encode.Times(in[1], gains...))
	m.Tapes.Encode = encode.Tape(encode.Call(m.Tapes.Encode, bare, in[1])...)
}

func addClock(m *format.Model) {
	pad := func(b *assemble.Builder, x, rows, columns int) int {
		return b.Op(tape.Pad, []int{rows, columns}, []int{0, 0}, x)
	}
	// widen makes a tape take the longer state. finish is given the clock, the other arguments
	// and the tape's results.
	widen := func(t **tape.Tape, finish func(b *assemble.Builder, clock int, in, out []int) []int) {
		if *t == nil {
			return
		}
		var b assemble.Builder
		state := b.Input((*t).InputShape(0)[0], 3)
		in := []int{b.Part(1, state, 0, 2)}
		for i := 1; i < len((*t).Inputs); i++ {
			in = append(in, b.Input((*t).InputShape(i)...))
		}
		*t = b.Tape(finish(&b, b.Part(1, state, 2, 3), in, b.Call(*t, in...))...)
	}
	for _, t := range []**tape.Tape{&m.Tapes.Decode, &m.Tapes.Direct, &m.Tapes.Distance, &m.Tapes.Keypoints} {
		widen(t, func(_ *assemble.Builder, _ int, _, out []int) []int { return out })
	}
	for _, t := range []**tape.Tape{&m.Tapes.Step, &m.Tapes.Batch} {
		widen(t, func(b *assemble.Builder, clock int, in, out []int) []int {
			clock = b.Map(tape.Add, clock, b.Scale(1/Interval, b.Reshape(in[1], 1, 1)))
			ticks := b.Map(tape.Floor, b.Map(tape.Add, clock, b.Const([]int{1, 1}, 1e-4)))
			return []int{b.Join(1, out[0], b.Map(tape.Sub, clock, ticks))}
		})
	}
	widen(&m.Tapes.Jacobian, func(b *assemble.Builder, _ int, _, out []int) []int {
		out[0] = b.Map(tape.Add, pad(b, out[0], 3, 3), b.Const([]int{3, 3}, 0, 0, 0, 0, 0, 0, 0, 0, 1))
		if len(out) > 1 {
			out[1] = pad(b, out[1], 3, 1)
		}
		return out
	})
	var b assemble.Builder
	m.Tapes.Encode = b.Tape(pad(&b, b.Call(m.Tapes.Encode, arguments(&b, m.Tapes.Encode)...)[0], 1, 3))

	m.Parts = append(m.StateParts(), format.Part{Name: "clock", Size: 1})
	m.Clocked, m.State = true, 3
	for _, list := range []*[]float64{&m.Filter.Process, &m.Filter.Start, &m.Filter.Spread} {
		*list = append(slices.Clip(*list), 0)
	}
}
