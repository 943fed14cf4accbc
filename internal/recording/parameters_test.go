package recording

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

// familyWith saves two logs, in which the column of that name has these values.
func familyWith(t *testing.T, name string, values ...string) (paths []string) {
	dir := t.TempDir()
	for i, v := range values {
		text := fmt.Sprintf("t,%s,x,u\n0,%[2]s,0.5,1\n1,%[2]s,0.2,0\n2,%[2]s,0.4,3\n", name, v)
		paths = append(paths, save(t, filepath.Join(dir, fmt.Sprint(i, ".csv")), text))
	}
	return paths
}

func TestWhichConstantsAreParameters(t *testing.T) {
	for _, c := range []struct {
		name, first, second string
		options             Options
		want                bool
	}{
		{"mass", "1.5", "2", Options{}, true},
		{"mass", "1.5", "2", Options{Outputs: []string{"x"}}, true},
		{"Reynolds number", "100", "200", Options{}, true},
		{"time constant (ms)", "10", "20", Options{}, true},
		{"modulus", "1.2e9", "1.9e9", Options{}, true},
		{"batch", "1", "2", Options{Parameters: []string{"batch"}}, true},
		{"mass", "1.5", "2", Options{Parameters: []string{"none"}}, false},
		{"mass", "2", "2", Options{}, false},
		{"mass", "2", "", Options{}, false},
		{"mass", "2", "-9999", Options{}, false},
		{"run", "1", "2", Options{}, false},
		{"Serial No.", "4711", "815", Options{}, false},
		{"start_time", "0", "60", Options{}, false},
		{"begun", "1700000000", "1700003711", Options{}, false},
		{"begun", "20240131", "20240201", Options{}, false},
		{"begun", "2024-01-31", "2024-02-01", Options{}, false},
	} {
		c.options.Inputs = []string{"u"}
		set, _, err := Read(familyWith(t, c.name, c.first, c.second), c.options)
		want := []dataset.Column{{Name: "u"}}
		if c.want {
			want = append(want, dataset.Column{Name: c.name, Parameter: true})
		}
		if err != nil || !slices.Equal(set.Inputs, want) || len(set.Outputs) != 1 {
			t.Errorf("%v: got the inputs %v and the outputs %v (%v)", c, set.Inputs, set.Outputs, err)
		}
	}
	_, _, err := Read(familyWith(t, "mass", "1", "2"), Options{Parameters: []string{"x"}})
	wantError(t, err, `"x" cannot be a parameter`)
}

func TestRunsInOneFileHaveTheirOwnParameters(t *testing.T) {
	set, report, err := readText(t, "t,k,x\n0,2,1\n1,,0.5\n2,,0.3\n0,5,1\n1,,0.2\n2,,0.1\n", Options{})
	if err != nil || len(set.Runs) != 2 || !near(set.Runs[0].Inputs.Values, []float64{2, 2, 2}) || !near(set.Runs[1].Inputs.Values, []float64{5, 5, 5}) {
		t.Fatalf("got %v (%v)", set, err)
	}
	wantReport(t, report, "parameter, 2 to 5")
}

func TestAModelsParametersNeedNotBeNamedAndMayBeOptional(t *testing.T) {
	paths := familyWith(t, "mass", "7")
	model := Expected{Interval: 1, Outputs: []dataset.Column{{Name: "x"}}, Inputs: []dataset.Column{{Name: "force"}, {Name: "k", Parameter: true}, {Name: "mass", Parameter: true}}}
	options := Options{Inputs: []string{"u"}}
	_, _, err := ReadFor(paths, options, model)
	wantError(t, err, "it is a parameter")
	model.Optional = 2
	set, report, err := ReadFor(paths, options, model)
	if err != nil || !near(set.Runs[0].Inputs.Row(2), []float64{3, math.NaN(), 7}) {
		t.Fatalf("got %v (%v)", set, err)
	}
	wantReport(t, report, "mass   parameter, 7")
}
