package tape

import "errors"

// Program is a checked and planned tape. It is immutable and safe to share.
type Program struct{}

// Compile checks t and plans it.
func Compile(t *Tape) (*Program, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	return nil, errors.ErrUnsupported
}

// Memory returns how many float32 values each Machine of p holds.
func (p *Program) Memory() int { return 0 }

// Machine runs a Program. It is for one goroutine at a time.
type Machine struct{ inputs, outputs [][]float32 }

// NewMachine allocates all that running p needs.
func (p *Program) NewMachine() *Machine { return &Machine{} }

// Input returns the i-th argument, to be filled before Run.
func (m *Machine) Input(i int) []float32 { return m.inputs[i] }

// Output returns the i-th result, which Run overwrites.
func (m *Machine) Output(i int) []float32 { return m.outputs[i] }

// Run computes the outputs from the inputs.
func (m *Machine) Run() {}
