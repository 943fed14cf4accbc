package baseline

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/doppel/doppel/sim"
)

func TestBaselinesMeetGoldenErrors(t *testing.T) {
	type row struct {
		N, Rank  int
		Error    []float64
		HasPoles []bool `json:"has_poles"`
	}
	var golden struct {
		Parameters sim.Burgers
		ColeHopf   struct{ Truncations []row } `json:"cole_hopf"`
		DMD, POD   row
	}
	text, err := os.ReadFile("testdata/burgers_baselines.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &golden); err != nil {
		t.Fatal(err)
	}
	system := &golden.Parameters
	check := func(name string, forecast Forecaster, want row) {
		for i, got := range Errors(system, forecast) {
			if (want.HasPoles == nil || !want.HasPoles[i]) && !(math.Abs(got/want.Error[i]-1) < 1e-4) {
				t.Errorf("%s at step %d: the error is %g, want %g", name, i+1, got, want.Error[i])
			}
		}
	}
	snapshots, err := Snapshots(system)
	if err != nil {
		t.Fatal(err)
	}
	check("DMD", DMD(snapshots, golden.DMD.Rank), golden.DMD)
	check("POD", POD(system, snapshots, golden.POD.Rank), golden.POD)
	for _, want := range golden.ColeHopf.Truncations {
		check(fmt.Sprint("Cole-Hopf-", want.N), ColeHopf(system, want.N), want)
	}
}
