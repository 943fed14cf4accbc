package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// shape is what a factor makes of its line.
type shape int

const (
	plain shape = iota
	sine
	// A sign is rounded off as tanh(x/slip), since an integrator cannot follow a jump.
	sign
	// A reciprocal is of a parameter, such as a mass or a length.
	reciprocal
	shapes
)

// factor is a shape of gain·x + shift, for one scaled variable x.
type factor struct {
	variable    int
	gain, shift float64
	shape
}

// library is the terms that a sum may have. A term is a product of factors, by their indices, and the first is 1.
type library struct {
	factors []factor
	terms   [][]int
}

// usualSlip is the width of a sign in a regression, in spreads of its rate.
const usualSlip = 0.03

// mostTerms limits a library.
const mostTerms = 600

// newLibrary has the products of up to degree factors, of so many lags of the series' outputs and
// then of its inputs. It is nil if those are too many.
//
// A variable counts from the zero of its own unit, since laws are short in those terms. One that
// is always far from zero counts from its mean, or its powers would be all but the same column. An
// angle adds its sine and cosine, and is no factor itself if it wraps. A rate v that turns round adds
// dry friction and drag: sign v, v·sign v and v²·sign v. A parameter that keeps its sign may also
// divide any term that it is no factor of.
func newLibrary(series *sequence.Series, lags, degree int) *library {
	const farFromZero = 8 // spreads
	l := new(library)
	var rates []int
	for variable, c := range variables(series, lags) {
		if c.Constant {
			continue
		}
		own := factor{variable: variable, gain: 1}
		if math.Abs(c.Offset) < farFromZero*c.Scale {
			own.shift = c.Offset / c.Scale
		}
		if !c.Wraps {
			l.factors = append(l.factors, own)
		}
		if c.RateOf != "" && c.Low < 0 && c.High > 0 && !c.Wraps && lags == 1 {
			rates = append(rates, len(l.factors)-1)
		}
		if c.Period > 0 {
			gain, shift := 2*math.Pi*c.Scale/c.Period, 2*math.Pi*math.Remainder(c.Offset/c.Period, 1)
			l.factors = append(l.factors, factor{variable, gain, shift, sine}, factor{variable, gain, shift + math.Pi/2, sine})
		}
	}
	if l.terms = numeric.Products(len(l.factors), degree, mostTerms); l.terms == nil {
		return nil
	}
	for variable, c := range variables(series, 1) {
		if c.Parameter && !c.Constant && c.Low*c.High > 0 && lags == 1 {
			l.divide(factor{variable, c.Scale / c.Offset, 1, reciprocal})
		}
	}
	for _, v := range rates {
		own := l.factors[v]
		own.shape = sign
		for power := range min(3, degree) {
			l.terms = append(l.terms, append(slices.Repeat([]int{v}, power), len(l.factors)))
		}
		l.factors = append(l.factors, own)
	}
	return l
}

// divide adds the product of a reciprocal with each term that has no factor of its variable, if there is room.
func (l *library) divide(by factor) {
	var quotients [][]int
	for _, term := range l.terms {
		if !slices.ContainsFunc(term, func(f int) bool { return l.factors[f].variable == by.variable || l.factors[f].shape == reciprocal }) {
			quotients = append(quotients, append(slices.Clip(term), len(l.factors)))
		}
	}
	if len(l.terms)+len(quotients) <= mostTerms {
		l.terms, l.factors = append(l.terms, quotients...), append(l.factors, by)
	}
}

func variables(series *sequence.Series, lags int) []format.Channel {
	return slices.Concat(slices.Repeat(series.Outputs, lags), slices.Repeat(series.Inputs, lags))
}

// evaluate gives each term as a column, given each variable as one.
func (l *library) evaluate(variables [][]float64) [][]float64 {
	factors := make([][]float64, len(l.factors))
	for i, f := range l.factors {
		for _, x := range variables[f.variable] {
			switch x = f.gain*x + f.shift; f.shape {
			case sine:
				x = math.Sin(x)
			case sign:
				x = math.Tanh(x / usualSlip)
			case reciprocal:
				x = 1 / x
			}
			factors[i] = append(factors[i], x)
		}
	}
	columns := make([][]float64, len(l.terms))
	for i, term := range l.terms {
		columns[i] = slices.Repeat([]float64{1}, len(variables[0]))
		for _, f := range term {
			floats.Mul(columns[i], factors[f])
		}
	}
	return columns
}
