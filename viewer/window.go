package viewer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/doppel/doppel/viewer/internal/screen"
)

// ErrNoDisplay is the error of opening a window where there is no screen for it.
var ErrNoDisplay = errors.New("there is no display to open a window on")

// HasDisplay reports whether a window may be opened. Other systems than these need X11 or XWayland.
func HasDisplay() bool {
	return runtime.GOOS == "windows" || runtime.GOOS == "darwin" || os.Getenv("DISPLAY") != ""
}

// Show plays scene in a window until that is closed or ctx is done. A program may call it once,
// on its main goroutine.
func Show(ctx context.Context, scene Scene, options Options) error {
	if !HasDisplay() {
		return ErrNoDisplay
	}
	a, err := newApp(scene, options)
	if err != nil {
		return err
	}
	ebiten.SetWindowTitle(a.screen.Title())
	ebiten.SetWindowSize(options.size().X, options.size().Y)
	ebiten.SetWindowSizeLimits(leastSide, leastSide, -1, -1)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	// The session keeps its own time, and a picture that has not changed is not drawn again.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	ebiten.SetScreenClearedEveryFrame(false)
	if err = ebiten.RunGameWithOptions(&window{ctx: ctx, app: a}, &ebiten.RunGameOptions{X11ClassName: "doppel"}); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		err = fmt.Errorf("the window cannot be shown: %s", cause)
	}
	return errors.Join(err, a.close())
}

// window is the [ebiten.Game] that shows an app's picture and hands it the input.
type window struct {
	ctx   context.Context
	app   *app
	last  time.Time
	title string
	// repeatAt is when an arrow key that is held down next counts as struck.
	repeatAt time.Time
}

var cursorShapes = map[screen.Cursor]ebiten.CursorShapeType{
	screen.Arrow: ebiten.CursorShapeDefault,
	screen.Click: ebiten.CursorShapePointer,
	screen.Move:  ebiten.CursorShapeMove,
	screen.Scrub: ebiten.CursorShapeEWResize,
	screen.Mark:  ebiten.CursorShapeCrosshair,
}

func (w *window) Update() error {
	if w.ctx.Err() != nil {
		return ebiten.Termination
	}
	now, dt := time.Now(), 0.0
	if !w.last.IsZero() {
		dt = now.Sub(w.last).Seconds()
	}
	w.last = now
	if paths := droppedPaths(); len(paths) > 0 {
		w.app.open(paths, true)
	}
	w.app.update(w.input(now), dt)

	ebiten.SetCursorShape(cursorShapes[w.app.screen.Cursor()])
	if title := w.app.screen.Title(); title != w.title {
		w.title = title
		ebiten.SetWindowTitle(title)
	}
	return nil
}

func (w *window) input(now time.Time) screen.Input {
	const repeatDelay, repeatInterval = 350 * time.Millisecond, 40 * time.Millisecond
	in := screen.Input{Shift: ebiten.IsKeyPressed(ebiten.KeyShift)}
	for _, button := range [...]ebiten.MouseButton{ebiten.MouseButtonLeft, ebiten.MouseButtonMiddle, ebiten.MouseButtonRight} {
		if inpututil.IsMouseButtonJustPressed(button) {
			in.Pressed, in.Secondary = true, button != ebiten.MouseButtonLeft
		}
		in.Down = in.Down || ebiten.IsMouseButtonPressed(button)
	}
	in.X, in.Y = ebiten.CursorPositionF()
	in.WheelX, in.WheelY = ebiten.Wheel()
	// These belong to the desktop's shortcuts.
	if ebiten.IsKeyPressed(ebiten.KeyControl) || ebiten.IsKeyPressed(ebiten.KeyAlt) || ebiten.IsKeyPressed(ebiten.KeyMeta) {
		return in
	}
	for _, key := range inpututil.AppendJustPressedKeys(nil) {
		in.Keys, w.repeatAt = append(in.Keys, keyName(key)), now.Add(repeatDelay)
	}
	for _, key := range inpututil.AppendPressedKeys(nil) {
		in.Held = append(in.Held, keyName(key))
		if (key == ebiten.KeyArrowLeft || key == ebiten.KeyArrowRight || in.Shift && (key == ebiten.KeyArrowUp || key == ebiten.KeyArrowDown)) && now.After(w.repeatAt) {
			in.Keys, w.repeatAt = append(in.Keys, keyName(key)), now.Add(repeatInterval)
		}
	}
	return in
}

// keyName is the letter that is on a key in the user's layout, or else its name on a US keyboard.
func keyName(key ebiten.Key) string {
	if name := strings.ToUpper(ebiten.KeyName(key)); len(name) == 1 && name[0] >= 'A' && name[0] <= 'Z' {
		return name
	}
	return key.String()
}

func droppedPaths() (paths []string) {
	files := ebiten.DroppedFiles()
	if files == nil {
		return nil
	}
	entries, _ := fs.ReadDir(files, ".") // what could be listed is all that there is to open
	for _, entry := range entries {
		if file, ok := entry.(ebiten.AbsPather); ok {
			paths = append(paths, file.AbsPath())
		}
	}
	return paths
}

func (w *window) Draw(dst *ebiten.Image) {
	w.app.resize(dst.Bounds().Size(), ebiten.Monitor().DeviceScaleFactor())
	if picture, changed := w.app.paint(); changed {
		dst.WritePixels(picture.Pix)
	}
}

// LayoutF gives the picture a pixel for each of the display's.
func (w *window) LayoutF(width, height float64) (float64, float64) {
	density := ebiten.Monitor().DeviceScaleFactor()
	return max(1, math.Round(width*density)), max(1, math.Round(height*density))
}

// Layout is never called, since there is LayoutF.
func (w *window) Layout(width, height int) (int, int) { return width, height }
