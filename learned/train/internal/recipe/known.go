package recipe

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// known is how many of the state's last coordinates are delayed inputs and clocks: see [format.Header.Known].
func (d *Model) known() (n int) {
	for _, part := range slices.Backward(d.Header.Parts) {
		if part.Name != delaysPart && part.Name != format.ClockPart {
			break
		}
		n += part.Size
	}
	return n
}

// guessed is the seconds until what a start guesses for the known coordinates has left them. It marks
// those with an error in their start, and steps with inputs of 0 until the marks are gone.
func (d *Model) guessed(step *tape.Tape) (float64, error) {
	h := &d.Header
	first := h.State - h.Known
	if len(h.Filter.Start) != h.State || !slices.ContainsFunc(h.Filter.Start[first:], func(start float64) bool { return start > 0 }) {
		return 0, nil
	}
	program, err := tape.Compile(step)
	if err != nil {
		return 0, err
	}
	machine, state := program.NewMachine(), make([]float32, h.State)
	for i := first; i < h.State; i++ {
		state[i] = float32(h.Filter.Start[i])
	}
	for steps := range format.MaxHistory {
		marked := false
		for i := first; i < h.State; i++ {
			marked = marked || math.Abs(float64(state[i])) > h.Filter.Start[i]/2 && h.Filter.Start[i] > 0
		}
		if !marked {
			return float64(steps) * h.MaxStep, nil
		}
		copy(machine.Input(0), state)
		machine.Input(1)[0] = float32(h.MaxStep)
		machine.Run()
		copy(state[first:], machine.Output(0)[first:])
	}
	return format.MaxHistory * h.MaxStep, nil
}
