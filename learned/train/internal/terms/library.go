package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// factor is gain·x + shift for one scaled variable x, or with wave the sine of that.
type factor struct {
	variable    int
	gain, shift float64
	wave        bool
}

// library is the terms that a sum may have. A term is a product of factors, by their indices, and the first is 1.
type library struct {
	factors []factor
	terms   [][]int
}

// mostTerms limits a library.
const mostTerms = 600

// newLibrary has the products of up to degree factors, of so many lags of the series' outputs and
// then of its inputs. It is nil if those are too many.
//
// A variable counts from the zero of its own unit, since laws are short in those terms. One that
// is always far from zero counts from its mean, or its powers would be all but the same column. An
// angle adds its sine and cosine, and is no factor itself if it wraps.
func newLibrary(series *sequence.Series, lags, degree int) *library {
	const farFromZero = 8 // spreads
	l := &library{terms: [][]int{{}}}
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
		if c.Period > 0 {
			gain, shift := 2*math.Pi*c.Scale/c.Period, 2*math.Pi*math.Remainder(c.Offset/c.Period, 1)
			l.factors = append(l.factors, factor{variable, gain, shift, true}, factor{variable, gain, shift + math.Pi/2, true})
		}
	}
	for i := 0; i < len(l.terms) && len(l.terms[i]) < degree; i++ {
		term := l.terms[i]
		for f := slices.Max(append([]int{0}, term...)); f < len(l.factors); f++ {
			l.terms = append(l.terms, append(slices.Clip(term), f))
		}
		if len(l.terms) > mostTerms {
			return nil
		}
	}
	return l
}

func variables(series *sequence.Series, lags int) []format.Channel {
	return slices.Concat(slices.Repeat(series.Outputs, lags), slices.Repeat(series.Inputs, lags))
}

// evaluate gives each term as a column, given each variable as one.
func (l *library) evaluate(variables [][]float64) [][]float64 {
	factors := make([][]float64, len(l.factors))
	for i, f := range l.factors {
		for _, x := range variables[f.variable] {
			if x = f.gain*x + f.shift; f.wave {
				x = math.Sin(x)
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
