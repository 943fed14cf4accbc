package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/viewer"
)

// sceneLoader makes the viewer's scenes from names and paths.
type sceneLoader struct {
	// sets and flags are from the command line. The sets belong to the source of the first truth.
	sets    []string
	flags   dataFlags
	setsFor string
	// flagsUsed says that recordings were named, for the flags to apply to.
	flagsUsed bool
	// film is the file that is to be written, if any.
	film string
}

func (l *sceneLoader) Entries() []viewer.Entry {
	var entries []viewer.Entry
	for _, name := range assets.Models() {
		entries = append(entries, viewer.Entry{Name: name, Summary: assets.Description(name)})
	}
	return entries
}

// Load adds to the kept sources. A new truth takes the place of the old. A new model joins those
// of its own system, and otherwise takes the place of everything.
func (l *sceneLoader) Load(kept, added []string) (viewer.Scene, error) {
	models, truths, err := sortSources(added)
	if err != nil {
		return viewer.Scene{}, err
	}
	// A kept file may have gone since, which is no reason to refuse what is added.
	keptModels, keptTruths, _ := sortSources(kept)
	keptModels = slices.DeleteFunc(keptModels, func(old namedModel) bool { return slices.Contains(added, old.source) })
	if len(models) == 0 || len(keptModels) == 0 || sameSystem(keptModels[0], models[0]) {
		models = append(keptModels, models...)
		if len(truths) == 0 {
			truths = keptTruths
		}
	}
	if len(models) > viewer.MaxModels {
		return viewer.Scene{}, fmt.Errorf("%d models are too many to compare: the limit is %d", len(models), viewer.MaxModels)
	}

	t, err := l.truth(models, truths)
	if err != nil {
		return viewer.Scene{}, err
	}
	var shown []viewer.Model
	var sources []string
	for _, m := range models {
		shown, sources = append(shown, viewerModel(m.source, m.Model)), append(sources, m.source)
	}
	return t.scene(append(sources, truths...), shown), nil
}

type namedModel struct {
	source string
	*learned.Model
}

// sortSources opens the sources that are models, and returns the others as truths.
func sortSources(sources []string) (models []namedModel, truths []string, err error) {
	for _, source := range sources {
		if isScenarioFile(source) {
			truths = append(truths, source)
			continue
		}
		model, err := openModel(source)
		_, missing := os.Stat(source)
		switch {
		case err == nil:
			models = append(models, namedModel{source, model})
		case missing != nil || filepath.Ext(source) == modelExtension:
			return nil, nil, err
		default:
			truths = append(truths, source)
		}
	}
	return models, truths, nil
}

// sameSystem reports whether two models see the same things and, if both were simulated, of the
// same mechanism.
func sameSystem(a, b namedModel) bool {
	if !viewer.Comparable(a.Model, b.Model) {
		return false
	}
	first, _ := storedScenario(a.Model) // a model is usable without its scenario
	second, _ := storedScenario(b.Model)
	if first == nil || second == nil || first.Simulation == nil || second.Simulation == nil {
		return true
	}
	return reflect.DeepEqual(first.Simulation.System, second.Simulation.System)
}

// truth is the scenario or the recordings named or, with none, the first model's own.
func (l *sceneLoader) truth(models []namedModel, named []string) (truth, error) {
	switch {
	case len(named) > 1 && slices.ContainsFunc(named, isScenarioFile):
		return truth{}, errors.New("give one scenario, or recordings, but not both")
	case len(named) == 1 && isScenarioFile(named[0]):
		s, err := scenario.Load(named[0], l.setsOf(named[0]))
		if err != nil {
			return truth{}, err
		}
		return l.truthOf(s)
	case len(named) > 0 && len(l.setsOf(named[0])) > 0:
		return truth{}, errors.New("--set changes a scenario, and the truth here is recordings")
	case len(models) == 0:
		l.flagsUsed = true
		set, _, err := recording.Read(named, l.flags.Data)
		return recordedTruth(set), err
	case len(named) > 0:
		l.flagsUsed = true
		set, _, err := readFor(models[0].Model, named, l.flags)
		return recordedTruth(set), err
	}
	text, sets := models[0].Note(scenarioNote), l.setsOf(models[0].source)
	if text == nil && len(sets) > 0 {
		return truth{}, fmt.Errorf("--set changes a scenario, and %s carries none", models[0].source)
	} else if text == nil {
		return truth{}, nil
	}
	s, err := scenario.Parse("the model's scenario", text, sets)
	if err != nil || !allExist(s.Recordings()) {
		return truth{}, err
	}
	return l.truthOf(s)
}

// truthOf keeps the film from replacing a recording that only the scenario names.
func (l *sceneLoader) truthOf(s *scenario.Scenario) (truth, error) {
	if l.film != "" {
		if err := checkOutputFile(l.film, s.Recordings()...); err != nil {
			return truth{}, err
		}
	}
	return truthOf(s)
}

func (l *sceneLoader) setsOf(source string) []string {
	if l.setsFor == "" {
		l.setsFor = source
	}
	if source != l.setsFor {
		return nil
	}
	return l.sets
}

func allExist(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func shortName(source string) string { return withoutExtension(filepath.Base(source)) }

func viewerModel(source string, model *learned.Model) viewer.Model {
	start := startOf(model)
	return viewer.Model{Name: shortName(source), Model: model, Start: start.State, Input: start.Input}
}
