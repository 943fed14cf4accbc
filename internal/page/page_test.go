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
