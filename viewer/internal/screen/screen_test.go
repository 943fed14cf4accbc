package screen

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/scenetest"
)

func TestPanesKeepApartAndWithinTheirRoom(t *testing.T) {
	within := func(inner, outer canvas.Rect) bool {
		return outer.Inset(-0.01).Contains(canvas.Pt(inner.X, inner.Y)) && outer.Inset(-0.01).Contains(canvas.Pt(inner.Right(), inner.Bottom()))
	}
	captioned := func(p pane) canvas.Rect { return p.Trim(0, -captionHeight, 0, 0) }
	for _, room := range []canvas.Rect{canvas.Box(14, 46, 996, 308), canvas.Box(14, 46, 2500, 308), canvas.Box(14, 46, 996, 900)} {
		for models := range play.MaxModels + 1 {
			for _, aspect := range []float64{0.6, 1, 2} {
				panes := arrange(room, models, false, aspect)
				for i, p := range panes {
					a := captioned(p).Inset(0.01)
					overlaps := func(q pane) bool {
						b := captioned(q)
						return a.X < b.Right() && b.X < a.Right() && a.Y < b.Bottom() && b.Y < a.Bottom()
					}
					if !within(a, room) || slices.ContainsFunc(panes[:i], overlaps) || math.Abs(p.W/p.H-aspect) > 1e-9 || len(panes) != 1+3*models {
						t.Errorf("%d models of aspect %v in %v: pane %d is %v", models, aspect, room, i, p.Rect)
					}
				}
			}
		}
	}
}

// hand works a screen with the pointer, on a display of two pixels to a point.
type hand struct{ *Screen }

func newHand(t *testing.T) hand {
	const name = "damped-pendulum"
	return handOn(t, scenetest.Scene(t, name, nil, name))
}

// drag presses at the first point, moves through the others and lets go.
func (h hand) drag(path ...canvas.Point) {
	for i, p := range append(path, path[len(path)-1]) {
		h.Update(Input{X: 2 * p.X, Y: 2 * p.Y, Pressed: i == 0, Down: i < len(path)}, 0)
		h.Paint()
	}
}

func (h hand) zonesWith(cursor Cursor) []zone {
	return slices.DeleteFunc(slices.Clone(h.zones), func(z zone) bool { return z.cursor != cursor })
}

func TestDraggingInTheTruthPosesIt(t *testing.T) {
	h := newHand(t)
	pane := h.zonesWith(Move)[0]
	h.drag(canvas.Pt(pane.X+5, pane.Y+5), pane.Centre().Add(-60, 0))
	if angle := h.session.Run.Row(0)[0]; math.Abs(math.Remainder(angle+math.Pi/2, 2*math.Pi)) > 1e-6 || h.session.Held() {
		t.Errorf("the pendulum starts at %v rad, want −π/2", angle)
	}
}

func TestDraggingThePlotsScrubs(t *testing.T) {
	h := newHand(t)
	card := h.zonesWith(Scrub)[0]
	h.drag(card.Centre(), canvas.Pt(card.Right()+300, card.Y))
	if s := h.session; s.Cursor != s.Run.Len()-1 || s.Playing {
		t.Errorf("the cursor is at row %d, playing %v", s.Cursor, s.Playing)
	}
}

func TestTheLatentHandleFollowsThePointer(t *testing.T) {
	h := newHand(t)
	handleAt := func(row int) canvas.Point {
		h.session.Seek(row)
		h.Paint()
		return h.zonesWith(Move)[len(h.zonesWith(Move))-1].Centre()
	}
	to, from := handleAt(h.session.First), handleAt(12)
	frame := slices.Clone(h.session.Tracks[0].Shown.Frame.Pix)
	h.drag(from, to)
	if got := handleAt(12); got.Distance(to) > 0.01 || slices.Equal(frame, h.session.Tracks[0].Shown.Frame.Pix) {
		t.Errorf("the handle is at %v, not %v, or the prediction has not changed", got, to)
	}
}

func TestAPausedScreenNeedsNoPainting(t *testing.T) {
	h := newHand(t)
	if !h.Update(Input{Keys: []string{"Space"}}, 0.1) || h.Update(Input{}, 0.1) {
		t.Error("only the first update should change the picture")
	}
}

func TestShapesAreTheManifolds(t *testing.T) {
	for name := range shapes {
		space, err := manifold.Parse(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		shape, _ := shapeOf(learned.Info{Manifold: name, Code: space.Ambient()})
		code, nearest := make([]float64, space.Ambient()), make([]float64, space.Ambient())
		for u := 0.1; u < 6.2; u += 0.5 {
			for v := 0.1; v < 6.2; v += 0.5 {
				shape.Point(code, u, v)
				space.Project(nearest, code)
				if p := shape.point(u, v); r3.Norm(p) > 1+1e-9 || r3.Norm(r3.Sub(p, shape.point(shape.Angles(nearest)))) > 1e-5 {
					t.Fatalf("%s: (%v, %v) is outside the unit ball, or does not come back", name, u, v)
				}
			}
		}
	}
}

func TestTheBottleJoinsAtItsSeam(t *testing.T) {
	for v := 0.0; v < 6; v++ {
		for _, pair := range [][2]r3.Vec{{bottlePoint(2*math.Pi, v), bottlePoint(0, -v)}, {bottlePoint(math.Pi-1e-9, v), bottlePoint(math.Pi, v)}} {
			if r3.Norm(r3.Sub(pair[0], pair[1])) > 1e-6 {
				t.Errorf("at v = %v, %v does not meet %v", v, pair[0], pair[1])
			}
		}
	}
}

func TestACodeSlidesToThePointer(t *testing.T) {
	torus, _ := shapeOf(learned.Info{Manifold: "torus", Code: 4})
	project := firstCamera.projection(canvas.Box(0, 0, 200, 200))
	place := func(code []float64) (canvas.Point, float64) { return project(torus.point(torus.Angles(code))) }
	code, want := make([]float64, 4), make([]float64, 4)
	torus.Point(code, -1.5, 0.5)
	torus.Point(want, -1, 1)
	target, _ := place(want)
	slide(code, torus, place, target)
	if u, v := torus.Angles(code); math.Abs(u+1) > 0.05 || math.Abs(v-1) > 0.05 {
		t.Errorf("it stops at (%v, %v), want (−1, 1)", u, v)
	}
}

func TestAxisLabels(t *testing.T) {
	for _, c := range []struct {
		axis axis
		want []string
	}{
		{linear(-0.83, 0.91).rounded(), []string{"-1.0", "-0.5", "0", "0.5", "1.0"}},
		{linear(101325.2, 101325.2).rounded(), []string{"0", "50000", "100000", "150000", "200000"}},
		{linear(0, 4e-7), []string{"0", "1e-7", "2e-7", "3e-7", "4e-7"}},
		{linear(1e7, 1e7+4), []string{"10000000", "10000001", "10000002", "10000003", "10000004"}},
		{axis{low: 1e-5, high: 0.01, log: true}, []string{"0.01", "0.001", "1e-4", "1e-5"}},
	} {
		var got []string
		for _, m := range c.axis.marks(4) {
			got = append(got, m.text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v has the labels %q, want %q", c.axis, got, c.want)
		}
	}
}
