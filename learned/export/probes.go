package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// mostProbes limits the outputs of a model from [Probed].
const mostProbes = 4096

// probedNote marks a model from [Probed]. It has the state that an FMU starts from by default, or else null.
const probedNote = "probed"

// Probed is a model of fields as one of a table, for any target. Its outputs are the model's columns and then
// the cells at some places in its rows, named as in u[3,4]. Its size does not depend on that of the fields.
//
// It has the model's states, and start, which may be nil, is the one that an FMU begins with. Its Reset
// takes the likeliest fields that have the given values at those cells.
func Probed(model *learned.Model, start []float64, places ...int) (*learned.Model, error) {
	m, err := contents(model)
	switch {
	case err != nil:
		return nil, err
	case m.Bases == nil:
		return nil, errors.New("the model has no fields to probe")
	case len(places) == 0 || len(places) > mostProbes:
		return nil, fmt.Errorf("%d probes are named, and an export takes 1 to %d", len(places), mostProbes)
	case start != nil && len(start) != m.State:
		return nil, fmt.Errorf("the start has %d numbers, and a state has %d", len(start), m.State)
	}
	places = slices.Concat(dataset.Range(0, m.Columns()), places)
	var probes []format.Probe
	var outputs []format.Channel
	for k, place := range places {
		p, err := m.Probe(place)
		if err != nil {
			return nil, err
		}
		if slices.Index(places, place) < k {
			return nil, fmt.Errorf("%s is an output already", p.Name)
		}
		probes, outputs = append(probes, p), append(outputs, p.Channel)
	}
	show, estimate, err := probeMaps(m, probes)
	if err != nil {
		return nil, err
	}
	for _, t := range []**tape.Tape{&m.Tapes.Embed, &m.Tapes.Encode, &m.Tapes.Recall} {
		if *t != nil {
			var b assemble.Builder
			arguments := []int{b.Times(b.Input((*t).InputShape(0)[0], len(probes)), estimate.RawMatrix().Data...)}
			if len((*t).Inputs) > 1 {
				arguments = append(arguments, b.Input((*t).InputShape(1)...))
			}
			*t = b.Tape(b.Call(*t, arguments...)...)
		}
	}
	var b assemble.Builder
	m.Tapes.Decode = b.Tape(b.Times(b.Call(m.Tapes.Decode, b.Input(1, m.State))[0], show.RawMatrix().Data...))

	note, err := json.Marshal(start)
	if err != nil {
		return nil, err
	}
	m.Outputs, m.Bases, m.Band, m.Notes = outputs, nil, nil, map[string][]byte{probedNote: note}
	var file bytes.Buffer
	if err := format.Write(&file, m); err != nil {
		return nil, err
	}
	return learned.Read(&file)
}

// probeMaps gives M, by which an observation z shows as the probes' values y = z·M, and the matrix of the best
// linear estimate of z from y, (Mᵀ·S·M + R)⁻¹·Mᵀ·S. S is the variance of z, and R that of what it does not show.
func probeMaps(m *format.Model, probes []format.Probe) (show, estimate *mat.Dense, err error) {
	const leastRest = 1e-4
	show, weighted := mat.NewDense(len(m.Outputs), len(probes), nil), mat.NewDense(len(probes), len(m.Outputs), nil)
	for j, p := range probes {
		for k, w := range p.Weights {
			spread := m.Outputs[p.First+k].Spread()
			show.Set(p.First+k, j, float64(w))
			weighted.Set(j, p.First+k, spread*spread*float64(w))
		}
	}
	var covariance mat.Dense
	covariance.Mul(weighted, show)
	for j, p := range probes {
		covariance.Set(j, j, covariance.At(j, j)+p.Rest*p.Rest+leastRest*leastRest)
	}
	estimate = new(mat.Dense)
	if err := estimate.Solve(&covariance, weighted); err != nil {
		return nil, nil, fmt.Errorf("the probes cannot be related to the fields: %w", err)
	}
	return show, estimate, nil
}

// probedStart reports whether a model is from [Probed], and gives its start if that is a whole state.
func probedStart(m *format.Model) (start []float64, probed bool) {
	note, probed := m.Notes[probedNote]
	if json.Unmarshal(note, &start) != nil || len(start) != m.State {
		start = nil
	}
	return start, probed
}
