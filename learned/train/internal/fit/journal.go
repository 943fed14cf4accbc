package fit

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/learned/internal/nets"
)

// journalInterval is the least time between writes while a task runs.
const journalInterval = 5 * time.Second

// Journal keeps the last checkpoint of every task in a file, by its key. Tasks may use it side by
// side. A nil Journal keeps nothing.
type Journal struct {
	path string

	mutex   sync.Mutex
	content journalContent
	written time.Time
}

type journalContent struct {
	// Fingerprint stands for the data and the settings.
	Fingerprint string
	Places      map[string]place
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
	return &Journal{path: path, content: journalContent{fingerprint, map[string]place{}}, written: time.Now()}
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
		return nil, fmt.Errorf("cannot resume: %s is not a training journal of this version of doppel (%w)", path, err)
	}
	if j.content.Fingerprint != fingerprint {
		return nil, fmt.Errorf("cannot resume: %s was written for other recordings, settings or seed", path)
	}
	return j, nil
}

func (j *Journal) place(key string) (place, bool) {
	if j == nil {
		return place{}, false
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	p, ok := j.content.Places[key]
	return p, ok
}

func (j *Journal) keep(key string, p place) error {
	if j == nil {
		return nil
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.content.Places[key] = p
	if time.Since(j.written) < journalInterval {
		return nil
	}
	return j.write()
}

func (j *Journal) flush() error {
	if j == nil {
		return nil
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.write()
}

func (j *Journal) write() error {
	j.written = time.Now()
	if err := atomicfile.Write(j.path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(j.content) }); err != nil {
		return JournalError{err}
	}
	return nil
}

// JournalError is a fault of the journal, and not of the task that met it.
type JournalError struct{ error }

func (e JournalError) Unwrap() error { return e.error }

func arraysOf(optimizer []*soap) []*nets.Weight {
	var arrays []*nets.Weight
	for _, o := range optimizer {
		arrays = append(arrays, o.arrays...)
	}
	return arrays
}

// Snapshot copies the values of arrays.
func Snapshot(arrays []*nets.Weight) [][]float32 {
	values := make([][]float32, len(arrays))
	for i, a := range arrays {
		values[i] = slices.Clone(a.Values)
	}
	return values
}

// Restore puts a snapshot back.
func Restore(arrays []*nets.Weight, values [][]float32) error {
	if !slices.EqualFunc(arrays, values, func(a *nets.Weight, v []float32) bool { return len(a.Values) == len(v) }) {
		return JournalError{errors.New("the journal is of another version of doppel: train again from the start")}
	}
	for i, a := range arrays {
		copy(a.Values, values[i])
	}
	return nil
}
