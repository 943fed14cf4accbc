package cli

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/sim"
)

var videoWalk = flag.Bool("video-walk", false, "run the walk through a video too, which takes half a minute")

func TestWalkThroughALog(t *testing.T) {
	w := followWalk(t, "log", "cc")

	if done := w.numbers(`(\d+)% calibrating the band`)[0]; done < 95 {
		t.Errorf("with the last rounds passed over, the last stage is at %v%%", done)
	}

	rmse := w.numbers(`RMSE x +(\S+)`)[0]
	w.claim("about the sensor's noise, which is 0.002", math.Abs(rmse/0.002-1) < 0.2, rmse)

	law := w.numbers(`v' = (\S+) x - (\S+) v \+ (\S+) force - (\S+) x\^3$`)
	w.claim("just those terms, each within 2%", allNear(0.02, law, -40, 3, 2, 2000), law...)

	// 40x + 2000x³ = 2·3 at x = 0.1.
	x := w.lastRow("forecast.csv", recording.Options{Outputs: []string{"x"}})[0]
	w.claim("settles within 0.001 of `x` = 0.1", math.Abs(x-0.1) < 0.001, x)

	swing := w.numbers(`^0\.3,(\S+),`)
	w.claim("the true spring is at 0.138, and the twin is within 1% of that", allNear(0.01, swing, 0.138), swing...)
}

func TestWalkThroughAVideo(t *testing.T) {
	if !*videoWalk {
		t.Skip("make test-walks runs it")
	}
	w := followWalk(t, "video", "ffmpeg", "ffprobe")

	training, _, _ := strings.Cut(w.printed, "wrote ball.doppel")
	w.claim("a short equation with three walls", strings.Contains(training, "with 3 walls"))

	miss := w.numbers(`from 15 frames(?s:.*?)miss, pixels +(\S+)`)[0]
	w.claim("misses the ball by under half a pixel", miss < 0.5, miss)

	band := w.numbers(`keypoints, pixels +\S+ +(\S+) +(\S+)`)
	w.claim("widens to several times the error, and is still under a pixel", band[0] < 1 && band[1] > 3, band...)

	next, _, err := recording.Read([]string{filepath.Join(w.dir, "next.mp4")}, recording.Options{})
	w.must(err)
	w.claim("draws the three seconds after", next.Len() == 90, float64(next.Len()))
	w.claim("It warns that the forecast leaves the training range", strings.Contains(w.printed, "warning: the forecast goes outside the training range"))

	const kept = ` +\S+ +± \S+ +(\S+).*\n`
	law := w.numbers(`y0'' = (\S+)$(?s:.*)a floor of x0` + kept + `.*of x0` + kept + `.*of y0` + kept)
	w.claim("found each within 0.2%", allNear(0.002, law, 9.81, 0.98, 0.98, 0.98), law...)

	for _, graph := range []string{"encode", "step", "decode"} {
		w.claim("encode pictures, step the state and draw it again", len(w.file("twin/"+graph+".onnx")) > 0)
	}
}

func TestWalkThroughASimulation(t *testing.T) {
	w := followWalk(t, "simulation", "cc")

	rmse := w.numbers(`RMSE T +(\S+) +(\S+) +(\S+) +(\S+)`)
	w.claim("under a hundredth of that of each", rmse[0] < slices.Min(rmse[1:])/100, rmse...)

	system, err := sim.New("plume")
	w.must(err)
	onlyT := recording.Options{Outputs: []string{"T"}}
	truth := w.lastRow("unseen/0000.npz", onlyT)
	w.must(system.(*sim.Plume).NewStepper().Step(truth, []float64{0, 0.2}, 2))
	miss := floats.Distance(w.lastRow("next.npz", onlyT), truth, math.Inf(1))
	w.claim("within 0.01 K of what the simulator gives, in every cell", miss < 0.01, miss)

	fmu := w.file("plume.fmu")
	archive, err := zip.NewReader(bytes.NewReader(fmu), int64(len(fmu)))
	w.must(err)
	description, err := fs.ReadFile(archive, "modelDescription.xml")
	w.must(err)
	has := func(name, attribute string) bool {
		return regexp.MustCompile(`name="` + regexp.QuoteMeta(name) + `"[^>]*"` + attribute + `"`).Match(description)
	}
	w.claim("those two cells as outputs, `boost` as an input, and `crosswind` as a tunable parameter",
		has("T[16,20]", "output") && has("T[8,40]", "output") && has("boost", "input") && has("crosswind", "tunable"))
}

// numbers are the groups of a pattern, where it last matches what the commands printed.
func (w walk) numbers(pattern string) (values []float64) {
	w.Helper()
	matches := regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(w.printed, -1)
	if matches == nil {
		w.Fatalf("the commands print nothing like %s", pattern)
	}
	for _, text := range matches[len(matches)-1][1:] {
		value, err := strconv.ParseFloat(text, 64)
		w.must(err)
		values = append(values, value)
	}
	return values
}

// lastRow is the outputs at the end of a table that the commands wrote.
func (w walk) lastRow(name string, o recording.Options) (last []float64) {
	w.Helper()
	set, _, err := recording.Read([]string{filepath.Join(w.dir, name)}, o)
	w.must(err)
	for row, err := range set.Runs[0].Rows(dataset.Range(0, set.Len())) {
		w.must(err)
		last = append(last[:0], row...)
	}
	return last
}

// allNear reports whether each value is within a share of its truth.
func allNear(share float64, values []float64, truths ...float64) bool {
	return slices.EqualFunc(values, truths, func(value, truth float64) bool { return math.Abs(value/truth-1) <= share })
}
