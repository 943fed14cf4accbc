package scenario

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
)

// Simulation is a system with its runs and its picture. It is safe to share between goroutines.
type Simulation struct {
	System sim.System
	Runs   Runs

	document *document
	inputs   []Input
	limits   []limit
	scene    func() (*render.Scene, error) // nil where the scenario works on states
}

func decodeSimulation(d *document) (*Simulation, error) {
	system, err := decodeSystem(d)
	if err != nil {
		return nil, err
	}
	s := &Simulation{System: system, Runs: defaultRuns(), document: d}
	if err := d.decode("runs", &s.Runs); err != nil {
		return nil, err
	}
	var inputs []sim.Variable
	if dynamic, ok := system.(sim.Dynamic); ok {
		inputs = dynamic.Inputs()
	}
	if err := s.Runs.fit(system, inputs); err != nil {
		return nil, d.blame("runs", err)
	}
	for i, amplitude := range s.Runs.Amplitudes {
		if amplitude > 0 {
			s.inputs = append(s.inputs, Input{inputs[i], amplitude, i})
		}
	}
	if s.limits, err = newLimits(d, system, s.Runs); err != nil {
		return nil, err
	}
	if d.has("render") {
		if err := s.decodeRender(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func decodeSystem(d *document) (sim.System, error) {
	value := d.table("system")["kind"]
	kind, ok := value.(string)
	if !ok {
		key := kindKey
		if value == nil {
			key = key[:1]
		}
		return nil, d.errorAt(key, `[system] needs a kind, in quotes: one of %s`, strings.Join(sim.Kinds(), ", "))
	}
	system, err := sim.New(kind)
	if err != nil {
		return nil, d.blame("system", err)
	}
	return system, d.decode("system", system)
}

// decodeRender checks the picture at once, and leaves any simulating for its scale until it is wanted.
func (s *Simulation) decodeRender() error {
	var options render.Options
	if err := s.document.decode("render", &options); err != nil {
		return err
	}
	if _, err := render.New(s.System, options, nil); err != nil {
		return s.document.blame("render", err)
	}
	s.scene = sync.OnceValues(func() (*render.Scene, error) {
		var examples [][]float64
		if options.Scale == 0 {
			var err error
			if examples, err = s.exampleStates(); err != nil {
				return nil, err
			}
		}
		return render.New(s.System, options, examples)
	})
	return nil
}

// exampleStates are those of the first few runs. They do not depend on the count, so nor does the picture.
func (s *Simulation) exampleStates() ([][]float64, error) {
	const wanted, mostRuns = 4000, 64
	runs, err := s.runs(Training, min(mostRuns, 1+wanted/s.Runs.Frames))
	if err != nil {
		return nil, err
	}
	var states [][]float64
	for _, run := range runs {
		states = slices.AppendSeq(states, slices.Chunk(run.Outputs.Values, run.Outputs.Columns))
	}
	return states, nil
}

// Rendered reports whether a learner sees pictures rather than states.
func (s *Simulation) Rendered() bool { return s.scene != nil }

// Scene draws the system. It is an error where the scenario is not rendered.
func (s *Simulation) Scene() (*render.Scene, error) {
	if !s.Rendered() {
		return nil, fmt.Errorf("%s has no [render] table", s.document.name)
	}
	return s.scene()
}

// Columns describes the state.
func (s *Simulation) Columns() []sim.Variable { return s.System.Columns() }

// Inputs describes the inputs that the runs drive: those with an amplitude above zero.
func (s *Simulation) Inputs() []Input { return s.inputs }

// NewStepper steps the system with a value for each of Inputs. It is nil for a system with no time.
func (s *Simulation) NewStepper() sim.Stepper {
	dynamic, ok := s.System.(sim.Dynamic)
	if !ok {
		return nil
	}
	return drivenStepper{dynamic.NewStepper(), s.inputs, make([]float64, len(s.Runs.Amplitudes))}
}
