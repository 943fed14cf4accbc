package cli

import (
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/viewer"
)

func TestEveryBundledModelPlaysBesideItsTruth(t *testing.T) {
	for _, name := range assets.Models() {
		scene, err := new(sceneLoader).Load(nil, []string{name})
		if err != nil || scene.Truth == nil {
			t.Errorf("%s has no truth: %v", name, err)
			continue
		}
		options := viewer.Options{Size: image.Pt(384, 240), Keys: []string{"K", "ArrowRight", "Y", "T", "C", "Space"}}
		if err := viewer.Film(t.Context(), filepath.Join(t.TempDir(), "view.png"), 0.2, scene, options); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDroppedFilesJoinTheirOwnSystem(t *testing.T) {
	t.Chdir(t.TempDir())
	model, _ := assets.Model("damped-pendulum")
	text, _ := assets.Scenario("damped-pendulum")
	for name, data := range map[string][]byte{"mine.doppel": model, "a.toml": text, "b.toml": text} {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var sources []string
	for _, drop := range []struct {
		added string
		want  []string
	}{
		{"a.toml", []string{"a.toml"}},
		{"damped-pendulum", []string{"damped-pendulum", "a.toml"}},
		{"mine.doppel", []string{"damped-pendulum", "mine.doppel", "a.toml"}},
		{"mine.doppel", []string{"damped-pendulum", "mine.doppel", "a.toml"}},
		{"b.toml", []string{"damped-pendulum", "mine.doppel", "b.toml"}},
		{"double-pendulum", []string{"double-pendulum"}},
	} {
		scene, err := new(sceneLoader).Load(sources, []string{drop.added})
		if sources = scene.Sources; err != nil || !slices.Equal(sources, drop.want) {
			t.Fatalf("adding %s gave %v, %v; want %v", drop.added, sources, err, drop.want)
		}
	}
}

func TestABoxStartsAWatchedTrainingAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	cmd := trainCmd{Sources: []string{"damped-pendulum"}, setFlag: setFlag{Set: []string{"runs.count=2", "runs.test=0", "runs.frames=8"}}}
	w := &watcher{cmd: cmd, console: &console{t.Context(), io.Discard, io.Discard}, updates: make(chan viewer.Update, 16)}
	if _, err := w.Load(nil, cmd.Sources); err != nil {
		t.Fatal(err)
	}
	first := w.ended
	_, err := w.trainOn(image.Rect(10, 20, 110, 120))
	w.stop()
	<-w.ended
	if err != nil || w.ended == first {
		t.Fatalf("the training has not started again: %v", err)
	}
	if s, err := w.cmd.scenario(); err != nil || !slices.Equal(s.Model.Region, []int{10, 20, 100, 100}) {
		t.Errorf("the scenario is %+v, %v", s, err)
	}
}
