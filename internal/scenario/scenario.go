// Package scenario reads the TOML files that say what to learn from and how, and turns them into data.
package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// NoteName is the note in which a model keeps the text of the scenario that made it.
const NoteName = "scenario"

// maxFileSize is the most bytes that a scenario's file may have. That in a model has no limit, since it
// lists every recording.
const maxFileSize = 4 << 20

// Scenario is a source of data, either a simulation or recordings, with the model to fit to it.
type Scenario struct {
	// Name is the path or bundled name that the scenario was loaded by.
	Name  string
	Model train.Model
	Train train.Options

	// Simulation is nil where the data are recordings.
	Simulation *Simulation

	// Data is nil where the data are simulated. Its files, and TestFiles, are ready to open.
	Data      *recording.Options
	TestFiles []string
	// Report and TestReport say how the recordings were read, once Split or Test has read them.
	Report, TestReport recording.Report

	document *document
	expected *recording.Expected // the training recordings' columns, once read
}

// Load reads the scenario in a file or, failing that, the bundled one of that name.
// Each of sets overrides a key, in the form "table.key=value".
func Load(nameOrPath string, sets []string) (*Scenario, error) {
	text, err := readFile(nameOrPath)
	if err != nil {
		bundled, ok := assets.Scenario(nameOrPath)
		switch {
		case ok:
			text = bundled
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s is neither a file nor a bundled scenario (%s)", nameOrPath, strings.Join(assets.Scenarios(), ", "))
		default:
			return nil, err
		}
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is not a scenario: it is over the limit of %d MiB", nameOrPath, maxFileSize>>20)
	}
	return Parse(nameOrPath, text, sets)
}

// readFile reads just enough of an oversized file for Load to refuse it.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// Parse is Load for text already read. Paths in the text are relative to name's folder.
func Parse(name string, text []byte, sets []string) (*Scenario, error) {
	return parse(name, text, sets, recording.Options{})
}

// ForRecordings is the scenario of recordings named on the command line.
func ForRecordings(paths []string, options recording.Options, sets []string) (*Scenario, error) {
	options.Files = paths
	return parse("", []byte("[data]"), sets, options)
}

// parse decodes text, whose [data] table, if it has one, is laid over data.
func parse(name string, text []byte, sets []string, data recording.Options) (*Scenario, error) {
	d, err := newDocument(name, text, sets)
	if err != nil {
		return nil, err
	}
	if err := d.checkTables(); err != nil {
		return nil, err
	}
	s := &Scenario{Name: name, document: d}
	switch {
	case d.has("system"):
		s.Simulation, err = decodeSimulation(d)
	case d.has("data"):
		err = s.decodeData(data)
	default:
		err = fmt.Errorf("%s has neither a [system] to simulate nor [data] naming recordings", name)
	}
	if err != nil {
		return nil, err
	}
	if err := s.decodeModel(); err != nil {
		return nil, err
	}
	if err := d.decode("train", &s.Train); err != nil {
		return nil, err
	}
	return s, nil
}

// Text is the scenario as TOML, with its overrides applied and its recordings' paths made absolute.
// Parse gives the same scenario from it.
func (s *Scenario) Text() []byte {
	d := s.document
	if s.Data == nil && len(d.overrides) == 0 {
		return d.text
	}
	tree := maps.Clone(d.tree)
	if s.Data != nil {
		data := dataTable{*s.Data, absolute(s.TestFiles)}
		data.Files = absolute(data.Files)
		tree["data"] = data
	}
	text, _ := toml.Marshal(tree) // every value came from TOML, or from a struct that TOML decodes into
	// TOML cannot hold the name of a file that is not in UTF-8.
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// resolve makes ready to open the path that is the value of key, such as "data.files".
// A path in a file is relative to that file, and one in an override to the working folder.
func (s *Scenario) resolve(key, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.folderOf(key), path)
}

func (s *Scenario) folderOf(key string) string {
	if _, ok := s.document.overrideOf(strings.Split(key, ".")); ok {
		return "."
	}
	return filepath.Dir(s.Name)
}

// Split simulates or reads the data to train and validate on.
func (s *Scenario) Split() (dataset.Split, error) {
	if s.Simulation != nil {
		return s.Simulation.split()
	}
	set, err := s.readData()
	if err != nil {
		return dataset.Split{}, err
	}
	return dataset.HoldOut(set), nil
}

// Recordings are those that the scenario names, to train on and to test on.
func (s *Scenario) Recordings() []string {
	if s.Data == nil {
		return nil
	}
	return slices.Concat(s.Data.Files, s.TestFiles)
}

// HasTest reports whether the scenario has runs that training never sees.
func (s *Scenario) HasTest() bool {
	return len(s.TestFiles) > 0 || s.Simulation != nil && s.Simulation.Runs.Test > 0
}

// Test simulates or reads the runs that training never sees.
func (s *Scenario) Test() (dataset.Set, error) {
	switch {
	case !s.HasTest():
		return dataset.Set{}, errors.New("the scenario has no test runs: set runs.test to a number, or data.test to recordings")
	case s.Simulation != nil:
		return s.Simulation.observedSet(Unseen, s.Simulation.Runs.Test)
	}
	return s.readTest()
}
