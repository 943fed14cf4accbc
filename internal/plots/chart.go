// Package plots draws charts and labelled pictures into image files, in colours that
// colour-blind readers can tell apart.
package plots

import (
	"fmt"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/doppel/doppel/internal/atomicfile"
)

// Chart is a pair of axes with series drawn on them. Labels should carry their units.
type Chart struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	Series                []Series
	// Bands lie under the series. They need linear axes.
	Bands []Band
}

// Series is one curve or cloud of points. Values that the axes cannot show, such as NaN,
// break a curve.
type Series struct {
	// Name, if not empty, goes into the legend.
	Name  string
	X, Y  []float64
	Style Style
	// Colour defaults to [Colour] of the series' place in its chart.
	Colour color.Color
}

// Style is how a series is drawn.
type Style int

const (
	Solid Style = iota
	Dashed
	Points
	// Crosses are points that stand out.
	Crosses
	// fine is solid and narrow, so that a curve under it still shows at its edges.
	fine
)

const (
	chartWidth  = 14 * vg.Centimeter
	chartHeight = 8.5 * vg.Centimeter
	margin      = 3 * vg.Millimeter
	legendWidth = 3 * vg.Centimeter
	dotsPerInch = 120
)

var typeface = font.Font{Typeface: "Liberation", Variant: "Sans"}

// Save draws charts as a PNG file, in a grid with the given number of columns.
func Save(path string, columns int, charts ...Chart) error {
	if len(charts) == 0 {
		return fmt.Errorf("%s: there is nothing to draw", path)
	}
	columns = max(1, min(columns, len(charts)))
	rows := (len(charts) + columns - 1) / columns
	canvas := vgimg.NewWith(vgimg.UseDPI(dotsPerInch), vgimg.UseWH(vg.Length(columns)*chartWidth, vg.Length(rows)*chartHeight))
	grid := draw.Tiles{Rows: rows, Cols: columns}
	for i, chart := range charts {
		cell := grid.At(draw.New(&raster{Canvas: canvas}), i%columns, i/columns)
		chart.draw(draw.Crop(cell, margin, -margin, margin, -margin))
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
		return err
	})
}

// draw puts the legend beside the axes, where it can hide no data.
func (c Chart) draw(canvas draw.Canvas) {
	p := c.axes()
	legend := plot.NewLegend()
	legend.TextStyle.Font = font.From(typeface, 9)
	legend.Top, legend.Left, legend.ThumbnailWidth, legend.Padding = true, true, 16, 2
	named := false
	for _, band := range c.Bands {
		for _, piece := range band.marks() {
			p.Add(piece)
		}
	}
	for i, series := range c.Series {
		if series.Colour == nil {
			series.Colour = Colour(i)
		}
		pieces := c.pieces(series)
		if series.Style != Points && series.Style != Crosses {
			series.Style = thinCurve(pieces, series.Style)
		}
		for _, piece := range pieces {
			p.Add(series.mark(piece))
		}
		if series.Name != "" {
			legend.Add(series.Name, series.mark(nil))
			named = true
		}
	}
	for _, band := range c.Bands {
		if band.Name != "" {
			legend.Add(band.Name, band.mark(nil))
			named = true
		}
	}
	scale(&p.X, c.LogX)
	scale(&p.Y, c.LogY)
	if named {
		room := max(legendWidth, legend.Rectangle(canvas).Size().X+margin)
		legend.Draw(draw.Crop(canvas, canvas.Size().X-room+margin, 0, 0, -2*margin))
		canvas = draw.Crop(canvas, 0, -room, 0, 0)
	}
	p.Draw(canvas)
}

func (c Chart) axes() *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.XLabel, c.YLabel
	p.Title.TextStyle.Font, p.Title.Padding = font.From(typeface, 11), 4
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.Padding = font.From(typeface, 10), 3
		axis.Tick.Label.Font = font.From(typeface, 9)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	return p
}

// pieces cuts a series at each point that the axes cannot show.
func (c Chart) pieces(s Series) []plotter.XYs {
	var pieces []plotter.XYs
	broken := true
	for i := range min(len(s.X), len(s.Y)) {
		point := plotter.XY{X: place(s.X[i], c.LogX), Y: place(s.Y[i], c.LogY)}
		if math.IsNaN(point.X + point.Y) {
			broken = true
			continue
		}
		if broken {
			pieces, broken = append(pieces, nil), false
		}
		last := &pieces[len(pieces)-1]
		*last = append(*last, point)
	}
	return pieces
}

type mark interface {
	plot.Plotter
	plot.Thumbnailer
}

func (s Series) mark(points plotter.XYs) mark {
	if s.Style == Crosses {
		return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: s.Colour, Radius: 4, Shape: boldCross{}}}
	}
	if s.Style == Points || len(points) == 1 {
		return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: s.Colour, Radius: 1.5, Shape: draw.CircleGlyph{}}}
	}
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: s.Colour, Width: 1.2}}
	if s.Style == Dashed {
		line.Dashes = []vg.Length{4, 2.5}
	} else if s.Style == fine {
		line.Width = 0.5
	}
	return line
}
