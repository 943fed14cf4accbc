package fit

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/learned/internal/nets"
)

// journalInterval is the least time between writes while a task runs.
const journalInterval = 5 * time.Second

// Journal keeps the last checkpoint of every task in a file. A nil Journal keeps nothing.
type Journal struct {
	path    string
	content journalContent
	written time.Time
}

type journalContent struct {
	// Fingerprint stands for the data and the settings.
	Fingerprint string
	Places      []place
}

// place is a checkpoint of a task.
type place struct {
	Step, Setbacks int
	// Arrays are the optimizer's, the weights among them. A finished task has none.
	Arrays    [][]float32
	Best      [][]float32
	BestScore float64
}

// NewJournal starts an empty journal, which will replace any file at path.
func NewJournal(path, fingerprint string) *Journal {
	return &Journal{path: path, content: journalContent{Fingerprint: fingerprint}, written: time.Now()}
}

// OpenJournal reads the journal at path, which must be of the same training.
func OpenJournal(path, fingerprint string) (*Journal, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("there is no training to resume: %w", err)
	}
	defer file.Close()
	j := NewJournal(path, "")
	if err := gob.NewDecoder(file).Decode(&j.content); err != nil {
		return nil, fmt.Errorf("cannot resume: %s is not a training journal (%w)", path, err)
	}
	if j.content.Fingerprint != fingerprint {
		return nil, fmt.Errorf("cannot resume: %s was written for other recordings, settings or seed", path)
	}
	return j, nil
}

func (j *Journal) place(task int) (place, bool) {
	if j == nil || task >= len(j.content.Places) {
		return place{}, false
	}
	return j.content.Places[task], true
}

func (j *Journal) keep(task int, p place) error {
	if j == nil {
		return nil
	}
	j.content.Places = append(j.content.Places[:task], p)
	if time.Since(j.written) < journalInterval {
		return nil
	}
	return j.flush()
}

func (j *Journal) flush() error {
	if j == nil {
		return nil
	}
	j.written = time.Now()
	return atomicfile.Write(j.path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(j.content) })
}

func arraysOf(optimizer []*soap) []*nets.Weight {
	var arrays []*nets.Weight
	for _, o := range optimizer {
		arrays = append(arrays, o.arrays...)
	}
	return arrays
}

func snapshot(arrays []*nets.Weight) [][]float32 {
	values := make([][]float32, len(arrays))
	for i, a := range arrays {
		values[i] = slices.Clone(a.Values)
	}
	return values
}

func restore(arrays []*nets.Weight, values [][]float32) error {
	if !slices.EqualFunc(arrays, values, func(a *nets.Weight, v []float32) bool { return len(a.Values) == len(v) }) {
		return errors.New("the journal is of another version of doppel: train again from the start")
	}
	for i, a := range arrays {
		copy(a.Values, values[i])
	}
	return nil
}
