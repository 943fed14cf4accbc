package plant

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/train/internal/sequence"
)

func TestALargerStructureMustWinByTheMargin(t *testing.T) {
	free := &sequence.Signal{Floor: math.Inf(-1), Ceiling: math.Inf(1)}
	p := &problem{Log: &sequence.Log{Signals: []*sequence.Signal{free, free}}}
	plant := func(err float64, hidden int, roles ...role) trained {
		return trained{&observer{guess: &guess{problem: p, structure: structure{roles: roles, hidden: hidden}}}, err}
	}
	plain, rated := role{}, role{hiddenRate: true}
	for name, c := range map[string]struct{ winner, loser trained }{
		"a hidden coordinate that gains a tenth":       {plant(0.5, 0, plain, plain), plant(0.45, 1, plain, plain)},
		"a hidden coordinate that gains a quarter":     {plant(0.375, 1, plain, plain), plant(0.5, 0, plain, plain)},
		"one column's rate need gain only its share":   {plant(0.45, 0, rated, plain), plant(0.5, 0, plain, plain)},
		"halving a negligible error":                   {plant(2e-4, 0, plain, plain), plant(1e-4, 1, plain, plain)},
		"a position on which no force seems to depend": {plant(0.51, 0, role{ignorable: true}, plain), plant(0.5, 0, plain, plain)},
	} {
		if byPenalisedError(c.winner, c.loser) >= 0 {
			t.Errorf("%s: the penalised errors are %v and %v, want the first lower", name, c.winner.penalisedError(), c.loser.penalisedError())
		}
	}
}
