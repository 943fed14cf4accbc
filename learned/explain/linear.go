package explain

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Linear is a model for small changes about a point, in continuous time:
//
//	x′(t) = A·x(t) + B·u(t − Delay),  y(t) = C·x(t) + D·u(t − Delay).
//
// u and y are the inputs and the quantities less their values at Point. A matrix is a list of rows.
type Linear struct {
	A [][]float64 `json:"a"`
	B [][]float64 `json:"b"`
	C [][]float64 `json:"c"`
	D [][]float64 `json:"d"`
	// Delay has the seconds for each column of B and D.
	Delay []float64 `json:"delay"`
	// States names each coordinate of x: a quantity less any feed-through, its rate (name'), or hidden1, hidden2 ….
	States []string `json:"states"`
	// Inputs names the columns. The model's inputs come first, in order. One that acts after several
	// delays has further columns after those, whose effects add.
	Inputs  []string           `json:"inputs"`
	Outputs []string           `json:"outputs"`
	Point   map[string]float64 `json:"point"`
	Validity
	// Changes has the change of the model's own state for one unit of each coordinate of x.
	Changes [][]float64 `json:"-"`

	columns []column
}

// Validity says how far a linear model stands for the model.
type Validity struct {
	// Exact says that the model is itself linear.
	Exact bool `json:"exact"`
	// Reach is the share of the data's motion, out of 1, 1/2, 1/4 …, up to which it gives the model's own step to a tenth.
	Reach float64 `json:"reach"`
	// Fitted says that it is not the slopes at the point, but the best fit to the model's motion over the data. Reach is then 0.
	Fitted bool `json:"fitted"`
}

// inUnits is a flow in the recording's units, with quantities for its states as far as they go.
func (s *system) inUnits(m sampled, f flow, columns []column, p point) *Linear {
	// Slopes of a step that are smaller than this, in spreads, are float32's rounding.
	const rounding = 5e-7
	l := &Linear{A: [][]float64{}, B: [][]float64{}, Delay: []float64{}, States: []string{}, Inputs: []string{}, Point: s.named(p), columns: columns}
	// row is scaled numbers in the units of what they give, and of what each multiplies.
	row := func(values []float64, least, gives float64, multiplies []float64) []float64 {
		values = append([]float64{}, without(values, least)...)
		floats.Scale(gives, values)
		floats.Div(values, multiplies)
		return values
	}
	inputSizes := []float64{}
	for _, c := range columns {
		l.Inputs, l.Delay = append(l.Inputs, s.inputs[c.input].Name), append(l.Delay, float64(c.lag)*s.step)
		inputSizes = append(inputSizes, s.inputs[c.input].Scale)
	}
	var b basis
	c := mat.NewDense(len(s.quantities), 1, nil)
	if f.a != nil {
		b = s.basis(f, columns)
		back := inverse(b.rows)
		if back == nil {
			return nil
		}
		a := product(b.rows, f.a, back)
		if c, l.States = product(f.c, back), b.names; !finite(a) {
			return nil
		}
		var pushes [][]float64
		for _, column := range columns {
			push := times(b.rows, column.b)
			pushes = append(pushes, without(push, max(rounding/100, 20*rounding*floats.Norm(push, math.Inf(1)))))
		}
		for i, size := range b.sizes {
			var drives []float64
			for _, push := range pushes {
				drives = append(drives, push[i])
			}
			l.A, l.B = append(l.A, row(a.RawRowView(i), rounding, size/s.step, b.sizes)), append(l.B, row(drives, 0, size/s.step, inputSizes))
			l.Changes = append(l.Changes, s.change(m, times(f.right, mat.Col(nil, i, back))))
			floats.Scale(1/size, l.Changes[i])
		}
	}
	for q, quantity := range s.quantities {
		var direct []float64
		for _, column := range columns {
			direct = append(direct, column.d[q])
		}
		seen := row(c.RawRowView(q)[:len(b.sizes)], 1e-12, quantity.Scale, b.sizes)
		if i := slices.Index(b.quantities, q); i >= 0 {
			clear(seen)
			seen[i] = 1
		}
		l.Outputs, l.C, l.D = append(l.Outputs, quantity.Name), append(l.C, seen), append(l.D, row(direct, 0, quantity.Scale, inputSizes))
	}
	return l
}

// basis is new coordinates for a flow: rows·z, each with its name and the size of its unit. The first
// are these quantities.
type basis struct {
	rows       *mat.Dense
	names      []string
	sizes      []float64
	quantities []int
}

// basis takes the quantities that are independent of each other, then their rates if those complete
// the state, and then whatever is left.
func (s *system) basis(f flow, columns []column) basis {
	n, _ := f.a.Dims()
	b := basis{rows: mat.NewDense(n, n, nil)}
	add := func(row []float64, name string, size float64) {
		b.rows.SetRow(len(b.names), row)
		b.names, b.sizes = append(b.names, name), append(b.sizes, size)
	}
	var taken span
	b.quantities = taken.extend(f.c, 0.02)
	for _, q := range b.quantities {
		add(f.c.RawRowView(q), s.quantities[q].Name, s.quantities[q].Scale)
	}
	if shown := len(b.quantities); shown < n && n <= 2*shown {
		rates := product(b.rows.Slice(0, shown, 0, n), f.a)
		for i := range shown {
			// C·A·z is a quantity's rate only if no input moves it directly.
			const slight = 0.05
			pace := floats.Norm(rates.RawRowView(i), 2)
			if slices.ContainsFunc(columns, func(c column) bool { return math.Abs(floats.Dot(b.rows.RawRowView(i), c.b)) > slight*pace }) {
				clear(rates.RawRowView(i))
			}
		}
		for _, i := range taken.extend(rates, 0.02) {
			row := rates.RawRowView(i)
			pace := floats.Norm(row, 2)
			floats.Scale(1/pace, row)
			add(row, b.names[i]+"'", b.sizes[i]*pace/s.step)
		}
	}
	known := len(taken)
	taken.extend(identity(n), 1e-9)
	for i, row := range taken[known:] {
		add(row, fmt.Sprint("hidden", i+1), 1)
	}
	return b
}

// span is an orthonormal set of rows.
type span [][]float64

// extend adds what is new in the rows of m, the most first, while that is over a share of the longest
// row. It lists the rows that it took, in order.
func (s *span) extend(m *mat.Dense, share float64) (took []int) {
	count, n := m.Dims()
	rest, sizes := mat.DenseCopyOf(m), make([]float64, count)
	for i := range sizes {
		sizes[i] = floats.Norm(m.RawRowView(i), 2)
	}
	least := share * slices.Max(sizes)
	for done := 0; len(*s) < n; {
		for i := range sizes {
			row := rest.RawRowView(i)
			for _, unit := range (*s)[done:] {
				floats.AddScaled(row, -floats.Dot(row, unit), unit)
			}
			sizes[i] = floats.Norm(row, 2)
		}
		best := floats.MaxIdx(sizes)
		if done = len(*s); !(sizes[best] > least) {
			break
		}
		*s, took = append(*s, floats.ScaleTo(make([]float64, n), 1/sizes[best], rest.RawRowView(best))), append(took, best)
	}
	slices.Sort(took)
	return took
}
