package experiments

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/train"
)

// cell is one piece of work whose result is kept.
type cell struct {
	// name is unique in its experiment, and names the cell's files.
	name string
	// scenario is a bundled one, and sets are the keys that this cell varies.
	scenario string
	sets     []string
	measure  func(context.Context, *trial) (measures, error)
}

// measures are a cell's results, by name.
type measures map[string][]Number

// trial is a cell with its scenario loaded.
type trial struct {
	cell
	*scenario.Scenario
	// stem is the path of the cell's files, less their extension.
	stem   string
	record record
}

// record is what is kept of a finished cell. It stands for the cell while the scenario is unchanged.
type record struct {
	Scenario string   `json:"scenario"`
	Seconds  float64  `json:"seconds"`
	Trained  bool     `json:"trained"`
	Measures measures `json:"measures"`
}

func newTrial(c cell, dir string, sets []string) (*trial, error) {
	s, err := scenario.Load(c.scenario, slices.Concat(sets, c.sets))
	if err != nil {
		return nil, err
	}
	return &trial{c, s, filepath.Join(dir, c.name), record{Scenario: string(s.Text())}}, nil
}

// recall reports whether the cell is already finished. A damaged record or model only means that it is not.
func (t *trial) recall() bool {
	var kept record
	text, err := os.ReadFile(t.stem + ".json")
	if err != nil || json.Unmarshal(text, &kept) != nil || kept.Scenario != t.record.Scenario || len(kept.Measures) == 0 {
		return false
	}
	if kept.Trained {
		if _, err := t.model(); err != nil {
			return false
		}
	}
	t.record = kept
	return true
}

// run does the cell's work and keeps its record.
func (t *trial) run(ctx context.Context) error {
	began := time.Now()
	var err error
	if t.record.Measures, err = t.measure(ctx, t); err != nil {
		return err
	}
	t.record.Seconds = time.Since(began).Seconds()
	return saveJSON(t.stem+".json", t.record)
}

// fit trains the scenario's model and keeps it beside the record.
func (t *trial) fit(ctx context.Context) (*learned.Model, error) {
	if err := t.ReadCloud(); err != nil {
		return nil, err
	}
	data, err := t.Split()
	if err != nil {
		return nil, err
	}
	model, err := train.Fit(ctx, data, t.Model, t.Train)
	if err != nil {
		return nil, err
	}
	// Without its old record, a model that is about to be replaced cannot pass for the old one.
	if err := os.RemoveAll(t.stem + ".json"); err != nil {
		return nil, err
	}
	t.record.Trained = true
	return model, model.WithNote(scenario.NoteName, t.Text()).Save(t.stem + ".doppel")
}

// model is the one that fit kept.
func (t *trial) model() (*learned.Model, error) { return learned.Open(t.stem + ".doppel") }

func saveJSON[T record | *Report](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(text, '\n'))
}
