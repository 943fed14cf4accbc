package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// The notes that train adds to a model, beside those of package score.
const (
	scenarioNote   = scenario.NoteName // TOML
	startNote      = "start"           // a storedStart as JSON
	unfinishedNote = "unfinished"      // present if training was interrupted
)

// storedStart is a state from which a twin can run with no recording at hand.
type storedStart struct {
	State []float64 `json:"state"`
	Input []float64 `json:"input"`
}

// startOf is empty for a model that carries no start of its state's size.
func startOf(model *learned.Model) storedStart {
	var start storedStart
	if json.Unmarshal(model.Note(startNote), &start) != nil || len(start.State) != model.Info().State {
		return storedStart{}
	}
	return start
}

// openModel opens the model in a file or, failing that, the bundled one of that name.
func openModel(nameOrPath string) (*learned.Model, error) {
	file, err := os.Stat(nameOrPath)
	if err != nil || file.IsDir() {
		if bundled, ok := assets.Model(nameOrPath); ok {
			return learned.Read(bytes.NewReader(bundled))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, ok := assets.Scenario(nameOrPath); ok {
			return nil, fmt.Errorf("%s is a scenario with no bundled model: run doppel train %[1]s", nameOrPath)
		}
		return nil, fmt.Errorf("%s is neither a file nor a bundled model (see doppel list)", nameOrPath)
	}
	return learned.Open(nameOrPath)
}

// warnOfVerdict repeats what training found that a model cannot forecast, since its file may have been
// renamed or passed on.
func warnOfVerdict(c *console, name string, model *learned.Model) {
	switch v, _ := score.StoredVerdict(model); { // a model is usable without its verdict
	case v == nil:
	case !v.Passed:
		c.say("warning: %s did not pass its training: %s", name, failure(v))
	case len(v.Unlearned) > 0:
		c.say("warning: %s did not learn %s, so ignore that in its forecasts", name, printable(strings.Join(v.Unlearned, ", ")))
	}
}

// storedScenario is the scenario that made model, or nil if it carries none.
func storedScenario(model *learned.Model) (*scenario.Scenario, error) {
	text := model.Note(scenarioNote)
	if text == nil {
		return nil, nil
	}
	return scenario.Parse("the model's scenario", text, nil)
}

// rowNoun is what a model's observations are called.
func rowNoun(info learned.Info) string {
	if info.HasFrames() {
		return "frame"
	}
	return "row"
}

func columnNames(columns []dataset.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
