package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned/dataset"
)

// dataTable is [data].
type dataTable struct {
	recording.Options
	// Test names recordings that training never sees, even where Files matches them.
	Test []string `toml:"test,omitempty"`
}

func (s *Scenario) decodeData(given recording.Options) error {
	d := s.document
	for _, table := range []string{"runs", "render"} {
		if d.has(table) {
			return d.errorAt([]string{table}, "[%s] belongs with a [system], and these data are recordings", table)
		}
	}
	table := dataTable{Options: given}
	if err := d.decode("data", &table); err != nil {
		return err
	}
	s.Data, s.TestFiles = &table.Options, s.expand("data.test", table.Test)
	tests := absolute(s.TestFiles)
	s.Data.Files = slices.DeleteFunc(s.expand("data.files", table.Files), func(path string) bool {
		return slices.Contains(tests, absolute([]string{path})[0])
	})
	if len(s.Data.Files) == 0 {
		return d.blame("data", errors.New(`files names nothing to train on: give recordings other than the test's, as in ["logs/*.csv"]`))
	}
	return nil
}

// globQuoter keeps a folder's name from being read as a pattern.
var globQuoter = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// expand resolves paths and patterns. A file's own name wins over its reading as a pattern,
// and a pattern that matches nothing is kept for the reader to report as missing.
func (s *Scenario) expand(key string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		found := []string{s.resolve(key, pattern)}
		if _, err := os.Stat(found[0]); err != nil {
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(globQuoter.Replace(s.folderOf(key)), pattern)
			}
			if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
				found = matches
			}
		}
		paths = append(paths, found...)
	}
	return paths
}

// absolute leaves a path as it is where the working folder is unknown.
func absolute(paths []string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		if full, err := filepath.Abs(path); err == nil {
			paths[i] = full
		}
	}
	return paths
}

func (s *Scenario) readData() (dataset.Set, error) {
	options := *s.Data
	options.Except = s.TestFiles
	set, report, err := recording.Read(s.Data.Files, options)
	if err != nil {
		return dataset.Set{}, err
	}
	s.Report, s.expected = report, new(recording.ExpectedOf(set))
	return set, nil
}

// readTest reads the test recordings whole, in the training recordings' columns.
func (s *Scenario) readTest() (dataset.Set, error) {
	if s.expected == nil {
		if _, err := s.readData(); err != nil {
			return dataset.Set{}, err
		}
	}
	options := *s.Data
	options.From, options.To = 0, 0
	set, report, err := recording.ReadFor(s.TestFiles, options, *s.expected)
	s.TestReport = report
	return set, err
}
