package viewer

import (
	"errors"
	"image"
	"image/gif"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/viewer/internal/scenetest"
	"github.com/doppel/doppel/viewer/internal/screen"
)

const pendulum = "damped-pendulum"

var small = image.Pt(384, 240)

func newTestApp(t testing.TB, scene Scene, options Options) *app {
	t.Helper()
	a, err := newApp(scene, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.close(); err != nil {
			t.Error(err)
		}
	})
	a.paint()
	return a
}

func (a *app) strike(keys ...string) {
	a.update(screen.Input{Keys: keys}, 0)
	a.paint()
}

// finishJob waits for one piece of background work, and applies its result.
func (a *app) finishJob() { (<-a.results)() }

// gravityLoader reads each added file as the pendulum's gravity.
type gravityLoader struct {
	scenes map[string]Scene
}

func newGravityLoader(t *testing.T) gravityLoader {
	l := gravityLoader{map[string]Scene{}}
	for _, gravity := range []string{"9.81", "1.6"} {
		scene := scenetest.Scene(t, pendulum, []string{"system.gravity=" + gravity}, pendulum)
		scene.Title = gravity
		l.scenes[gravity] = scene
	}
	return l
}

func (l gravityLoader) Entries() []Entry { return []Entry{{Name: "9.81"}, {Name: "1.6"}} }

func (l gravityLoader) Load(kept, added []string) (Scene, error) {
	name := added[0]
	if text, err := os.ReadFile(name); err == nil {
		name = string(text)
	}
	scene, ok := l.scenes[name]
	if !ok {
		return Scene{}, errors.New("no such gravity")
	}
	scene.Sources = slices.Concat(kept, added)
	return scene, nil
}

func TestSavingASourceReloadsItAndABrokenOneChangesNothing(t *testing.T) {
	path, loader := filepath.Join(t.TempDir(), "gravity"), newGravityLoader(t)
	save := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	save("9.81")
	scene, _ := loader.Load(nil, []string{path})
	a := newTestApp(t, scene, Options{Size: small, Loader: loader})
	for i, step := range []struct {
		text, title string
		broken      bool
	}{{"nonsense", "9.81", true}, {"1.6", "1.6", false}} {
		save(step.text)
		a.update(screen.Input{}, 1)
		a.finishJob()
		a.paint()
		s := a.session
		if s.Scene.Title != step.title || (a.screen.Complaint() != nil) != step.broken || !s.Playing || s.Cursor != s.First+30*(i+1) {
			t.Errorf("after %q: %s is at row %d, with the error %v", step.text, s.Scene.Title, s.Cursor, a.screen.Complaint())
		}
	}
}

func TestPickerOpensAndCompares(t *testing.T) {
	loader := newGravityLoader(t)
	a := newTestApp(t, loader.scenes["9.81"], Options{Size: small, Loader: loader})
	a.strike("O", "ArrowDown", "Enter")
	a.finishJob()
	a.update(screen.Input{Keys: []string{"O", "ArrowUp", "Enter"}, Shift: true}, 0)
	a.finishJob()
	if got := a.session.Scene.Sources; !slices.Equal(got, []string{"1.6", "9.81"}) {
		t.Errorf("the sources are %v", got)
	}
}

func TestUpdatesSwapTheModelInPlace(t *testing.T) {
	updates := make(chan Update, 1)
	a := newTestApp(t, scenetest.Scene(t, pendulum, nil), Options{Size: small, Updates: updates})
	a.update(screen.Input{}, 1)
	scene := scenetest.Scene(t, pendulum, nil, pendulum)
	updates <- Update{Scene: &scene, Status: "learning", Done: 0.5}
	close(updates)
	a.strike()
	if s := a.session; len(s.Tracks) != 1 || s.Cursor != 30 || s.Tracks[0].Shown.Blank || a.screen.Status != "learning" {
		t.Errorf("%d tracks at row %d, with the status %q", len(s.Tracks), s.Cursor, a.screen.Status)
	}
}

func decode[T any](t *testing.T, path string, decoder func(io.Reader) (T, error)) T {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	result, err := decoder(file)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func hundredths(film *gif.GIF) (sum int) {
	for _, delay := range film.Delay {
		sum += delay
	}
	return sum
}

func TestKeysSaveAPictureAndAFilmUnderNewNames(t *testing.T) {
	folder := t.TempDir()
	old := filepath.Join(folder, "doppel-001.png")
	if err := os.WriteFile(old, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	a := newTestApp(t, scenetest.Scene(t, pendulum, nil, pendulum), Options{Size: small, Folder: folder})
	a.strike("P")
	a.finishJob()
	if text, _ := os.ReadFile(old); string(text) != "mine" || decode(t, filepath.Join(folder, "doppel-002.png"), png.Decode).Bounds().Max != small {
		t.Error("the picture is not in a file of its own")
	}

	a.strike("G")
	a.recorder.free <- <-a.recorder.free // the encoder has taken the first frame
	a.update(screen.Input{}, 0.4)
	a.paint()
	a.strike("G")
	a.finishJob()
	if got := hundredths(decode(t, filepath.Join(folder, "doppel-003.gif"), gif.DecodeAll)); got != 44 {
		t.Errorf("the film lasts %d hundredths of a second, want the first frame's 4 and 40 more", got)
	}
}

func TestFilmNeedsNoWindow(t *testing.T) {
	t.Setenv("DISPLAY", "")
	scene, path := scenetest.Scene(t, pendulum, nil, pendulum), filepath.Join(t.TempDir(), "film.gif")
	if err := Film(t.Context(), path, 0.6, scene, Options{Size: small}); err != nil {
		t.Fatal(err)
	}
	if film := decode(t, path, gif.DecodeAll); hundredths(film) != 60 || film.Config.Width != small.X {
		t.Errorf("the film lasts %d hundredths of a second and is %d wide", hundredths(film), film.Config.Width)
	}
	if err := Film(t.Context(), "film.avi", 1, scene, Options{}); err == nil || !strings.Contains(err.Error(), ".gif") {
		t.Errorf("another format gave %v", err)
	}
}

// What a frame allocates is its labels and what its controls do, and never its rows or cells.
func TestAFrameAllocatesLittle(t *testing.T) {
	for _, name := range []string{"arm", "driven-pendulum", "plume"} {
		a := newTestApp(t, scenetest.Scene(t, name, nil, name), Options{Size: small})
		if n := testing.AllocsPerRun(10, func() {
			a.update(screen.Input{}, 0.1)
			a.paint()
		}); n > 130 {
			t.Errorf("a frame of %s allocates %v times", name, n)
		}
	}
}

func TestMemoryIsFlatOverTenMinutes(t *testing.T) {
	a := newTestApp(t, scenetest.Scene(t, pendulum, nil, pendulum, pendulum), Options{Size: small})
	heapAfter := func(seconds int) int {
		for range seconds {
			a.update(screen.Input{}, 1)
			a.paint()
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	first := heapAfter(60)
	if growth := heapAfter(540) - first; growth > 100<<10 || a.session.RunNumber < 60 {
		t.Errorf("over %d runs the heap grew by %d bytes", a.session.RunNumber, growth)
	}
}
