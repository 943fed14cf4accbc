package cli

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/doppel/doppel/learned/train"
)

func TestProgressNeverFallsAndOnlySteadyWorkHasATimeLeft(t *testing.T) {
	for steady, want := range map[bool]string{false: " 25% scoring, 10s so far\n", true: " 25% scoring, 30s left\n"} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			p := newProgress(&console{ctx: t.Context(), messages: &log})
			p.steady = steady
			time.Sleep(10 * time.Second)
			p.report(train.Progress{Stage: "fitting", Done: 0.25, HeldOut: math.NaN()})
			p.report(train.Progress{Note: "a choice"})
			p.report(train.Progress{Stage: "scoring", Done: 0.2, HeldOut: math.NaN()})
			if !strings.HasSuffix(log.String(), want) || p.close() != 0.25 {
				t.Errorf("the log is\n%s", log.String())
			}
		})
	}
}
