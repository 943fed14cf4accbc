package screen

import (
	"fmt"

	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// fields is the figure of a run with fields. It has a page for each, and then pages for any columns.
type fields struct {
	names []string
	pages []figure
}

// tracePage is the traces from one column on.
type tracePage struct {
	*traces
	first int
}

func (p tracePage) paint(s *Screen, room canvas.Rect) float64 { return p.paintFrom(s, room, p.first) }

func newFields(run *play.Run) *fields {
	f := new(fields)
	for k, field := range run.Fields {
		var page figure = &curves{scales: rowScales{part: field}, number: k}
		if slice, ok := heat.NewSlice(field.Shape); ok {
			page = &heatMaps{number: k, field: field, slice: slice}
		}
		f.names, f.pages = append(f.names, field.Name), append(f.pages, page)
	}
	for first := 0; first < len(run.Columns) && run.Ordered(); first += mostTraces {
		name := run.Columns[first].Name
		if more := min(mostTraces, len(run.Columns)-first) - 1; more > 0 {
			name += fmt.Sprintf(" and %d more", more)
		}
		f.names, f.pages = append(f.names, name), append(f.pages, tracePage{newTraces(run), first})
	}
	return f
}

// shownMaps is the heat maps on show, or nil.
func (s *Screen) shownMaps() (maps *heatMaps) {
	if f, ok := s.figure.(*fields); ok {
		maps, _ = f.pages[s.page%len(f.pages)].(*heatMaps)
	}
	return maps
}

func (f *fields) paint(s *Screen, room canvas.Rect) float64 {
	s.page %= len(f.pages)
	maps := s.shownMaps()
	if sliced := maps != nil && maps.depth() >= 0; sliced || len(f.pages) > 1 {
		var row canvas.Rect
		row, room = room.SplitY(sliderHeight, 2)
		if sliced {
			row = maps.paintSliceControls(s, row)
		}
		if len(f.pages) > 1 {
			f.paintTabs(s, row)
		}
	}
	return f.pages[s.page].paint(s, room)
}

// paintTabs names the pages along row: those that fit, with the one on show among them.
func (f *fields) paintTabs(s *Screen, row canvas.Rect) {
	const width, keyWidth = 104, 20
	c, fitting := s.canvas, max(1, int((row.W-keyWidth)/width))
	x, first := row.X, s.page/fitting*fitting
	for k := first; k < min(first+fitting, len(f.pages)); k++ {
		name, style, colour := c.Shorten(body, f.names[k], width-gap-6), body, surface
		box := canvas.Box(x, row.Y+1, min(width-6, c.Width(body, name)+3*gap), buttonHeight)
		if k == s.page {
			style, colour = body.In(backdrop), ink
		}
		c.Card(box, radius, colour)
		c.Text(box.Centre(), style.Centred(), name)
		s.onClick(box, func() { s.page = k })
		x = box.Right() + 6
	}
	key := canvas.Box(x, row.Y+1, keyWidth, buttonHeight)
	s.paintKey(key, "V", false)
	c.Text(key.Centre(), tick.Centred(), "V")
}
