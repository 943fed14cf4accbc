package cli

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/viewer"
)

// watch trains with the viewer open on the model as it stands. Training goes on if the window
// is closed, and the window stays when training has ended.
func (cmd *trainCmd) watch(c *console) error {
	if !viewer.HasDisplay() {
		return fmt.Errorf("%w: leave out --watch", viewer.ErrNoDisplay)
	}
	const backlog = 16
	w := &watcher{cmd: *cmd, console: c, updates: make(chan viewer.Update, backlog)}
	scene, err := w.Load(nil, cmd.Sources)
	if err != nil {
		return err
	}
	if err := viewer.Show(c.ctx, scene, viewer.Options{Loader: w, Region: w.trainOn, Updates: w.updates}); err != nil {
		c.say("%v; training goes on", err)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return <-w.ended
}

// watcher is the viewer's loader during training: loading starts the training afresh.
type watcher struct {
	cmd     trainCmd
	console *console
	updates chan viewer.Update

	mutex sync.Mutex
	// stop interrupts the training, whose outcome then comes on ended.
	stop  context.CancelFunc
	ended chan error
}

func (w *watcher) Entries() []viewer.Entry { return nil }

func (w *watcher) Load(_, added []string) (viewer.Scene, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !slices.Equal(added, w.cmd.Sources) {
		return viewer.Scene{}, errors.New("this window belongs to the training: open other files with doppel view")
	}
	return w.restart(w.cmd, "has changed")
}

// trainOn starts the training afresh on a region of its video, or with an empty box on none.
func (w *watcher) trainOn(box image.Rectangle) (string, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	cmd, change := w.cmd, "has no region now"
	if cmd.Region = ""; !box.Empty() {
		cmd.Region = frame.Box(box)
		change = "now has --region " + cmd.Region
	}
	scene, err := w.restart(cmd, change)
	if err != nil {
		return "", err
	}
	w.send(viewer.Update{Scene: &scene})
	return "Training starts again: it " + change + ".", nil
}

// restart trains by cmd in place of any training under way, unless cmd is at fault. Change is why.
func (w *watcher) restart(cmd trainCmd, change string) (viewer.Scene, error) {
	s, err := cmd.scenario()
	if err != nil {
		return viewer.Scene{}, err
	}
	if err := checkModelPath(cmd.modelPath(), s.Recordings()); err != nil {
		return viewer.Scene{}, err
	}
	t, err := truthOf(s)
	if err != nil {
		return viewer.Scene{}, err
	}
	// Only a scenario is watched: a recording that is still growing would restart training without end.
	sceneOf := func(models ...viewer.Model) viewer.Scene {
		scene := t.scene(cmd.Sources, models)
		if !isScenarioFile(cmd.Sources[0]) {
			scene.Sources = nil
		}
		return scene
	}
	if w.stop != nil {
		w.stop()
		<-w.ended
		cmd.Resume = false
		w.console.say("%s %s, so training starts again", cmd.Sources[0], change)
	}
	w.cmd = cmd
	c := *w.console
	c.ctx, w.stop = context.WithCancel(c.ctx)
	w.ended = make(chan error, 1)
	go func(ended chan<- error) { ended <- w.train(&c, sceneOf) }(w.ended)
	return sceneOf(), nil
}

// train runs the command, and tells the window how it is going.
func (w *watcher) train(c *console, sceneOf func(...viewer.Model) viewer.Scene) error {
	path := w.cmd.modelPath()
	show := func(model *learned.Model) {
		scene := sceneOf(viewerModel(path, model))
		w.send(viewer.Update{Scene: &scene})
	}
	w.send(viewer.Update{Status: "preparing the data"})
	err := w.cmd.train(c, func(s *scenario.Scenario) {
		report := s.Train.Progress
		s.Train.Preview = show
		s.Train.Progress = func(p train.Progress) {
			report(p)
			if p.Stage != "" && !math.IsNaN(p.HeldOut) {
				p.Stage += fmt.Sprintf(" · held-out error %.2g", p.HeldOut)
			}
			w.send(viewer.Update{Status: p.Stage, Done: p.Done})
		}
	})
	switch {
	case c.ctx.Err() != nil:
	case err != nil:
		w.send(viewer.Update{Status: "training failed", Err: err})
	default:
		model, err := learned.Open(path)
		if w.send(viewer.Update{Status: "trained: " + path, Done: 1, Err: err}); err == nil {
			show(model)
		}
	}
	return err
}

// send never keeps training waiting. If the window is behind or closed, the oldest news is dropped.
func (w *watcher) send(update viewer.Update) {
	for {
		select {
		case w.updates <- update:
			return
		default:
		}
		select {
		case <-w.updates:
		default:
		}
	}
}
