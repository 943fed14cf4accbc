package screen

import (
	"image"
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/scenetest"
)

func handOn(t *testing.T, scene play.Scene) hand {
	s := New(scenetest.Session(t, scene), nil, nil)
	s.Resize(image.Pt(2*leastWidth, 2*leastHeight), 2)
	s.Paint()
	return hand{s}
}

// do gives the input with the pointer at p.
func (h hand) do(p canvas.Point, in Input) {
	in.X, in.Y = 2*p.X, 2*p.Y
	h.Update(in, 0)
	h.Paint()
}

// fastLog has 6,000 rows, a millisecond apart, of a wave nine rows long.
func fastLog() play.Scene {
	run := dataset.Run{Outputs: dataset.Table{Columns: 1}}
	for i := range 6000 {
		run.Times, run.Outputs.Values = append(run.Times, float64(i)/1000), append(run.Outputs.Values, math.Sin(0.7*float64(i))/4)
	}
	return play.Scene{Truth: play.Recordings(dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Runs: []dataset.Run{run}})}
}

// A twin's curve begins some rows after the truth's.
func TestAOneRowPeakShowsWhereverItsCurveBegins(t *testing.T) {
	const peak = 3001
	h := handOn(t, fastLog())
	h.session.Seek(5999)
	p := plot{canvas.Box(20, 20, 300, 100), h.timeAxis(), linear(-1, 1)}
	for from := range 6 {
		h.canvas.Fill(h.canvas.Bounds(), 0)
		h.paintSeries(p, from, 5999, ink, lineWidth, func(i int) float64 {
			if i == peak {
				return 0.9
			}
			return h.session.Run.Row(i)[0]
		})
		if at := p.at(h.session.Run.Time(peak), 0.9); h.canvas.Image.RGBAAt(int(2*at.X), int(2*at.Y)).R < 128 {
			t.Errorf("a curve from row %d lacks the peak", from)
		}
	}
}

func TestTheWheelZoomsAboutThePointerAndADragPans(t *testing.T) {
	h := handOn(t, fastLog())
	at := h.zonesWith(Scrub)[0].Centre().Add(100, 0)
	timeAt := func(p canvas.Point) float64 {
		t, _ := h.zonesWith(Scrub)[0].times.values(p)
		return t
	}
	before := timeAt(at)
	h.do(at, Input{WheelY: 6})
	if a := h.timeAxis(); math.Abs(timeAt(at)-before) > 1e-9 || math.Abs((a.high-a.low)*math.Pow(notchZoom, 6)-5.999) > 1e-9 || h.session.Playing {
		t.Fatalf("the axis is %+v, with %v s under the pointer and not %v", a, timeAt(at), before)
	}
	h.do(at, Input{Pressed: true, Down: true, Secondary: true})
	h.do(at.Add(-200, 0), Input{})
	if got := timeAt(at.Add(-200, 0)); math.Abs(got-before) > 1e-9 || h.session.Cursor != 0 {
		t.Errorf("%v s came with the pointer, not %v, and the cursor is at row %d", got, before, h.session.Cursor)
	}
	if h.do(at, Input{WheelY: 1000}); math.Abs(h.zoom.length-fewestRows*0.001) > 1e-9 {
		t.Errorf("the shortest stretch is %v s", h.zoom.length)
	}
	if h.do(at, Input{WheelY: -1000}); h.zoomed() {
		t.Error("the wheel does not come back to the whole run")
	}
}

func TestKeysZoomAndPanAndPlayKeepsTheCursorInView(t *testing.T) {
	const name = "driven-pendulum"
	h := handOn(t, scenetest.Scene(t, name, nil, name))
	duration := h.session.Run.Duration()
	h.do(canvas.Point{}, Input{Keys: []string{"Z", "Z", "Z", "X"}})
	h.Update(Input{}, 2)
	a := h.timeAxis()
	if !a.holds(h.session.Run.Time(h.session.Cursor)) || math.Abs(a.high-a.low-duration/4) > 1e-9 || a.low == 0 {
		t.Fatalf("after 2 s the axis is %+v", a)
	}
	h.do(canvas.Point{}, Input{Keys: []string{"ArrowRight"}, Shift: true})
	if b := h.timeAxis(); math.Abs(b.low-a.value(0.25)) > 1e-9 || !h.session.Tracks[0].Has(h.session.Run.At(b.high)) {
		t.Errorf("the axis has gone from %+v to %+v, and the twin to row %d", a, b, h.session.Head)
	}
	if h.do(canvas.Point{}, Input{Keys: []string{"F"}}); h.zoomed() {
		t.Error("F does not show the whole run")
	}
}
