package plots

import (
	"image"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/plots/heat"
)

// Comparison is a slice of a field at a few moments of one run: the truth, over a model's guess, over
// their difference.
type Comparison struct {
	// Quantity names the field with its unit, and Guess what the model gave, such as "forecast".
	Title, Quantity, Guess string
	Moments                []Moment
}

// Moment is a column of a [Comparison].
type Moment struct {
	Name         string
	Truth, Guess heat.Map
}

// The layout of comparisons, in pixels.
const (
	mapSide, leastMapPitch = 220, 90
	mapGap, mapMargin      = 6, 14
	lineHeight             = 24
	barWidth, barRoom      = 14, 120
)

// MapSize is the pixels in which a slice is drawn.
func MapSize(s heat.Slice) image.Point {
	return image.Pt(int(math.Round(mapSide*min(1, s.Aspect()))), int(math.Round(mapSide/max(1, s.Aspect()))))
}

// SaveComparisons draws comparisons of a slice one under another as a PNG file.
func SaveComparisons(path string, s heat.Slice, comparisons ...Comparison) error {
	size, columns := MapSize(s), 0
	for _, c := range comparisons {
		columns = max(columns, len(c.Moments))
	}
	pitch := image.Pt(max(size.X, leastMapPitch), max(size.Y, leastMapPitch)).Add(image.Pt(mapGap, mapGap))
	block := 2*lineHeight + 3*pitch.Y + mapMargin
	width, height := mapMargin+lineHeight+max(3, columns)*pitch.X+barRoom, mapMargin+len(comparisons)*block
	// At 72 dots to the inch a point is a pixel.
	canvas := vgimg.NewWith(vgimg.UseDPI(72), vgimg.UseWH(vg.Length(width), vg.Length(height)))
	page := mapPage{draw.New(canvas), canvas.Image().(*image.RGBA), size, pitch}
	for n, c := range comparisons {
		page.compare(c, image.Pt(mapMargin, mapMargin+n*block))
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
		return err
	})
}

// mapPage is a picture with maps of one size, a pitch apart.
type mapPage struct {
	canvas      draw.Canvas
	image       *image.RGBA
	size, pitch image.Point
}

// scales hold all of the truth, and every difference up to the truth's own range.
func (c Comparison) scales(differences []heat.Map) (values, apart heat.Scale) {
	low, high, reach := math.Inf(1), math.Inf(-1), 0.0
	for i, m := range c.Moments {
		least, most := m.Truth.Range()
		low, high = min(low, least), max(high, most)
		least, most = differences[i].Range()
		reach = max(reach, -least, most)
	}
	if !(low <= high) {
		low, high = 0, 0
	}
	if least := max(1e-9*math.Abs(high), 1e-30); high-low < least {
		low, high = low-max(least, reach), high+max(least, reach)
	}
	reach = max(1e-9*(high-low), min(reach, high-low))
	return heat.Scale{Palette: heat.Sequential, Low: low, High: high}, heat.Scale{Palette: heat.OnLight, Low: -reach, High: reach}
}

func (p mapPage) compare(c Comparison, corner image.Point) {
	differences := make([]heat.Map, len(c.Moments))
	for i := range differences {
		differences[i].Subtract(&c.Moments[i].Guess, &c.Moments[i].Truth)
	}
	values, apart := c.scales(differences)
	p.write(corner.Add(image.Pt(0, lineHeight/2)), 16, text.XLeft, 0, c.Title)
	corner = corner.Add(image.Pt(lineHeight, 2*lineHeight))
	box := func(column, row int) image.Rectangle {
		return image.Rectangle{Max: p.size}.Add(corner).Add(image.Pt(column*p.pitch.X, row*p.pitch.Y))
	}
	for i, m := range c.Moments {
		p.write(box(i, 0).Min.Add(image.Pt(p.size.X/2, -lineHeight/2)), 14, text.XCenter, 0, m.Name)
		values.Paint(p.image, box(i, 0), &m.Truth)
		values.Paint(p.image, box(i, 1), &m.Guess)
		apart.Paint(p.image, box(i, 2), &differences[i])
	}
	for row, name := range []string{"truth", c.Guess, "difference"} {
		p.write(box(0, row).Min.Add(image.Pt(-lineHeight/2, p.size.Y/2)), 14, text.XCenter, math.Pi/2, name)
	}
	x, inset := box(len(c.Moments), 0).Min.X+mapGap, mapGap
	p.bar(image.Rect(x, box(0, 0).Min.Y+inset, x+barWidth, box(0, 1).Max.Y-inset), values, c.Quantity)
	p.bar(image.Rect(x, box(0, 2).Min.Y+inset, x+barWidth, box(0, 2).Max.Y-inset), apart, c.Guess+" − truth")
}

// bar draws a colour scale upwards, with its values and then its name to the right.
func (p mapPage) bar(r image.Rectangle, scale heat.Scale, name string) {
	const labelHeight = 16
	scale.PaintBar(p.image, r)
	ticks := roundTicks(scale.Low, scale.High)
	every := 1 + labelHeight*len(ticks)/r.Dy()
	// Of labels that are too close together, those that keep 0 among them are written.
	zero := 0
	for i, t := range ticks {
		if t.Value == 0 {
			zero = i
		}
	}
	for i, t := range ticks {
		y := r.Max.Y - 1 - int(float64(r.Dy()-1)*(t.Value-scale.Low)/(scale.High-scale.Low))
		for x := range 4 {
			p.image.SetRGBA(r.Max.X+x, y, Ink)
		}
		if (i-zero)%every == 0 {
			p.write(image.Pt(r.Max.X+7, y), 13, text.XLeft, 0, t.Label)
		}
	}
	p.write(image.Pt(r.Min.X+barRoom-lineHeight-mapGap, (r.Min.Y+r.Max.Y)/2), 13, text.XCenter, math.Pi/2, name)
}

// write sets a line of text at a pixel, turned anticlockwise by an angle.
func (p mapPage) write(at image.Point, size vg.Length, align text.XAlignment, angle float64, line string) {
	style := text.Style{Color: Ink, Font: font.From(typeface, size), Rotation: angle, XAlign: align, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
	p.canvas.FillText(style, vg.Point{X: vg.Length(at.X), Y: vg.Length(p.image.Rect.Dy() - at.Y)}, line)
}
