package experiments

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/learned/train"
)

// results are an experiment's finished cells.
type results struct {
	experiment, dir string
	trials          map[string]*trial
}

// of is the named measure of the named cell.
func (r *results) of(cell, measure string) []Number { return r.trials[cell].record.Measures[measure] }

// seconds is the time that the cells took, added up.
func (r *results) seconds() (sum float64) {
	for _, t := range r.trials {
		sum += t.record.Seconds
	}
	return math.Round(sum)
}

// draw saves charts as one of report's figures.
func (r *results) draw(report *Report, name, caption string, columns int, charts ...plots.Chart) error {
	return plots.Save(r.figure(report, name, caption), columns, charts...)
}

// figure adds a figure to report, and gives the path at which to save it.
func (r *results) figure(report *Report, name, caption string) string {
	file := r.experiment + "-" + name + ".png"
	report.Figures = append(report.Figures, Figure{file, caption})
	return filepath.Join(r.dir, file)
}

// series is one of a cell's measures against another.
func (r *results) series(name, cell, x, y string) plots.Series {
	return plots.Series{Name: name, X: plain(r.of(cell, x)), Y: plain(r.of(cell, y))}
}

// runCells finishes those of an experiment's cells that are not already kept.
func runCells(ctx context.Context, experiment string, cells []cell, options Options) (*results, error) {
	r := &results{experiment, options.Dir, map[string]*trial{}}
	dir := filepath.Join(options.Dir, "cells", experiment)
	var waiting []*trial
	for _, c := range cells {
		t, err := newTrial(c, dir, options.Sets)
		if err != nil {
			return nil, err
		}
		if r.trials[c.name] = t; !t.recall() {
			waiting = append(waiting, t)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	m := &meter{report: options.Progress, done: make([]float64, len(waiting))}
	if kept := len(cells) - len(waiting); kept > 0 {
		m.note(fmt.Sprintf("%d of %d cells are kept from an earlier run", kept, len(cells)))
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range waiting {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			t.Train.Progress = func(p train.Progress) {
				if p.Note != "" {
					m.note(t.name + ": " + p.Note)
				}
				m.advance(i, min(p.Done, 0.99))
			}
			if err := t.run(ctx); err != nil {
				return fmt.Errorf("cell %s: %w", t.name, err)
			}
			m.advance(i, 1)
			return nil
		})
	}
	return r, group.Wait()
}

// meter reports the progress of cells that run side by side as one.
type meter struct {
	report func(train.Progress)
	mutex  sync.Mutex
	// done is the share that is done of each cell.
	done []float64
}

func (m *meter) advance(cell int, done float64) {
	m.mutex.Lock()
	m.done[cell] = done
	m.mutex.Unlock()
	m.note("")
}

// note reports how far the cells are, with text if there is any.
func (m *meter) note(text string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	p := train.Progress{HeldOut: math.NaN(), Note: text}
	finished := 0
	for _, share := range m.done {
		p.Done, finished = p.Done+share/float64(len(m.done)), finished+int(share)
	}
	if text == "" {
		p.Stage = fmt.Sprintf("%d of %d cells finished", finished, len(m.done))
	}
	if m.report != nil {
		m.report(p)
	}
}
