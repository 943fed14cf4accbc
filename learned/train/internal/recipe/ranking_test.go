package recipe

import (
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/train/internal/judge"
)

func TestRankingPrefersTheSimplerAndTheBounded(t *testing.T) {
	entry := func(cold, warm float64, runsAway string) *Entry {
		return &Entry{Built: new(learned.Model), Score: judge.Score{Cold: cold, Warm: warm}, WholeRuns: func() judge.WholeRuns { return judge.WholeRuns{RunsAway: runsAway} }, elsewhere: func() float64 { return 0 }}
	}
	for name, c := range map[string]struct {
		entries []*Entry
		want    int
	}{
		"about as good":        {[]*Entry{entry(0.1, 0.1, ""), entry(0.097, 0.097, "")}, 0},
		"clearly better":       {[]*Entry{entry(0.1, 0.1, ""), entry(0.09, 0.09, "")}, 1},
		"needs a long history": {[]*Entry{entry(0.1, 0.1, ""), entry(0.5, 0.08, "")}, 0},
		"earns its history":    {[]*Entry{entry(0.1, 0.1, ""), entry(0.5, 0.05, "")}, 1},
		"runs away":            {[]*Entry{entry(0.1, 0.1, ""), entry(0.001, 0.001, "x")}, 0},
		"all run away":         {[]*Entry{entry(0.1, 0.1, "x"), entry(0.001, 0.001, "x")}, 1},
	} {
		if got := (&Ranking{Margin: 0.95, Entries: c.entries}).Winner(); got != c.entries[c.want] {
			t.Errorf("%s: the winner has an error of %v, want entry %d", name, got.Error(), c.want)
		}
	}
}
