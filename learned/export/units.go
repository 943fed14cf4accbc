package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/export/internal/onnx"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

// converter builds a tape that takes and gives the recording's units, round one that takes and
// gives scaled values. It does in float32 ops what a twin does with a [format.Channel].
type converter struct{ assemble.Builder }

// checkFloat32 refuses a column whose values a float32 cannot tell apart.
func checkFloat32(channels []format.Channel) error {
	const tiny, huge, resolution = 1e-30, 1e30, 1e-5
	for _, c := range channels {
		scale := math.Abs(c.Scale)
		if scale < tiny || scale > huge || scale < resolution*math.Abs(c.Offset) {
			return fmt.Errorf("column %q varies by %.3g around %.3g, which ONNX's float32 cannot hold: export to C or an FMU, or change the column's units or origin",
				c.Name, scale, c.Offset)
		}
	}
	return nil
}

// history adds so many rows as arguments: [rows, outputs + inputs], or pictures and, if any, their inputs. It
// gives the observations and any scaled inputs.
func (c *converter) history(m *format.Model, count int) []int {
	outputs, inputs := len(m.Outputs), len(m.Inputs)
	if m.Framing != nil {
		parts := []int{c.Input(append([]int{count}, m.ObservationShape()...)...)}
		if inputs > 0 {
			parts = append(parts, c.scale(c.Input(count, inputs), m.Inputs))
		}
		return parts
	}
	rows := c.scale(c.project(c.Input(count, m.Columns()+m.Bases.Cells()+inputs), m), slices.Concat(m.Outputs, m.Inputs))
	parts := []int{c.unwrap(c.Part(1, rows, 0, outputs), m.Outputs)}
	if inputs > 0 {
		parts = append(parts, c.Part(1, rows, outputs, outputs+inputs))
	}
	return parts
}

// encodeInUnits is the Encode or Recall tape, or nil, made to take a history.
func encodeInUnits(m *format.Model, encode *tape.Tape) *tape.Tape {
	if encode == nil {
		return nil
	}
	var c converter
	return c.Tape(c.Call(encode, c.history(m, encode.InputShape(0)[0])...)...)
}

// startInUnits takes a history of any length.
func startInUnits(m *format.Model) onnx.Start {
	start := onnx.Start{Most: m.History, Encode: encodeInUnits(m, m.Tapes.Encode), Recall: encodeInUnits(m, m.Tapes.Recall)}
	if filter := latent.NewTaped(m); filter != nil {
		// Both are given a whole row, though Carry skips its observation.
		onRow := func(t *tape.Tape, skipped int) *tape.Tape {
			var c converter
			arguments := []int{c.Input(t.InputShape(0)...), c.Input(t.InputShape(1)...)}
			return c.Tape(c.Call(t, append(arguments, c.history(m, 1)[skipped:]...)...)...)
		}
		start.Begin, start.Carry, start.Correct, start.Steps = filter.Begin, onRow(filter.Carry, 1), onRow(filter.Correct, 0), filter.Steps
	}
	return start
}

func stepInUnits(m *format.Model) *tape.Tape {
	var c converter
	arguments := []int{c.Input(1, m.State), c.Input(1)}
	if len(m.Inputs) > 0 {
		arguments = append(arguments, c.scale(c.Input(1, len(m.Inputs)), m.Inputs))
	}
	return c.Tape(c.Call(m.Tapes.Step, arguments...)...)
}

// decodeInUnits takes a state and, with feed-through, the present input.
func decodeInUnits(m *format.Model) *tape.Tape {
	var c converter
	state := c.Input(1, m.State)
	if m.FeedThrough {
		direct := c.Call(m.Tapes.Direct, state, c.scale(c.Input(1, len(m.Inputs)), m.Inputs))[0]
		state = c.Map(tape.Add, state, c.Op(tape.Pad, []int{1, m.State}, []int{0, 0}, direct))
	}
	scaled := c.Call(m.Tapes.Decode, state)[0]
	if m.Framing != nil {
		pixel := []int{1, 1, 1, 1}
		return c.Tape(c.Map(tape.Min, c.Map(tape.Max, scaled, c.Const(pixel, 0)), c.Const(pixel, 1)))
	}
	values := c.Map(tape.Add, c.row(m.Outputs, offset), c.Map(tape.Mul, c.row(m.Outputs, scale), scaled))
	return c.Tape(c.expand(c.wrap(values, m.Outputs), m))
}

func offset(c format.Channel) float64 { return c.Offset }
func scale(c format.Channel) float64  { return c.Scale }

// row is the constant [1, channels] of a number for each channel.
func (c *converter) row(channels []format.Channel, number func(format.Channel) float64) int {
	values := make([]float64, len(channels))
	for i, channel := range channels {
		values[i] = number(channel)
	}
	return c.Const([]int{1, len(values)}, values...)
}

func (c *converter) scale(rows int, channels []format.Channel) int {
	return c.Map(tape.Div, c.Map(tape.Sub, rows, c.row(channels, offset)), c.row(channels, scale))
}

// turns is period·rounding(x/period) for each column, and 0 where the period is.
func (c *converter) turns(rounding tape.Kind, x int, channels []format.Channel, period func(format.Channel) float64) int {
	frequency := c.row(channels, func(channel format.Channel) float64 {
		if period(channel) == 0 {
			return 0
		}
		return 1 / period(channel)
	})
	return c.Map(tape.Mul, c.row(channels, period), c.Map(rounding, c.Map(tape.Mul, x, frequency)))
}

// unwrap moves each angle in scaled rows by whole turns, to be nearest to the one before.
func (c *converter) unwrap(rows int, channels []format.Channel) int {
	if !slices.ContainsFunc(channels, func(channel format.Channel) bool { return channel.Period != 0 }) {
		return rows
	}
	period := func(channel format.Channel) float64 { return channel.Period / channel.Scale }
	unwrapped := []int{c.Part(0, rows, 0, 1)}
	for k := 1; k < c.Shape(rows)[0]; k++ {
		row := c.Part(0, rows, k, k+1)
		jump := c.turns(tape.Round, c.Map(tape.Sub, row, unwrapped[k-1]), channels, period)
		unwrapped = append(unwrapped, c.Map(tape.Sub, row, jump))
	}
	return c.Join(0, unwrapped...)
}

// wrap brings the angles that were recorded wrapped into their range.
func (c *converter) wrap(values int, channels []format.Channel) int {
	if !slices.ContainsFunc(channels, func(channel format.Channel) bool { return channel.Wraps }) {
		return values
	}
	above := c.Map(tape.Sub, values, c.row(channels, func(channel format.Channel) float64 { return channel.WrapLow }))
	return c.Map(tape.Sub, values, c.turns(tape.Floor, above, channels, func(channel format.Channel) float64 {
		if channel.Wraps {
			return channel.Period
		}
		return 0
	}))
}
