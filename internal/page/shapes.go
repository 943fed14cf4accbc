package page

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/explain"
)

// numbered is a mode with the name that its table gives it.
type numbered struct {
	explain.Mode
	name string
}

// largest is the few modes with the greatest weights, in the order of their tables.
func (p Page) largest() (modes []numbered) {
	const most = 6
	all := slices.Concat(p.Modes, p.TimeConstants)
	order := dataset.Range(0, len(all))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[b].Weight, all[a].Weight) })
	for _, i := range slices.Sorted(slices.Values(order[:min(most, len(order))])) {
		m := numbered{all[i], fmt.Sprint("Mode ", i+1)}
		if m.Swings() {
			m.name += fmt.Sprintf(" (%s Hz)", number(m.Frequency))
		} else if m.TimeConstant != nil {
			m.name += fmt.Sprintf(" (%s)", seconds(math.Abs(*m.TimeConstant)))
		}
		modes = append(modes, m)
	}
	return modes
}

// grids is the first few fields. The columns of a wide table count as one.
func (p Page) grids() []dataset.Field {
	const most = 3
	if n := len(p.Info.Outputs); len(p.Info.Fields) == 0 && n > 0 && p.Quantities[0].Code {
		return []dataset.Field{{Name: fmt.Sprintf("%s … %s", p.Info.Outputs[0].Name, p.Info.Outputs[n-1].Name), Shape: []int{n}}}
	}
	return p.Info.Fields[:min(len(p.Info.Fields), most)]
}

// atRest shows the operating point of a video or a field.
func (p Page) atRest() (figures []figure) {
	row := p.Row(nil, 0)
	if len(p.Equilibria) == 0 || row == nil {
		return nil
	}
	if p.Info.HasFrames() {
		picture, every := p.exposure(row, row)
		caption := "The operating point, as the model draws it"
		for k := range p.Info.Keypoints {
			x, y := p.Equilibria[0].Point[p.Quantities[2*k].Name], p.Equilibria[0].Point[p.Quantities[2*k+1].Name]
			mark(picture, (x-float64(p.Info.Crop.Min.X))/every, (y-float64(p.Info.Crop.Min.Y))/every, fmt.Sprint(k))
		}
		if p.Info.Keypoints > 0 {
			caption += ", with the points that it follows"
		}
		return []figure{{picture: picture, Caption: caption}}
	}
	for _, field := range p.grids() {
		plane, flat := heat.NewSlice(field.Shape)
		if !flat {
			figures = append(figures, figure{chart: plots.Chart{Title: "The operating point", XLabel: "place along " + field.Name, YLabel: "value", Series: []plots.Series{profile(field.In(row))}}})
			continue
		}
		var m heat.Map
		m.Sample(field.In(row), plane, image.Pt(pictureSide, pictureSide))
		low, high := m.Range()
		caption := fmt.Sprintf("The operating point: %s, from %s (dark) to %s (light)", planeName(field, plane), digits(low, 3), digits(high, 3))
		figures = append(figures, figure{picture: painted(&m, plane, heat.Scale{Palette: heat.Sequential, Low: low, High: high}), Caption: caption})
	}
	return figures
}

func (p Page) shapes() section {
	s := section{Title: "Mode shapes", Guide: "A shape shows what moves in a mode, at the size that the mode has in the data."}
	switch grids := p.grids(); {
	case p.Info.HasFrames():
		s.Guide += " Each picture lays the two ends of that motion over each other, as the model draws them."
		for _, m := range p.largest() {
			s.Figures = append(s.Figures, p.extremes(m)...)
		}
	case len(grids) > 0:
		s.Guide += " In a map, red is above the operating point and blue is below. A swing is shown at two moments, a quarter of a period apart: " +
			"a pattern that has shifted between them is a travelling wave, and one that has faded is a standing wave."
		for _, m := range p.largest() {
			for _, field := range grids {
				s.Figures = append(s.Figures, p.pattern(m, field)...)
			}
		}
	case len(p.Quantities) > 1:
		s.Guide += " Each entry is an amplitude. For a swing it comes with the phase by which that output leads: 180° is the opposite way."
		t := table{Head: []string{""}}
		for _, m := range p.largest() {
			t.Head = append(t.Head, m.name)
		}
		for q := 0; q < len(p.Quantities) && len(t.Head) > 1; q++ {
			row := []string{p.label(p.Quantities[q].Name)}
			for _, m := range p.largest() {
				if v := m.Shape[q]; m.Swings() {
					row = append(row, fmt.Sprintf("%s at %s°", digits(cmplx.Abs(v), 3), number(math.Round(cmplx.Phase(v)*180/math.Pi))))
				} else {
					row = append(row, digits(real(v), 3))
				}
			}
			t.add(row...)
		}
		s.Tables = tables(t)
	}
	return s
}

// extremes is a double exposure of a mode's two ends.
func (p Page) extremes(m numbered) []figure {
	ahead, behind := p.Row(m.Change[0], 1), p.Row(m.Change[0], -1)
	if ahead == nil || behind == nil {
		return nil
	}
	picture, _ := p.exposure(ahead, behind)
	return []figure{{picture: picture, Caption: m.name}}
}

// pattern is a mode in one field: curves if that is a line, and otherwise heat maps on one scale.
func (p Page) pattern(m numbered, field dataset.Field) (figures []figure) {
	moments, changes := []string{"at its peak", "a quarter period before"}, m.Change[:]
	if !m.Swings() {
		moments, changes = []string{""}, changes[:1]
	}
	plane, flat := heat.NewSlice(field.Shape)
	line := plots.Chart{Title: m.name, XLabel: "place along " + field.Name, YLabel: "change"}
	maps, reach := make([]heat.Map, len(changes)), 0.0
	for i, change := range changes {
		row := p.Shape(change)
		if row == nil {
			return nil
		}
		if flat {
			maps[i].Sample(field.In(row), plane, image.Pt(pictureSide, pictureSide))
			low, high := maps[i].Range()
			reach = max(reach, -low, high)
		} else {
			line.Series = append(line.Series, profile(field.In(row)))
			line.Series[i].Name, line.Series[i].Style = moments[i], []plots.Style{plots.Solid, plots.Dashed}[i]
		}
	}
	if !flat {
		return []figure{{chart: line}}
	}
	for i := range maps {
		caption := strings.TrimSuffix(fmt.Sprintf("%s: %s, to ±%s, %s", m.name, planeName(field, plane), digits(reach, 3), moments[i]), ", ")
		scale := heat.Scale{Palette: heat.OnLight, Low: -cmp.Or(reach, 1), High: cmp.Or(reach, 1)}
		figures = append(figures, figure{picture: painted(&maps[i], plane, scale), isMap: true, Caption: caption})
	}
	return figures
}
