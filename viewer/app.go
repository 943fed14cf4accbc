package viewer

import (
	"cmp"
	"errors"
	"image"
	"sync"

	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/screen"
)

// app is the whole viewer but for the window: a session on a screen, with the files that come
// and go. Slow work runs on other goroutines, so that the picture never waits for it.
type app struct {
	options Options
	session *play.Session
	screen  *screen.Screen

	loading  loading
	recorder *recorder
	// captures is the number in the name of the last picture or recording.
	captures int
	// results are what finished work has left for the next update to do.
	results chan func()
	// saving counts the files that must be finished before the app may close.
	saving sync.WaitGroup
	// stale says that the screen's last picture is out of date.
	stale bool
}

func newApp(scene Scene, options Options) (*app, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	session, err := play.New(scene, max(0, options.Run))
	if err != nil {
		return nil, err
	}
	session.Speed = cmp.Or(options.Speed, session.Speed)
	a := &app{options: options, session: session, results: make(chan func(), mostResults)}
	var entries []Entry
	if options.Loader != nil {
		entries = options.Loader.Entries()
	}
	a.screen = screen.New(session, a, entries)
	if options.Region != nil {
		a.screen.ChooseRegion = a.chooseRegion
	}
	a.loading.watch(scene.Sources)
	a.resize(options.size(), 1)
	a.update(screen.Input{X: -1, Y: -1, Keys: options.Keys}, 0)
	return a, nil
}

// mostResults is more than the jobs that can be under way at once, so that none has to wait.
const mostResults = 64

func (a *app) resize(size image.Point, density float64) {
	a.stale = a.screen.Resize(size, density) || a.stale
}

// update takes in the user's input and any news, and lets dt seconds pass.
func (a *app) update(in screen.Input, dt float64) {
	for waiting := true; waiting; {
		select {
		case finish := <-a.results:
			finish()
			a.stale = true
		case update, open := <-a.options.Updates:
			if !open {
				a.options.Updates = nil
			}
			a.apply(update)
		default:
			waiting = false
		}
	}
	a.reloadIfSaved(dt)
	if a.recorder != nil {
		a.recorder.elapsed += dt
	}
	a.stale = a.screen.Update(in, dt) || a.stale
}

func (a *app) apply(update Update) {
	if update.Status != "" {
		a.screen.Status, a.screen.Done = update.Status, update.Done
	}
	if update.Scene != nil {
		update.Err = errors.Join(update.Err, a.replace(*update.Scene))
	}
	if update.Err != nil {
		a.screen.Complain(update.Err)
	}
	a.stale = true
}

// replace swaps in a new version of the scene.
func (a *app) replace(scene Scene) error {
	err := a.session.Replace(scene)
	if err == nil {
		a.screen.Show(a.session)
	}
	return err
}

// report shows how a job has ended.
func (a *app) report(success string, err error) {
	if err != nil {
		a.screen.Complain(err)
	} else {
		a.screen.Say(success)
	}
}

// paint is the screen's picture, and whether it has changed since the last call.
func (a *app) paint() (picture *image.RGBA, changed bool) {
	if !a.stale && a.recorder == nil {
		return a.screen.Picture(), false
	}
	picture, a.stale = a.screen.Paint(), false
	if a.recorder != nil && !a.recorder.offer(picture) {
		a.stopRecording()
	}
	if a.recorder != nil {
		a.screen.MarkRecording()
	}
	return picture, true
}

// close finishes the files that are being written.
func (a *app) close() error {
	last := a.recorder
	a.stopRecording()
	a.saving.Wait()
	a.session.Close()
	if last != nil {
		return last.err
	}
	return nil
}
