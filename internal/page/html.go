package page

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"image"
	"image/png"
	"io"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/plots"
)

//go:embed page.html.tmpl
var source string

var layout = template.Must(template.New("page").Funcs(template.FuncMap{"number": func(v float64) string { return digits(v, 3) }, "bar": bar}).Parse(source))

// bar is an error's length, in percent, on a logarithmic scale from a hundred-thousandth to 1.
func bar(e float64) float64 { return math.Round(min(100, max(1, 100+20*math.Log10(max(e, 0))))) }

// figure is a chart or a picture, with a caption that may be empty.
type figure struct {
	Caption string
	chart   plots.Chart
	picture image.Image
	isMap   bool
}

// Alt is what stands for the figure where it cannot be seen.
func (f figure) Alt() string { return f.chart.Title + f.Caption }

// Class is its kind, for the style sheet. Four maps fit in a row.
func (f figure) Class() string {
	switch {
	case f.picture == nil:
		return "chart"
	case f.isMap:
		return "picture map"
	}
	return "picture"
}

// Source is the figure as a data URL. As an image, even an SVG can run nothing and fetch nothing.
func (f figure) Source() (template.URL, error) {
	var data bytes.Buffer
	kind, write := "svg+xml", f.chart.WriteSVG
	if f.picture != nil {
		kind, write = "png", func(w io.Writer) error { return png.Encode(w, f.picture) }
	}
	err := write(&data)
	return template.URL("data:image/" + kind + ";base64," + base64.StdEncoding.EncodeToString(data.Bytes())), err
}

// WriteHTML writes one page that needs no other file.
func (p Page) WriteHTML(w io.Writer) error {
	with := func(s section, figures []figure) section {
		s.Figures = figures
		return s
	}
	cautions := p.cautions()
	cautions.Sentences = slices.Concat(p.Warnings, cautions.Sentences)
	sections := slices.DeleteFunc([]section{
		p.equations(), with(p.equilibria(), p.atRest()), p.portraits(), with(p.modes(), p.poles()), p.shapes(), with(p.amplitudes(), p.backbones()),
		p.gains(), p.stepResponses(), p.frequencyResponses(), p.linear(), with(p.residuals(), p.correlations()),
	}, section.empty)
	for _, s := range sections {
		for i := range s.Figures {
			// XML cannot hold a control character, even escaped.
			c := &s.Figures[i].chart
			c.Title, c.XLabel, c.YLabel = p.Printable(c.Title), p.Printable(c.XLabel), p.Printable(c.YLabel)
			for k := range c.Series {
				c.Series[k].Name = p.Printable(c.Series[k].Name)
			}
		}
	}
	return layout.Execute(w, struct {
		Page
		Summary, Cautions section
		Sections          []section
	}{p, p.summary(), cautions, sections})
}
