package cli

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// These scripts train nothing. rig.doppel is exact for ẍ = −9(x − 10) + 1.5u, seen as x + u/4 at 50
// rows a second, and counts as trained for x from 8 to 12 and u from −4 to 4.
func TestPredictScripts(t *testing.T) {
	rig, err := os.ReadFile("../../learned/testdata/format2.doppel")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/predict",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			return os.WriteFile(filepath.Join(env.WorkDir, "rig.doppel"), rig, 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"cell": checkCell, "spoil": spoilFrames},
	})
}

// spoil FOLDER HOW copies a folder of square frames to the folder HOW: shifted, darkened, turned or noisy.
func spoilFrames(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*.png"))
	ts.Check(err)
	how, random := args[1], rand.New(rand.NewPCG(1, 2))
	ts.Check(os.Mkdir(ts.MkAbs(how), 0o777))
	for _, path := range paths {
		frame, err := png.Decode(bytes.NewReader([]byte(ts.ReadFile(path))))
		ts.Check(err)
		spoiled, side := image.NewRGBA(frame.Bounds()), frame.Bounds().Dx()
		for i := range side * side {
			from, gain, noise := image.Pt(i%side, i/side), 1.0, 0.0
			switch how {
			case "shifted":
				from.X = max(0, from.X-side/8)
			case "turned":
				from = image.Pt(side-1-from.X, side-1-from.Y)
			case "darkened":
				gain = 0.7
			case "noisy":
				noise = 16 * (random.Float64() - 0.5)
			}
			r, g, b, _ := frame.At(from.X, from.Y).RGBA()
			level := func(v uint32) uint8 { return uint8(min(max(gain*float64(v>>8)+noise, 0), 255)) }
			spoiled.SetRGBA(i%side, i/side, color.RGBA{level(r), level(g), level(b), 255})
		}
		var file bytes.Buffer
		ts.Check(png.Encode(&file, spoiled))
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(how), filepath.Base(path)), file.Bytes(), 0o666))
	}
}
