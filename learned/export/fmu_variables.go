package export

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
)

// variables are an FMU's real variables. Their value references count through the outputs, the
// starts, the inputs and the distance. The starts and inputs together are then a row of history.
type variables struct {
	Variables []variable
	// FirstStart, FirstInput and Distance are value references.
	FirstStart, FirstInput, Distance int
	// StartsFromRow says that the starts are the outputs' values, and not the state's.
	StartsFromRow bool
	// historyName is that of the one String, which is not among the Variables.
	historyName string
}

type variable struct {
	name, description, causality string
	// Start is the value of a parameter or an input until it is set.
	Start float64
	// tunable says that a parameter may also be set between steps.
	tunable bool
	// named says that the name is the recording's own.
	named bool
}

const unlessSteady = ". If no initial value is set, the FMU starts at any steady state for its inputs."

func newVariables(model *learned.Model, m *format.Model) (variables, error) {
	// A few cells do not fix a field.
	state, probed := probedStart(m)
	v := variables{StartsFromRow: m.Framing == nil && m.MinHistory == 1 && !probed}
	v.addOutputs(m)
	v.FirstStart = len(v.Variables)
	if v.StartsFromRow {
		for _, c := range m.Outputs {
			v.add(variable{name: c.Name + "_start", description: "Initial value of " + c.Name + unlessSteady, causality: "parameter", Start: resting(c)})
		}
	} else {
		if state == nil {
			var err error
			if state, err = familiarState(model.NewTwin(), m.State); err != nil {
				return v, err
			}
		}
		for i, x := range state {
			v.add(variable{name: latentName(i) + "_start", description: "Initial value of a latent coordinate" + unlessSteady, causality: "parameter", Start: x})
		}
	}
	v.FirstInput = len(v.Variables)
	for _, c := range m.Inputs {
		if c.Parameter {
			v.add(variable{name: c.Name, causality: "parameter", tunable: true, Start: (c.Low + c.High) / 2, named: true})
		} else {
			v.add(variable{name: c.Name, causality: "input", Start: resting(c), named: true})
		}
	}
	v.Distance = len(v.Variables)
	v.add(variable{name: "distance_from_training", description: "Above 1, the state or an input is outside what the model was trained on", causality: "local"})
	v.settleNames()
	return v, nil
}

func (v *variables) add(next variable) { v.Variables = append(v.Variables, next) }

// addOutputs adds a table's columns. Pixels are too many, so a model of frames gives its
// keypoints, or its code if it has none.
func (v *variables) addOutputs(m *format.Model) {
	for _, c := range m.Outputs {
		v.add(variable{name: c.Name, causality: "output", named: true})
	}
	for i := range m.Keypoints {
		v.add(variable{name: fmt.Sprintf("keypoint%d_x", i), description: "Pixels from the left of a frame", causality: "output"})
		v.add(variable{name: fmt.Sprintf("keypoint%d_y", i), description: "Pixels from the top of a frame", causality: "output"})
	}
	if len(v.Variables) == 0 {
		for i := range m.Code {
			v.add(variable{name: latentName(i), description: "A latent coordinate", causality: "output"})
		}
	}
}

func latentName(i int) string { return fmt.Sprint("z", i) }

// settleNames makes every name legal and unique. FMI allows no control characters, so they become
// spaces, and a name that is taken gets a number. The recording's legal names choose first.
func (v *variables) settleNames() {
	taken := map[string]bool{}
	unused := func(legal string) string {
		name := legal
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(legal, "_", n)
		}
		return name
	}
	for _, first := range []bool{true, false} {
		for i := range v.Variables {
			each := &v.Variables[i]
			legal := strings.Map(spaceForControl, each.name)
			if first != (each.named && legal == each.name) {
				continue
			}
			name := unused(legal)
			if each.named && name != each.name {
				each.description = each.name
			}
			each.name, taken[name] = name, true
		}
	}
	v.historyName = unused("history")
}

func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// resting is 0, unless that is far outside a column's recorded range. Then it is the range's centre.
func resting(c format.Channel) float64 {
	const usualScales = 3
	if math.Abs(c.Offset) <= usualScales*math.Abs(c.Scale) {
		return 0
	}
	return c.Offset
}

// familiarState finds a state like those of training, so that an FMU runs sensibly before its
// starts are set. It is a compass search from the origin for a small Distance.
func familiarState(twin *learned.Twin, length int) ([]float64, error) {
	const (
		nearEnough = 0.25
		budget     = 2000 // evaluations
	)
	best := make([]float64, length)
	if err := twin.SetState(best); err != nil {
		return nil, err
	}
	least, stride, improved := twin.Distance(), 1.0, false
	for try := 0; try < budget && least > nearEnough; try++ {
		move := try % (2 * length)
		if move == 0 {
			if try > 0 && !improved {
				stride /= 2
			}
			improved = false
		}
		state := slices.Clone(best)
		state[move/2] += stride * float64(1-2*(move%2))
		if err := twin.SetState(state); err != nil {
			return nil, err
		}
		if distance := twin.Distance(); distance < least {
			best, least, improved = state, distance, true
		}
	}
	return best, nil
}
