package screen

import (
	"math"

	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// view is what a pane shows.
type view int

const (
	truth view = iota
	prediction
	difference
	ghost
)

// pane is a view of one model, or of the truth. Its caption lies above its rectangle.
type pane struct {
	canvas.Rect
	view  view
	model int
	small bool
}

// figure is a way to draw one kind of observation.
type figure interface {
	// paint fills room with the figure, and returns how far down it goes.
	paint(s *Screen, room canvas.Rect) (bottom float64)
}

// The most columns that are drawn as points, and the fewest that are drawn as a field.
const mostCoordinates, leastField = 8, 17

// newFigure is the table of figures.
func newFigure(session *play.Session) figure {
	switch run := session.Run; {
	case run.HasFrames():
		return newPictures(session)
	case len(run.Fields) > 0:
		return newFields(run)
	case len(run.Columns) >= leastField:
		return new(curves)
	case run.Ordered():
		return newTraces(run)
	case len(run.Columns) <= mostCoordinates && len(run.Columns)%2 == 0:
		return new(points)
	}
	return new(curves)
}

// arrange lays out the panes of a number of models, as large as room allows.
//
// One model has four equal panes in a row, and a twin with no truth only its prediction. With
// more, or with wide pictures, each has a large prediction with two small panes beside or below it.
func arrange(room canvas.Rect, models int, alone bool, aspect float64) []pane {
	n := float64(models)
	// centred is where a row begins so as to be in the middle.
	centred := func(width float64) float64 { return room.X + (room.W-width)/2 }
	top, tallest := room.Y+captionHeight, room.H-captionHeight
	const wide = 1.3
	if alone || models == 0 || models == 1 && aspect < wide {
		panes := []pane{{view: truth}}
		for k := range models {
			panes = append(panes, pane{view: prediction, model: k})
			if !alone {
				panes = append(panes, pane{view: difference}, pane{view: ghost})
			}
		}
		count := float64(len(panes))
		w := min((room.W-(count-1)*gap)/count, tallest*aspect)
		for i := range panes {
			panes[i].Rect = canvas.Box(centred(count*(w+gap)-gap)+float64(i)*(w+gap), top, w, w/aspect)
		}
		return panes
	}

	// Two small panes with a caption between them are as high as a large one; side by side, as wide.
	const slit = 4
	smallBeside := func(w float64) float64 { return (w - captionHeight*aspect) / 2 }
	beside := min((room.W-n*(gap+slit-captionHeight*aspect/2))/(1+1.5*n), tallest*aspect)
	below := min((room.W-n*gap)/(1+n), ((tallest-captionHeight)*aspect+slit/2)/1.5)
	w, small, block := below, (below-slit)/2, below
	if beside >= below {
		w, small = beside, smallBeside(beside)
		block = w + slit + small
	}
	x := centred(w + n*(gap+block))
	panes := []pane{{Rect: canvas.Box(x, top, w, w/aspect)}}
	for k := range models {
		large := canvas.Box(x+w+gap+float64(k)*(block+gap), top, w, w/aspect)
		first := canvas.Box(large.X, large.Bottom()+captionHeight, small, small/aspect)
		second := canvas.Box(large.Right()-small, first.Y, small, small/aspect)
		if beside >= below {
			first.X, first.Y = large.Right()+slit, top
			second.X, second.Y = first.X, first.Bottom()+captionHeight
		}
		panes = append(panes, pane{large, prediction, k, false}, pane{first, difference, k, true}, pane{second, ghost, k, true})
	}
	return panes
}

const aloneHelp = "This twin plays alone. To give it a truth, drop a recording here, or run doppel\u00a0view\u00a0MODEL\u00a0RECORDING"

// paintPanes lays out and captions the panes, and has each filled by paint.
func (s *Screen) paintPanes(room canvas.Rect, aspect float64, paint func(*Screen, pane)) (bottom float64) {
	return s.paintEach(arrange(room, len(s.session.Tracks), s.session.Run.Alone, aspect), paint)
}

// paintEach is paintPanes for panes that have been laid out.
func (s *Screen) paintEach(panes []pane, paint func(*Screen, pane)) (bottom float64) {
	session := s.session
	for _, p := range panes {
		bottom = max(bottom, p.Bottom())
		s.paintCaption(p)
		if p.view != truth {
			s.onClick(p.Rect, func() { session.Select(p.model) })
		}
		excuse := s.excuse(p)
		if excuse == "" {
			paint(s, p)
			continue
		}
		s.canvas.Card(p.Rect, radius, surface)
		if p.view <= prediction {
			paintMessage(s.canvas, p.Rect, excuse)
		}
	}
	return bottom
}

// excuse is why a pane has nothing to show, or empty.
func (s *Screen) excuse(p pane) string {
	switch {
	case p.view == truth && s.session.Run.Alone:
		return aloneHelp
	case p.view != prediction && s.session.Run.HasFrames() && s.truth == nil:
		return "This frame cannot be read."
	case p.view != prediction && !s.session.Run.HasFrames() && s.trueRow == nil:
		return "This row cannot be read."
	case p.view == truth || !s.session.Tracks[p.model].Shown.Blank:
		return ""
	case s.session.Tracks[p.model].Fault != nil:
		return s.session.Tracks[p.model].Fault.Error()
	}
	return "The twin has no state here."
}

func (s *Screen) paintCaption(p pane) {
	c, at := s.canvas, canvas.Pt(p.X+2, p.Y-captionHeight/2+1)
	switch {
	case p.view == truth:
		c.Text(at, label, "Truth")
	case p.view == prediction:
		s.paintModelCaption(canvas.Box(at.X, at.Y, p.W-gap, 0), p.model)
	case !p.small && p.view == difference:
		c.Text(at, label, "Difference")
	case !p.small:
		paintTitle(c, at, p.Right(), "Ghost", "over the truth")
	case p.view == difference:
		c.Text(at, note.In(muted.Mix(modelColours[p.model], 0.6)), c.Shorten(note, "difference", p.W))
	default:
		c.Text(at, note, c.Shorten(note, "ghost", p.W))
	}
}

// paintModelCaption names model k along a line, with how it is doing at the line's end.
func (s *Screen) paintModelCaption(line canvas.Rect, k int) {
	c, session, t := s.canvas, s.session, s.session.Tracks[k]
	name, state, brief := t.Name, "", ""
	leg := t.LegAt(session.Cursor)
	switch {
	case session.Run.Alone:
	case session.Reconstructing || !t.Info.HasDynamics():
		state, brief = "reconstruction", "reconstr."
		if len(session.Tracks) == 1 {
			name, state, brief = "Reconstruction", "", ""
		}
	case session.Tracking:
		state, brief = "tracking", "tracking"
	case leg != nil && session.Run.Supposed(leg.From, session.Cursor):
		state, brief = "with your inputs", "what if"
	case leg == nil || session.Scene.Threshold == 0:
	case leg.Cause != play.Valid && leg.Break <= session.Cursor:
		brief = s.seconds(session.Run.Time(leg.Break))
		state = "parted at " + brief
	default:
		state, brief = "valid", "valid"
	}
	if len(session.Tracks) == 1 && name == t.Name {
		name = "Prediction"
	}
	if c.Width(label, name)+c.Width(note, state)+gap > line.W {
		state = brief
	}
	c.Text(canvas.Pt(line.Right(), line.Y), note.Right(), state)
	name = c.Shorten(label, name, line.W-c.Width(note, state)-gap/2)
	end := c.Text(canvas.Pt(line.X, line.Y), label.In(modelColours[k]), name)
	if k == session.Selected && len(session.Tracks) > 1 {
		c.Rule(canvas.Pt(line.X, line.Y+7.5), canvas.Pt(end, line.Y+7.5), modelColours[k])
	}
}

// grabIn lets the simulator's links be dragged in r, which shows the whole of its picture.
func (s *Screen) grabIn(r canvas.Rect) {
	session := s.session
	if session.Run.Picture() == nil {
		return
	}
	size := session.Run.Picture().Size()
	inFrame := func(p canvas.Point) render.Point {
		return render.Point{X: (p.X - r.X) / r.W * float64(size.X), Y: (p.Y - r.Y) / r.H * float64(size.Y)}
	}
	// A swinging link is hard to hit, so a press anywhere takes the tip that is nearest.
	press := func(p canvas.Point) func(canvas.Point) {
		if at := inFrame(p); !session.Grab(at) {
			session.Grab(nearestTip(session.Run.Picture().Parts(session.Run.Row(session.Cursor)), at))
			session.Pull(at)
		}
		return func(p canvas.Point) { session.Pull(inFrame(p)) }
	}
	if len(session.Run.Picture().Parts(session.Run.Row(session.Cursor))) > 0 {
		s.zones = append(s.zones, zone{Rect: r, cursor: Move, press: press})
	}
}

func nearestTip(parts []render.Part, to render.Point) (tip render.Point) {
	nearest := math.Inf(1)
	for _, part := range parts {
		if d := math.Hypot(part.Tip.X-to.X, part.Tip.Y-to.Y); d < nearest {
			tip, nearest = part.Tip, d
		}
	}
	return tip
}

// paintGauges shows, in the caption of the truth's pane r, how hard each input is pushing.
func (s *Screen) paintGauges(r canvas.Rect) {
	const width = 30
	c, run := s.canvas, s.session.Run
	amplitudes := run.Amplitudes()
	amplitudes = amplitudes[:min(len(amplitudes), len(driveKeys), int((r.W-45)/(width+32)))]
	for j, amplitude := range amplitudes {
		x, y := r.Right()-2-width-float64(len(amplitudes)-1-j)*(width+32), r.Y-captionHeight/2+1
		c.Text(canvas.Pt(x-4, y), tick.Right(), driveKeys[j][0]+"/"+driveKeys[j][1])
		c.Card(canvas.Box(x, y-2.5, width, 5), 2.5, raised)
		middle := canvas.Pt(x+width/2, y)
		c.Line(middle, middle.Add(max(-1, min(1, run.Input(s.session.Cursor)[j]/amplitude))*(width/2-2), 0), 4, ink)
	}
}
