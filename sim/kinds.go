package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// EarthGravity is the default acceleration of gravity, in m/s².
const EarthGravity = 9.81

// kinds makes each kind of system with its default parameters.
var kinds = map[string]func() System{
	"chain":    func() System { return &Chain{Gravity: EarthGravity} },
	"elastic":  func() System { return &Elastic{Gravity: EarthGravity} },
	"two-body": func() System { return &TwoBody{G: 1} },

	"burgers":      func() System { return &Burgers{Nu: 0.02, Points: 100} },
	"plume":        func() System { return &Plume{Wind: 1, Diffusivity: 0.025, Heat: 50, Radius: 0.06, Rows: 32} },
	"arm-points":   func() System { return &ArmPoints{Lengths: []float64{1, 0.5}} },
	"klein-points": func() System { return &KleinPoints{A: 1.6, B: 1} },
}

// Kinds lists the names that [New] knows, in order.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// New is a pointer to a system of the named kind, for the caller to fill in and then check.
func New(kind string) (System, error) {
	create, ok := kinds[kind]
	if !ok {
		return nil, fmt.Errorf("kind is %q: give one of %s", kind, strings.Join(Kinds(), ", "))
	}
	return create(), nil
}
