package screen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// handleReach is how near to a latent point, in points, a press takes hold of it.
const handleReach = 16

// paintLatent paints the selected model's latent path.
func (s *Screen) paintLatent(card canvas.Rect) {
	c, t := s.canvas, s.session.Tracks[s.session.Selected]
	c.Card(card, radius, surface)
	title, room := canvas.Pt(card.X+12, card.Y+16), card.Trim(0, 28, 0, 0)
	if shape, ok := shapeOf(t.Info); ok {
		paintTitle(c, title, card.Right()-gap, "Latent "+shape.name, "drag to turn it")
		s.paintSurface(room, shape, t)
		return
	}
	paintTitle(c, title, card.Right()-gap, "Latent path", "in the model's own units")
	s.paintPlane(room, t)
}

// planePairs chooses the coordinates of the state to plot against each other, a pair to a point,
// and names the axes. A measured state shows each position against its rate.
func planePairs(info learned.Info) (pairs [][2]int, xName, yName string) {
	const mostPairs = 4
	name := func(i int) string { return fmt.Sprintf("z%d", i) }
	if info.Encoder == "none" && info.Code == len(info.Outputs) {
		for rate, column := range info.Outputs {
			if position := slices.IndexFunc(info.Outputs, func(c dataset.Column) bool { return c.Name == column.RateOf }); position >= 0 {
				pairs = append(pairs, [2]int{position, rate})
			}
		}
		name = func(i int) string {
			if i < info.Code {
				return info.Outputs[i].Name
			}
			return fmt.Sprintf("z%d", i)
		}
	}
	if len(pairs) == 0 {
		for i := 0; i < max(1, info.Code-1); i += 2 {
			pairs = append(pairs, [2]int{i, min(i+1, info.State-1)})
		}
	}
	pairs = pairs[:min(len(pairs), mostPairs)]
	var names [2][]string
	for _, pair := range pairs {
		names[0], names[1] = append(names[0], name(pair[0])), append(names[1], name(pair[1]))
	}
	return pairs, strings.Join(names[0], ", "), strings.Join(names[1], ", ")
}

// latentScale is the range of a model's latent plane.
type latentScale struct {
	x, y axis
	// run is the last one whose outlook has been taken in.
	run *play.Run
}

// widen takes in where the twin has been. At the start of a run it also looks ahead, so that the
// axes do not shift as the run plays.
func (l *latentScale) widen(session *play.Session, t *play.Track, pairs [][2]int) {
	include := func(state []float64) {
		for _, pair := range pairs {
			l.x.include(state[pair[0]])
			l.y.include(state[pair[1]])
		}
	}
	if l.run != session.Run {
		if !session.Run.HasFrames() && session.Run.Ordered() {
			// A measured angle may wind on for many turns, which the next run need not make room for.
			*l = latentScale{}
		}
		l.run = session.Run
		for state := range t.Outlook(session.Run, session.Cursor) {
			include(state)
		}
	}
	for i := session.First; i <= session.Head; i++ {
		if t.Trust[i] <= play.FarOut {
			include(t.States.Row(i))
		}
	}
}

func (s *Screen) paintPlane(room canvas.Rect, t *play.Track) {
	session := s.session
	pairs, xName, yName := planePairs(t.Info)
	scale := &s.scales.latent[session.Selected]
	if !session.Held() {
		scale.widen(session, t, pairs)
	}
	c, p := s.canvas, plot{room.Trim(42, 24, 16, 26), scale.x.rounded(), scale.y.rounded()}
	p.paintY(c, p.y.marks(p.H/30))
	p.paintX(c, p.Bottom()+14, c.Shorten(tick, xName, p.W/2))
	c.Text(canvas.Pt(room.X+12, room.Y+6), tick, c.Shorten(tick, yName, p.W))

	for _, pair := range pairs {
		place := func(state []float64) (canvas.Point, float64) { return p.at(state[pair[0]], state[pair[1]]), 1 }
		s.paintPath(c.Clip(p.Inset(-7)), t, place, func(state []float64, to canvas.Point) {
			state[pair[0]], state[pair[1]] = p.values(to)
		})
	}
}

// paintPath paints where a twin has been, brighter the more recently, and a handle where it is.
// Place gives a state's point and how near the front that is, from 0 to 1. Move changes a state
// to bring its point to another.
func (s *Screen) paintPath(c canvas.Canvas, t *play.Track, place func([]float64) (canvas.Point, float64), move func([]float64, canvas.Point)) {
	// Fading by a few steps changes little of the path from frame to frame, which keeps a GIF small.
	const mostRows, fadingRows, shades = 600, 60, 4
	session, colour := s.session, modelColours[s.session.Selected]
	if session.Run.Ordered() {
		var last canvas.Point
		for i, from := 0, max(session.First, session.Cursor-mostRows); from+i <= session.Cursor; i++ {
			at, front := place(t.States.Row(from + i))
			if leg := t.LegAt(from + i); i > 0 && (leg == nil || leg.From < from+i) {
				fresh := math.Ceil(shades*max(0, 1-float64(session.Cursor-from-i)/fadingRows)) / shades
				c.Line(last, at, 1.1+fresh, surface.Mix(colour, (0.3+0.7*fresh)*(0.4+0.6*front)))
			}
			last = at
		}
	} else {
		for i := range session.Head + 1 {
			at, front := place(t.States.Row(i))
			c.Faint(0.2+0.6*front).Dot(at, 1.3+0.7*front, colour)
		}
	}
	if t.Shown.Blank {
		return
	}
	at, _ := place(t.Shown.State)
	c.Faint(0.25).Dot(at, 9, colour)
	c.Dot(at, 5.5, ink)
	c.Dot(at, 4, colour)
	s.zones = append(s.zones, zone{
		Rect: canvas.Box(at.X, at.Y, 0, 0).Inset(-handleReach), cursor: Move,
		press: func(canvas.Point) func(canvas.Point) {
			state := slices.Clone(t.Shown.State)
			session.SetLatent(state)
			return func(to canvas.Point) {
				move(state, to)
				session.SetLatent(state)
			}
		},
	})
}
