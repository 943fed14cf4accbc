package cli

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/doppel/doppel/learned/train"
)

func TestProgressNeverFallsAndTimeLeftKeepsItsPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := newProgress(&console{ctx: t.Context(), messages: &log})
		// The work always gains a hundredth a second, but twice more of it is found.
		for _, stretch := range [][2]int{{80, 95}, {41, 50}, {42, 43}} {
			for percent := stretch[0]; percent <= stretch[1]; percent++ {
				if percent > stretch[0] {
					time.Sleep(time.Second)
				}
				p.report(train.Progress{Note: "a choice"})
				p.report(train.Progress{Stage: "fitting", Done: float64(percent) / 100, HeldOut: math.NaN()})
			}
		}
		p.report(train.Progress{Stage: "scoring", Done: 0.43, HeldOut: math.NaN()})
		if !strings.HasSuffix(log.String(), " 95% scoring, 57s left\n") || p.close() != 0.95 {
			t.Errorf("the log is\n%s", log.String())
		}
	})
}
