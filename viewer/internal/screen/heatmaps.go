package screen

import (
	"image"
	"math"
	"strconv"

	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// heatMaps is the figure of a field of two or more axes: a slice of the truth and of each
// prediction on one colour scale, and their differences on another.
type heatMaps struct {
	// number is the field's place among the run's.
	number int
	field  dataset.Field
	slice  heat.Slice

	actual           heat.Map
	predicted, apart [play.MaxModels]heat.Map
	// values is the range in training and of the truth so far, and reach the largest difference so far in run.
	values axis
	reach  float64
	run    *play.Run
	panes  []pane
}

// legendHeight is the room under the maps for their colour bars.
const legendHeight = 32

// arrange lays out the truth, the predictions and the differences in a row.
func (f *heatMaps) arrange(room canvas.Rect, session *play.Session) {
	// leastWidth is what a caption needs.
	const leastWidth = 200
	f.panes = append(f.panes[:0], pane{view: truth})
	for k := range session.Tracks {
		f.panes = append(f.panes, pane{view: prediction, model: k})
	}
	for k := 0; k < len(session.Tracks) && !session.Run.Alone; k++ {
		f.panes = append(f.panes, pane{view: difference, model: k, small: len(session.Tracks) > 1})
	}
	room = room.Trim(0, captionHeight, 0, legendHeight)
	n, aspect := float64(len(f.panes)), f.slice.Aspect()
	w := min((room.W+gap)/n-gap, max(leastWidth, room.H*aspect))
	for i := range f.panes {
		f.panes[i].Rect = canvas.Box(room.Centre().X-(n*(w+gap)-gap)/2+float64(i)*(w+gap), room.Y, w, min(room.H, w/aspect))
	}
}

// sample reads the slices at the cursor, and returns the scales of the values and of the differences.
// A prediction may stray without limit, so it widens only the second, and that no further than the first.
func (f *heatMaps) sample(s *Screen) (values, differences heat.Scale) {
	session := s.session
	if f.run != session.Run || session.Cursor == session.First || s.fitColours {
		f.run, f.reach = session.Run, 0
	}
	pixels := s.canvas.Pixels(f.panes[0].Fit(f.slice.Aspect())).Size()
	var now axis
	include := func(a *axis, m *heat.Map) {
		low, high := m.Range()
		a.include(low)
		a.include(high)
	}
	if s.trueRow != nil {
		f.actual.Sample(f.field.In(s.trueRow), f.slice, pixels)
		include(&now, &f.actual)
	}
	for k, t := range session.Tracks {
		f.values.include(t.Info.FieldRanges[f.number].Low)
		f.values.include(t.Info.FieldRanges[f.number].High)
		if t.Shown.Blank {
			continue
		}
		if f.predicted[k].Sample(f.field.In(t.Shown.Row), f.slice, pixels); s.trueRow == nil {
			include(&now, &f.predicted[k])
			continue
		}
		f.apart[k].Subtract(&f.predicted[k], &f.actual)
		var apart axis
		include(&apart, &f.apart[k])
		f.reach = max(f.reach, apart.even().high)
	}
	if now.set && s.trueRow != nil {
		f.values.include(now.low)
		f.values.include(now.high)
	}
	if !s.fitColours {
		now = f.values
	}
	if now.low == now.high {
		now = now.rounded()
	}
	span := now.high - now.low
	// The end of the scale is rounded up to one digit, so that it seldom changes.
	reach := max(span/1e6, min(span, f.reach))
	digit := math.Pow(10, math.Floor(math.Log10(reach)))
	reach = digit * math.Ceil(reach/digit)
	return heat.Scale{Palette: heat.Sequential, Low: now.low, High: now.high}, heat.Scale{Palette: heat.OnDark, Low: -reach, High: reach}
}

func (f *heatMaps) paint(s *Screen, room canvas.Rect) float64 {
	f.arrange(room, s.session)
	values, differences := f.sample(s)
	// spot is where in its map the pointer is, from 0 to 1 each way.
	var spot canvas.Point
	pointed := false
	for _, p := range f.panes {
		if r := p.Fit(f.slice.Aspect()); r.Contains(s.pointer) && s.overlay == none {
			spot, pointed = canvas.Pt((s.pointer.X-r.X)/r.W, (s.pointer.Y-r.Y)/r.H), true
		}
	}
	bottom := s.paintEach(f.panes, func(s *Screen, p pane) {
		c, r, scale, m := s.canvas, p.Fit(f.slice.Aspect()), values, &f.actual
		switch p.view {
		case prediction:
			m = &f.predicted[p.model]
		case difference:
			scale, m = differences, &f.apart[p.model]
		}
		if r.W < p.W-1 {
			c.Card(p.Rect, radius, surface)
		}
		if scale.Paint(c.Image, c.Pixels(r), m); pointed {
			f.paintReading(s, p, spot)
		}
	})

	models := len(s.session.Tracks)
	under := func(first, last int) canvas.Rect {
		return canvas.Box(f.panes[first].X, bottom+6, f.panes[last].Right()-f.panes[first].X, 8)
	}
	name := s.withUnit(f.field.Name, f.field.Name)
	marks := linear(values.Low, values.High).marks(max(3, under(0, models).W/60))
	paintColourBar(s.canvas, under(0, models), values, marks, name)
	s.onClick(under(0, len(f.panes)-1).Trim(0, -4, 0, -16), func() { s.strike("H", false) })
	if len(f.panes) > 1+models {
		reach := differences.High
		marks = append(marks[:0], mark{-reach, compact(-reach)}, mark{0, "0"}, mark{reach, compact(reach)})
		bar := paintColourBar(s.canvas, under(1+models, 2*models), differences, marks, "")
		s.paintFieldBand(bar, f.panes[1+models+s.session.Selected], f.number)
	}
	return bottom + legendHeight - 4
}

// paintColourBar paints a scale along r, with its values and its name below.
func paintColourBar(c canvas.Canvas, r canvas.Rect, scale heat.Scale, marks []mark, name string) plot {
	p := plot{Rect: r, x: linear(scale.Low, scale.High)}
	scale.PaintBar(c.Image, c.Pixels(r))
	end := r.Right()
	if name != "" {
		name = c.Shorten(tick, name, r.W/3)
		end = c.Text(canvas.Pt(end-gap, r.Bottom()+12), tick.In(ink).Right(), name) - c.Width(tick, name) - gap
	}
	for _, m := range marks {
		x, half := p.atX(m.value), c.Width(tick, m.text)/2
		if name == "" || x+half < end {
			c.Rule(canvas.Pt(min(x, r.Right()-1), r.Bottom()), canvas.Pt(min(x, r.Right()-1), r.Bottom()+3), muted)
			c.Text(canvas.Pt(max(r.X+half, min(end-half, x)), r.Bottom()+12), tick.Centred(), m.text)
		}
	}
	return p
}

// paintReading rings the cell at spot in a pane, and writes its value in a corner away from it.
func (f *heatMaps) paintReading(s *Screen, p pane, spot canvas.Point) {
	c, r, size := s.canvas, p.Fit(f.slice.Aspect()), f.slice.Size()
	cell := image.Pt(int(spot.X*float64(size.X)), int(spot.Y*float64(size.Y)))
	at, value := f.field.Offset+f.slice.Place(cell), 0.0
	if p.view != truth {
		value = s.session.Tracks[p.model].Shown.Row[at]
	}
	text := ""
	switch p.view {
	case truth:
		value, text = s.trueRow[at], f.slice.Index(strconv.Itoa(cell.Y), strconv.Itoa(cell.X))+"  "
	case difference:
		value -= s.trueRow[at]
	}
	if math.IsNaN(value) {
		text += "no value"
	} else {
		text += strconv.FormatFloat(value, 'g', 5, 64)
	}
	centre := canvas.Pt(r.X+(float64(cell.X)+0.5)/float64(size.X)*r.W, r.Y+(float64(cell.Y)+0.5)/float64(size.Y)*r.H)
	c.Ring(centre, 5, 3, backdrop)
	c.Ring(centre, 5, 1.2, ink)
	box := canvas.Box(p.X+4, p.Y+4, c.Width(note, text)+12, 18)
	if spot.Y < 0.5 {
		box.Y = p.Bottom() - 22
	}
	c.Faint(0.85).Card(box, 4, backdrop)
	c.Text(box.Centre(), note.In(ink).Centred(), text)
}

// depth is the longest axis along which the slice can move, or −1.
func (f *heatMaps) depth() int {
	longest := -1
	for axis, n := range f.slice.Shape {
		if f.slice.Moves(axis) && (longest < 0 || n > f.slice.Shape[longest]) {
			longest = axis
		}
	}
	return longest
}

// moveSlice moves any slice on show by a number of cells.
func (s *Screen) moveSlice(cells int) {
	if f := s.shownMaps(); f != nil && f.depth() >= 0 {
		at := &f.slice.At[f.depth()]
		*at = max(0, min(f.slice.Shape[f.depth()]-1, *at+cells))
	}
}

// rollSlice moves the slice by a cell for each notch, if the pointer is over a map.
func (s *Screen) rollSlice(notches float64) {
	if f := s.shownMaps(); f != nil && s.overlay == none && len(f.panes) > 0 && s.pointer.Y < f.panes[0].Bottom() {
		whole, part := math.Modf(s.notches + notches)
		s.notches = part
		s.moveSlice(int(whole))
	}
}

func (s *Screen) turnSlice() {
	if f := s.shownMaps(); f != nil {
		f.slice.Turn()
	}
}

// paintSliceControls paints at the end of row a slider for each axis that is not drawn, and returns
// what is left of row.
func (f *heatMaps) paintSliceControls(s *Screen, row canvas.Rect) canvas.Rect {
	const widest = 300
	right := s.paintButtons(row.Right(), row.Centre().Y, []button{{"I", "Turn", false}})
	width := min(widest, 0.6*row.W/float64(len(f.slice.Shape)-2))
	for axis := len(f.slice.Shape) - 1; axis >= 0; axis-- {
		if !f.slice.Moves(axis) {
			continue
		}
		last, at := float64(f.slice.Shape[axis]-1), &f.slice.At[axis]
		right -= width
		sl := slider{"axis " + strconv.Itoa(axis), strconv.Itoa(*at), float64(*at) / last, true}
		s.slideIn(s.paintSlider(canvas.Box(right, row.Y, width, row.H), sl), func(share float64) { *at = int(math.Round(share * last)) })
		right -= 6
	}
	name := f.slice.String()
	s.canvas.Text(canvas.Pt(right-4, row.Centre().Y), body.Right(), name)
	return row.Trim(0, 0, row.Right()-right+s.canvas.Width(body, name)+2*gap, 0)
}
