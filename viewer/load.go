package viewer

import (
	"image"
	"os"
	"slices"
	"strings"

	"github.com/doppel/doppel/viewer/internal/play"
)

// loading is the state of the loader, and of the files whose saving calls it.
type loading struct {
	busy bool
	// next is the latest request that came while the loader was busy, or nil.
	next func()

	stamps []stamp
	// waited is the seconds since the stamps were last checked.
	waited float64
}

// stamp changes when a file is saved. It is zero for a name that is not a file.
type stamp struct{ modified, size int64 }

func stampsOf(sources []string) []stamp {
	stamps := make([]stamp, len(sources))
	for i, path := range sources {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamps[i] = stamp{info.ModTime().UnixNano(), info.Size()}
		}
	}
	return stamps
}

func (l *loading) watch(sources []string) { l.stamps = stampsOf(sources) }

// reloadIfSaved loads the scene again, and keeps the place in it, once a source has changed.
func (a *app) reloadIfSaved(dt float64) {
	const pollInterval = 0.3
	l, sources := &a.loading, a.session.Scene.Sources
	if l.waited += dt; l.waited < pollInterval || l.busy || a.options.Loader == nil {
		return
	}
	l.waited = 0
	if now := stampsOf(sources); !slices.Equal(now, l.stamps) {
		l.stamps = now
		a.load(nil, sources, "Reloaded.", a.replace)
	}
}

// Open is [screen.Host]'s.
func (a *app) Open(name string, compare bool) { a.open([]string{name}, compare) }

// open shows names or paths, with what goes with them of the present scene if keep is set.
func (a *app) open(added []string, keep bool) {
	if a.options.Loader == nil {
		return
	}
	var kept []string
	if keep {
		kept = a.session.Scene.Sources
	}
	names := strings.Join(added, ", ")
	a.screen.Say("Opening " + names + "…")
	a.stale = true
	a.load(kept, added, "Opened "+names+".", func(scene Scene) error {
		session, err := play.New(scene, 0)
		if err != nil {
			return err
		}
		a.session.Close()
		a.session = session
		a.screen.Show(session)
		a.loading.watch(scene.Sources)
		return nil
	})
}

// load has the loader make a scene for use. After an error the last good scene plays on.
func (a *app) load(kept, added []string, success string, use func(Scene) error) {
	a.inTurn(func() func() {
		scene, err := a.options.Loader.Load(kept, added)
		return func() {
			if err == nil {
				err = use(scene)
			}
			a.report(success, err)
		}
	})
}

// chooseRegion hands on a box, and shows the answer for as long as the user needs it.
func (a *app) chooseRegion(box image.Rectangle) {
	a.inTurn(func() func() {
		message, err := a.options.Region(box)
		return func() {
			if a.screen.Tell(message); err != nil {
				a.screen.Complain(err)
			}
		}
	})
}

// inTurn does work on a goroutine once no other is under way, and then calls what it returns on this one.
func (a *app) inTurn(work func() (finish func())) {
	l := &a.loading
	if l.busy {
		l.next = func() { a.inTurn(work) }
		return
	}
	l.busy, l.next = true, nil
	go func() {
		finish := work()
		a.results <- func() {
			finish()
			if l.busy = false; l.next != nil {
				l.next()
			}
		}
	}()
}
