package video

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

// scene is a red square that moves over a gradient of more colours than a GIF holds.
func scene(i int) *image.RGBA {
	frame := image.NewRGBA(image.Rect(0, 0, 45, 31))
	for y := range 31 {
		for x := range 45 {
			frame.SetRGBA(x, y, color.RGBA{byte(100 + x), byte(150 + 2*y), 200, 255})
		}
	}
	draw.Draw(frame, image.Rect(3*i, 5, 3*i+5, 10), image.NewUniform(color.RGBA{255, 0, 0, 255}), image.Point{}, draw.Src)
	return frame
}

// scenes yields n frames, and then last if it is an error.
func scenes(n int, last error) frames {
	return func(yield func(*image.RGBA, error) bool) {
		for i := range n {
			if !yield(scene(i), nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

// squaredError is the mean over bytes, in levels².
func squaredError(a, b *image.RGBA) float64 {
	sum := 0.0
	for i := range a.Pix {
		d := float64(a.Pix[i]) - float64(b.Pix[i])
		sum += d * d
	}
	return sum / float64(len(a.Pix))
}

func TestVideosReadBack(t *testing.T) {
	needFFmpeg(t)
	for _, name := range []string{"-a:%d.mp4", "a.GIF"} {
		path := filepath.Join(t.TempDir(), name)
		if err := FullColour.Write(path, 25, scenes(6, nil)); err != nil {
			t.Fatal(err)
		}
		f := open(t, path)
		if f.Len() != 6 || f.Size() != image.Pt(45, 31) || f.Times[5] != 0.2 {
			t.Fatalf("%s: %v at %v", name, f.Size(), f.Times)
		}
		i := 0
		for frame, err := range f.Read(dataset.Range(0, 6)) {
			if err != nil {
				t.Fatal(err)
			}
			if e := squaredError(frame, scene(i)); e > 4 {
				t.Errorf("%s: frame %d is off by %.2f levels²", name, i, e)
			}
			i++
		}
	}
}

func TestASmallVideoKeepsTheColourOfItsClip(t *testing.T) {
	needFFmpeg(t)
	for _, colour := range []Colour{FullColour, HalfColour} {
		path := filepath.Join(t.TempDir(), "a.mp4")
		err := colour.Write(path, 25, func(yield func(*image.RGBA, error) bool) { yield(image.NewRGBA(image.Rect(0, 0, 32, 16)), nil) })
		if err != nil {
			t.Fatal(err)
		}
		if f := open(t, path); f.Colour() != colour {
			t.Errorf("with half colour %v, the pixels are %s", colour, f.pixelFormat)
		}
	}
}

func TestGIFStoresOnlyChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.gif")
	if err := FullColour.Write(path, 30, scenes(3, nil)); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	g, err := gif.DecodeAll(strings.NewReader(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	if g.LoopCount != 0 || !slices.Equal(g.Delay, []int{3, 4, 3}) || g.Image[1].Rect != image.Rect(0, 5, 8, 10) {
		t.Errorf("loop %d, delays %v, second frame %v", g.LoopCount, g.Delay, g.Image[1].Rect)
	}
}

func TestFolderLosesOnlyItsOldFrames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	listing := func() (names string) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			names += entry.Name() + " "
		}
		return names
	}
	FullColour.Write(dir, 0, scenes(3, nil))
	os.WriteFile(filepath.Join(dir, "plot.png"), nil, 0o666)
	if err := FullColour.Write(dir, 0, scenes(1, errors.New("diverged"))); err == nil || listing() != "0000.png 0001.png 0002.png plot.png " {
		t.Errorf("a failed write gave %v and left %s", err, listing())
	}
	if err := FullColour.Write(dir, 0, scenes(2, nil)); err != nil || listing() != "0000.png 0001.png plot.png " {
		t.Errorf("a shorter write gave %v and left %s", err, listing())
	}
	f, err := OpenFolder(dir, []string{"0000.png", "0001.png"})
	if err != nil {
		t.Fatal(err)
	}
	for frame, err := range f.Read([]int{1}) {
		if err != nil || squaredError(frame, scene(1)) != 0 {
			t.Errorf("the frame changed: %v", err)
		}
	}
	os.WriteFile(filepath.Join(dir, "7.png"), nil, 0o666)
	if err := FullColour.Write(dir, 0, scenes(2, nil)); err == nil || !strings.Contains(err.Error(), "7.png") {
		t.Errorf("writing among other frames gave %v", err)
	}
}

func TestMixedSizesAreNamed(t *testing.T) {
	dir := t.TempDir()
	FullColour.Write(filepath.Join(dir, "a"), 0, scenes(1, nil))
	FullColour.Write(filepath.Join(dir, "b"), 0, func(yield func(*image.RGBA, error) bool) { yield(image.NewRGBA(image.Rect(0, 0, 2, 3)), nil) })
	if _, err := OpenFolder(dir, []string{"a/0000.png", "b/0000.png"}); err == nil || !strings.Contains(err.Error(), "0000.png is 2×3, but a/0000.png is 45×31") {
		t.Errorf("got %v", err)
	}
}

func TestMP4NeedsNoLibx264(t *testing.T) {
	needFFmpeg(t)
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for ffmpeg is a shell script")
	}
	dir := t.TempDir()
	whole, _ := exec.LookPath("ffmpeg")
	listed, _ := exec.Command(whole, "-encoders").Output()
	script := "#!/bin/sh\ncase \"$*\" in *libx264*) echo 'Unknown encoder' >&2; exit 1;; esac\nexec '" + whole + "' \"$@\"\n"
	os.WriteFile(filepath.Join(dir, "ffmpeg"), []byte(script), 0o777)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, size := range []image.Point{{44, 30}, {45, 31}} {
		path, want := filepath.Join(dir, "a.mp4"), image.NewRGBA(image.Rectangle{Max: size})
		err := FullColour.Write(path, 25, func(yield func(*image.RGBA, error) bool) {
			for i := 0; i < 6; i++ {
				if draw.Draw(want, want.Rect, scene(i), image.Point{}, draw.Src); !yield(want, nil) {
					return
				}
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		f := open(t, path)
		if f.Len() != 6 || f.Size() != size || f.Times[5] != 0.2 {
			t.Fatalf("%v at %v", f.Size(), f.Times)
		}
		for frame, err := range f.Read([]int{5}) {
			// Colour at half resolution smears the red square's edge by about 70. The frame before is off by over 400.
			if err != nil || squaredError(frame, want) > 100 {
				t.Errorf("%v: %v, or off by %.1f levels²", size, err, squaredError(want, cmp.Or(frame, want)))
			}
		}
		if data, _ := os.ReadFile(path); size.X%2 == 0 && bytes.Contains(listed, []byte("libopenh264")) && !bytes.Contains(data, []byte("avcC")) {
			t.Error("the file is not H.264, though there is another encoder for it")
		}
	}
}
