package band

import (
	"github.com/doppel/doppel/learned/dataset"
)

// compareFits samples how far the forecasts of the two fits lie apart under inputs that neither has seen. A
// flexible model can follow every recorded row, held-out ones too, and still be loose between them.
//
// Only rows at which the model takes itself to be on known ground count, since a twin allows for the others itself.
func (c shard) compareFits(trials []piece) {
	if drivers, _ := dataset.SplitInputs(c.info.Inputs); c.Model == c.Unfitted || len(drivers) == 0 {
		return
	}
	last, earlier, random := c.newRunner(c.Model), c.newRunner(c.Unfitted), c.random
	for i, t := range trials {
		if !c.takes(i) || c.ctx.Err() != nil || !last.start(t, c.info.History) || !earlier.start(t, c.info.History) {
			continue
		}
		t = t.backwards()
		row := t.first
		for _, compared := range t.compared(c.perOctave()) {
			for ; row <= compared; row++ {
				last.Reach(t.run, row)
				earlier.Reach(t.run, row)
			}
			if forecast := c.look(last); forecast != nil && last.Distance() <= 1 {
				c.compare(c.fits, c.horizons.nearest(t.horizon(compared, c.info.Interval)), c.look(earlier), forecast, random)
			}
		}
	}
}

// backwards is a trial's times with its inputs in reverse order, which keeps their sizes and their spectrum.
func (p piece) backwards() piece {
	run := dataset.Run{Times: p.run.Times[p.first-1 : p.end], Inputs: dataset.Table{Columns: p.run.Inputs.Columns}}
	for row := p.end - 1; row >= p.first-1; row-- {
		run.Inputs.Values = append(run.Inputs.Values, p.run.Inputs.Row(row)...)
	}
	return piece{run, 1, len(run.Times)}
}
