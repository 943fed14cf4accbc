package train_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/testmodel"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func withBaselines(t *testing.T, o testmodel.Oscillator, linear ...string) *learned.Model {
	t.Helper()
	model, err := learned.Read(testmodel.File(o.Model()))
	if err != nil {
		t.Fatal(err)
	}
	return model.WithNote("baselines", fmt.Appendf(nil, `{"mean_row":[0],"linear":[%s]}`, strings.Join(linear, ",")))
}

func linearOf(t *testing.T, model *learned.Model) *learned.Model {
	t.Helper()
	model, err := train.Migrate(model)
	if err == nil {
		model, err = learned.Read(bytes.NewReader(model.Note("linear")))
	}
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// On a grid of step h, and with c = cos Ωh, the oscillator obeys x[k+1] = 2c·x[k] − x[k−1] + (1 − c)(r[k] + r[k−1]),
// where r is where the input would hold it at rest.
func TestStoredARXWeightsBecomeTheLinearBaseline(t *testing.T) {
	const stride, centre = 3, testmodel.Rest + 0.5
	step := stride * testmodel.Interval
	c := math.Cos(testmodel.Omega * step)
	push := (1 - c) * testmodel.Gain / (testmodel.Omega * testmodel.Omega)
	grid := fmt.Sprintf(`"step":%v,"order":2,"history":%d`, step, stride+1)
	for name, test := range map[string]struct {
		oscillator testmodel.Oscillator
		stored     string
	}{
		"a driven column": {
			testmodel.Oscillator{Sight: testmodel.Positions, Driven: true},
			fmt.Sprintf(`{"space":{"centre":[%v],"periods":[0]},%s,"weights":[[%v,1,%v,%[4]v,%v]]}`, centre, grid, 2*c-2, push, 2*(1-c)*(testmodel.Rest-centre)),
		},
		"principal components": {
			testmodel.Oscillator{},
			fmt.Sprintf(`{"space":{"centre":[%v,0],"periods":[0,0],"basis":[[0.6,0.8],[-0.8,0.6]]},%s,"weights":[[%v,0,1,0,0],[0,%[3]v,0,1,0]]}`, testmodel.Rest, grid, 2*c-2),
		},
	} {
		t.Run(name, func(t *testing.T) {
			linear := linearOf(t, withBaselines(t, test.oscillator, test.stored))
			info, twin := linear.Info(), linear.NewTwin()
			x, v, got := testmodel.Rest+1, 2.0, make([]float64, info.OutputLen)
			var history [][]float64
			for i := range 20 * stride {
				input := []float64{3 * math.Cos(float64(i/stride))}[:len(info.Inputs)]
				history = append(history, append([]float64{x, v}[:len(got)], input...))
				if i == stride {
					if err := twin.Reset(history...); err != nil {
						t.Fatal(err)
					}
				}
				if i >= stride && i%stride == 0 {
					twin.Output(got)
					recipetest.WantNear(t, fmt.Sprint("x at row ", i), got[0], x, 1e-3)
				}
				if x, v = testmodel.Solve(x, v, append(input, 0)[0], testmodel.Interval); i >= stride {
					twin.Step(testmodel.Interval, input)
				}
			}
		})
	}
}

func TestMigrationKeepsBothHistoriesAndRefusesDamage(t *testing.T) {
	stored := func(step float64, order, history int, weights string) string {
		return fmt.Sprintf(`{"space":{"centre":[0],"periods":[0]},"step":%v,"order":%d,"history":%d,"weights":%s}`, step, order, history, weights)
	}
	o, h := testmodel.Oscillator{Sight: testmodel.Positions}, testmodel.Interval
	long := linearOf(t, withBaselines(t, o, stored(h, 2, 2, "[[0,1,0]]"), stored(2*h, 3, 5, "[[0,1,0,0]]")))
	if a, b := long.Info().MinHistory, linearOf(t, long).Info().MinHistory; a != 5 || b != 2 {
		t.Errorf("the two baselines start from %d and %d rows, want 5 and 2", a, b)
	}
	for _, damaged := range []string{
		"null", "[", stored(h, 2, 2, "[[0,1]]"), stored(h, 0, 2, "[[0]]"), stored(0, 1, 1, "[[0,0]]"), stored(h, 1, 1<<40, "[[0,0]]"),
	} {
		if _, err := train.Migrate(withBaselines(t, o, damaged)); err == nil {
			t.Errorf("%s was accepted", damaged)
		}
	}
}
