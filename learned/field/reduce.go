package field

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/tape"
)

// blockValues bounds the cells of the rows that are in memory together.
const blockValues = 32 << 20

// NewBlock is room for as many rows of so many cells, up to rows, as are worth multiplying together.
func NewBlock(rows, cells int) tape.Matrix {
	const fewest, most = 6, 48
	// Rows a power of two apart would all fall in the same lines of the cache.
	block := tape.NewMatrix(min(rows, max(fewest, min(most, blockValues/cells))), (cells+15)&^15|16)
	block.Columns = cells
	return block
}

// Reduce is set as a table: its columns, and then the components of its fields. Each run has its Rest.
// It reads the cells once, a few rows at a time.
func (all Bases) Reduce(ctx context.Context, set dataset.Set) (dataset.Set, error) {
	runs, errs := slices.Clone(set.Runs), make([]error, len(set.Runs))
	var group sync.WaitGroup
	// Each worker has a block of its own.
	workers := max(1, min(runtime.GOMAXPROCS(0), blockValues/32/max(1, all.Cells())))
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(runs); i += workers {
				if runs[i], errs[i] = all.ReduceRun(ctx, runs[i]); errs[i] != nil {
					errs[i] = fmt.Errorf("%s: %w", runs[i].Name, errs[i])
					return
				}
			}
		})
	}
	group.Wait()
	set.Outputs, set.Fields, set.Runs = slices.Concat(set.Outputs, all.Columns()), nil, runs
	return set, cmp.Or(errs...)
}

// ReduceRun is [Bases.Reduce] for one run.
func (all Bases) ReduceRun(ctx context.Context, run dataset.Run) (dataset.Run, error) {
	if run.Cells == nil || run.Cells.Width() != all.Cells() {
		return run, fmt.Errorf("the model has fields of %d cells, which the run lacks", all.Cells())
	}
	n, columns := run.Len(), run.Outputs.Columns
	if columns > 0 && run.Outputs.Len() != n {
		return run, fmt.Errorf("the run has %d rows of cells, but %d of its other outputs", n, run.Outputs.Len())
	}
	outputs := dataset.Table{Columns: columns + all.Rank(), Values: make([]float64, n*(columns+all.Rank()))}
	rest := dataset.Table{Columns: len(all), Values: make([]float64, n*len(all))}
	block, p, i := NewBlock(n, all.Cells()), all.NewProjector(), 0
	var gappy []bool
	for cells, err := range run.Cells.Read(dataset.Range(0, n)) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return run, err
		}
		copy(outputs.Row(i), run.Outputs.Row(i))
		gaps, err := all.Centre(block.Row(len(gappy)), cells)
		if err == nil && gaps > 0 {
			err = p.projectGappy(outputs.Row(i)[columns:], rest.Row(i), cells)
		}
		if err != nil {
			return run, fmt.Errorf("row %d: %w", run.First+i, err)
		}
		if i, gappy = i+1, append(gappy, gaps > 0); len(gappy) == block.Rows || i == n {
			p.projectBlock(outputs.Slice(i-len(gappy), i), rest.Slice(i-len(gappy), i), block.Slice(0, len(gappy)), gappy)
			gappy = gappy[:0]
		}
	}
	run.Outputs, run.Rest, run.Cells = outputs, rest, nil
	return run, nil
}

// Centre is [Basis.Centre] for a whole row of all the fields.
func (all Bases) Centre(dst []float32, cells []float64) (gaps int, err error) {
	for _, b := range all {
		more, err := b.Centre(dst[:len(b.Mean)], cells, 0)
		if err != nil {
			return 0, err
		}
		gaps, dst, cells = gaps+more, dst[len(b.Mean):], cells[len(b.Mean):]
	}
	return gaps, nil
}

// projectGappy is [Projector.Project], and also writes each field's rest over the cells that have values.
func (p *Projector) projectGappy(z, rest, cells []float64) error {
	if err := p.Project(z, cells); err != nil {
		return err
	}
	fitted := make([]float64, len(cells))
	p.Expand(fitted, z)
	for f, b := range p.bases {
		var squares, count float64
		for i, v := range cells[:len(b.Mean)] {
			if miss := v - fitted[i]; !math.IsNaN(miss) {
				squares, count = squares+miss*miss, count+1
			}
		}
		rest[f], cells, fitted = math.Sqrt(squares/count), cells[len(b.Mean):], fitted[len(b.Mean):]
	}
	return nil
}

// projectBlock writes the components, at the end of each row of outputs, and the rest of some centred
// rows. It passes over those that are done.
func (p *Projector) projectBlock(outputs, rest dataset.Table, x tape.Matrix, done []bool) {
	column, first := outputs.Columns-p.bases.Rank(), 0
	for f, b := range p.bases {
		strip := func(from int) (cells, modes tape.Matrix) {
			to := min(from+Strip, len(b.Mean))
			return x.T().Slice(first+from, first+to), b.modes(from, to)
		}
		z, part := make([]float64, x.Rows*b.Rank), tape.NewMatrix(x.Rows, b.Rank)
		for from := 0; from < len(b.Mean); from += Strip {
			cells, modes := strip(from)
			clear(part.Values)
			p.multiplier.Add(part, cells.T(), modes)
			for k, v := range part.Values {
				z[k] += float64(v)
			}
		}
		scale(z, 1/float64(b.Live))

		// The rest is often too small to be the difference of two sums of squares.
		turned, fitted, squares := tape.NewMatrix(b.Rank, x.Rows), tape.NewMatrix(Strip, x.Rows), make([]float64, x.Rows)
		for k, v := range z {
			turned.Row(k % b.Rank)[k/b.Rank] = float32(v)
		}
		for from := 0; from < len(b.Mean); from += Strip {
			cells, modes := strip(from)
			clear(fitted.Values)
			p.multiplier.Add(fitted.Slice(0, modes.Rows), modes, turned)
			for i := range squares {
				var sum float32
				for c, v := range cells.T().Row(i) {
					miss := v - fitted.Values[c*x.Rows+i]
					sum += miss * miss
				}
				squares[i] += float64(sum)
			}
		}
		for i := range squares {
			if !done[i] {
				scale(z[i*b.Rank:][:b.Rank], b.Scale)
				copy(outputs.Row(i)[column:], z[i*b.Rank:][:b.Rank])
				rest.Row(i)[f] = b.Scale * math.Sqrt(squares[i]/float64(b.Live))
			}
		}
		column, first = column+b.Rank, first+len(b.Mean)
	}
}
