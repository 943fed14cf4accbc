package learned_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

func TestEachMemberFollowsItsOwnInput(t *testing.T) {
	model := load(t, states.Model())
	twin := model.NewTwin()
	must(t, twin.Reset([]float64{11, 1}))
	for _, n := range []int{1, testmodel.BatchLen - 1, testmodel.BatchLen, 2*testmodel.BatchLen + 1} {
		batch, err := model.NewBatch(n)
		must(t, err)
		must(t, batch.Fill(twin))
		rigs, inputs := make([]rig, n), make([]float64, n)
		for i := range rigs {
			rigs[i], inputs[i] = rig{11, 1}, float64(i)/4
		}
		rigs[n-1] = rig{9, -2}
		must(t, batch.SetState(n-1, rigs[n-1].state()))
		must(t, batch.Step(0.3, inputs))
		must(t, batch.Step(5e-5, inputs))

		output, state := make([]float64, 2), make([]float64, 2)
		for i, r := range rigs {
			r.step(0.30005, inputs[i])
			must(t, errors.Join(batch.Output(i, output), batch.State(i, state)))
			if !near(output, []float64{r.x, r.v}, 2e-5) || !near(state, r.state(), 1e-5) || math.Abs(batch.Distance(i)-max(math.Hypot(state[0], state[1]), inputs[i]/testmodel.InputRange)) > 1e-5 {
				t.Errorf("member %d of %d is at %v, want %v", i, n, output, r)
			}
		}
	}
}

func TestBatchMistakesNameTheMember(t *testing.T) {
	model := load(t, counter())
	batch, err := model.NewBatch(12)
	must(t, err)
	_, empty := model.NewBatch(0)
	must(t, batch.SetState(0, []float64{0, 0}))
	unstarted := batch.Step(interval, nil)
	for i := range 12 {
		must(t, batch.SetState(i, []float64{0, float64(i / 10 * 2)}))
	}
	diverged := batch.Step(1, nil)
	for want, err := range map[string]error{
		"members, not 0":                  empty,
		"member 1: the twin has no state": unstarted,
		"member 10: the step diverges":    diverged,
		"no member 12":                    batch.Output(12, make([]float64, 2)),
		"inputs has length 1":             batch.Step(interval, []float64{1}),
		"not of the same model":           batch.Fill(twinAt(t, states.Model(), rig{})),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	state := make([]float64, 2)
	if must(t, batch.State(0, state)); state[0] != 0 || !errors.Is(diverged, learned.ErrDiverged) {
		t.Errorf("a failed step took member 0 to %v", state)
	}
}
