package sim

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// trajectories is a file of testdata: solutions by DOP853 at 1e-13 of symbolically derived equations.
type trajectories struct {
	Tolerance struct {
		State        float64 `json:"state_abs"`
		Energy       float64 `json:"energy_abs"`
		Acceleration float64 `json:"initial_acceleration_abs"`
	}
	Cases []struct {
		Name         string
		Parameters   mechanismParameters
		Torques      [][]float64
		Dt           float64
		Acceleration []float64 `json:"initial_acceleration"`
		Columns      []string
		Rows         [][]float64 // t, the state, energy
	}
}

type mechanismParameters struct {
	G, Gravity, Length, Width, Mass, Stiffness, Torque float64
	Lengths, Widths, Masses                            []float64
	RestLength                                         float64         `json:"rest_length"`
	JointDamping                                       json.RawMessage `json:"joint_damping"` // a list, or the rod's one number
}

func unmarshal[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMechanismsFollowGoldenTrajectories(t *testing.T) {
	for file, build := range map[string]func(mechanismParameters) Mechanism{
		"pendulum_damped": func(p mechanismParameters) Mechanism {
			damping := []float64{unmarshal[float64](t, p.JointDamping)}
			return &Chain{Gravity: p.Gravity, Lengths: []float64{p.Length}, Masses: []float64{p.Mass}, JointDamping: damping}
		},
		"chain": func(p mechanismParameters) Mechanism {
			damping := unmarshal[[]float64](t, p.JointDamping)
			return &Chain{Gravity: p.Gravity, Lengths: p.Lengths, Masses: p.Masses, Widths: p.Widths, JointDamping: damping}
		},
		"elastic": func(p mechanismParameters) Mechanism {
			return &Elastic{p.Gravity, p.RestLength, p.Stiffness, p.Length, p.Width, p.Mass}
		},
		"two_body": func(p mechanismParameters) Mechanism { return &TwoBody{G: p.G, Masses: p.Masses} },
	} {
		text, err := os.ReadFile("testdata/" + file + ".json")
		if err != nil {
			t.Fatal(err)
		}
		golden := unmarshal[trajectories](t, text)
		for _, c := range golden.Cases {
			system := build(c.Parameters)
			t.Run(file+"/"+c.Name, func(t *testing.T) {
				n := len(c.Columns) - 2
				if names := Names(system.Columns()); n > 2 && !slices.Equal(names, c.Columns[1:n+1]) {
					t.Errorf("columns are %v, want those of %v", names, c.Columns)
				}
				input := func(row int) []float64 {
					if row < len(c.Torques) {
						return c.Torques[row]
					}
					return slices.Repeat([]float64{c.Parameters.Torque}, len(system.Inputs()))
				}
				state, acceleration := slices.Clone(c.Rows[0][1:n+1]), make([]float64, n/2)
				system.NewAcceleration()(acceleration, state, input(0))
				wantNear(t, "initial acceleration", acceleration, c.Acceleration, golden.Tolerance.Acceleration)
				stepper := system.NewStepper()
				for i, row := range c.Rows {
					wantNear(t, "state", state, row[1:n+1], golden.Tolerance.State)
					wantNear(t, "energy", []float64{system.Energy(state)}, row[n+1:], golden.Tolerance.Energy)
					if err := stepper.Step(state, input(i), c.Dt); err != nil {
						t.Fatal(err)
					}
				}
			})
		}
	}
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// wantNear checks each element's absolute difference.
func wantNear(t failer, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualFunc(got, want, func(a, b float64) bool { return max(a-b, b-a) <= tolerance }) {
		t.Fatalf("%s is %v, want %v within %g", what, got, want, tolerance)
	}
}
