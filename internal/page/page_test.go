package page

import (
	"io"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/explain"
)

func TestASwingsFrequencyAndPeriodAgree(t *testing.T) {
	// The pole −3 + 4i swings at 4 rad/s, and would at 5 with no damping.
	e := &explain.Explanation{Linear: new(explain.Linear), Modes: []explain.Mode{{Frequency: 0.7958, Damping: 0.6, Pole: complex(-3, 4)}}}
	e.Linear.Exact = true
	if got := strings.Join(Page{Explanation: e}.summary().Sentences, " "); !strings.Contains(got, "0.6366 Hz, with a period of 1.571 s") {
		t.Errorf("got %q", got)
	}
}

func TestASumLeavesOutAFactorOfOne(t *testing.T) {
	var terms []explain.Term
	for i, name := range []string{"1", "1/mass", "x/mass", "1st"} {
		terms = append(terms, explain.Term{Name: name, Estimate: explain.Estimate{Value: 1.5 - float64(i)}})
	}
	if got, want := sum(terms), "1.5 + 0.5/mass - 0.5 x/mass - 1.5 1st"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAResidualIsJudgedByTheLimitThatIsShown(t *testing.T) {
	e := &explain.Explanation{Residuals: []explain.Residual{{Correlations: []float32{0, -0.25}, Chance: 0.2}, {Correlations: []float32{0.3}, Chance: 0.2}, {}}}
	p := Page{Explanation: e}
	for i, want := range []string{"-0.25 1 ± 0.28 nothing is left", "0.30 0 ± 0.28 some effect is missed"} {
		if got := strings.Join(p.residuals().Tables[0].Rows[i][2:], " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// The last has no lags, as only a damaged file's would.
	for _, f := range p.correlations() {
		if err := f.chart.WriteSVG(io.Discard); err != nil {
			t.Error(err)
		}
	}
}
