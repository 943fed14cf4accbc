// Package algebra turns a recipe's scaled terms into equations in the recording's names and units.
package algebra

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/format"
)

// Sum is a polynomial in named factors. Its methods leave it as it is.
type Sum []product

type product struct {
	coefficient float64
	factors     []factor
}

// factor is written before those of a later place.
type factor struct {
	place int
	name  string
}

func compareFactors(a, b factor) int { return cmp.Or(a.place-b.place, cmp.Compare(a.name, b.name)) }

// Constant is the sum c·1.
func Constant(c float64) Sum { return Sum{{coefficient: c}} }

// Factor is the sum that is one named quantity.
func Factor(place int, name string) Sum { return Sum{{1, []factor{{place, name}}}} }

// divisor is the place of a factor that divides its product.
const divisor = math.MaxInt32

// Divisor is the sum that is 1 over a named quantity.
func Divisor(name string) Sum { return Factor(divisor, name) }

// Plus is s + gain·t.
func (s Sum) Plus(gain float64, t Sum) Sum { return slices.Concat(s, t.Times(Constant(gain))) }

// Times is s·t.
func (s Sum) Times(t Sum) (products Sum) {
	for _, a := range s {
		for _, b := range t {
			products = append(products, product{a.coefficient * b.coefficient, slices.Concat(a.factors, b.factors)})
		}
	}
	return products
}

// Equation collects like terms, and lists them by their degree and then their factors' places.
func (s Sum) Equation(of string) account.Equation {
	sorted := make(Sum, len(s))
	for i, p := range s {
		sorted[i] = product{p.coefficient, slices.SortedFunc(slices.Values(p.factors), compareFactors)}
	}
	slices.SortStableFunc(sorted, func(a, b product) int {
		return cmp.Or(len(a.factors)-len(b.factors), slices.CompareFunc(a.factors, b.factors, compareFactors))
	})
	e := account.Equation{Of: of}
	for i, p := range sorted {
		if i == 0 || !slices.Equal(p.factors, sorted[i-1].factors) {
			e.Terms = append(e.Terms, account.Term{Name: p.name()})
		}
		e.Terms[len(e.Terms)-1].Value += p.coefficient
	}
	return e
}

func (p product) name() string {
	if last := len(p.factors) - 1; last >= 0 && p.factors[last].place == divisor {
		return product{factors: p.factors[:last]}.name() + "/" + p.factors[last].name
	}
	var names []string
	for rest := p.factors; len(rest) > 0; {
		power := 1
		for power < len(rest) && rest[power] == rest[0] {
			power++
		}
		if names = append(names, rest[0].name); power > 1 {
			names[len(names)-1] += fmt.Sprint("^", power)
		}
		rest = rest[power:]
	}
	return cmp.Or(strings.Join(names, "*"), "1")
}

// Variable is a column that a model sees as x = (value − Offset)/Scale. Place is that of its factors.
type Variable struct {
	format.Channel
	Place int
}

// Variables gives the channels their places in turn.
func Variables(channels ...[]format.Channel) (all []Variable) {
	for place, c := range slices.Concat(channels...) {
		all = append(all, Variable{c, place})
	}
	return all
}

// rounding is the share of a number that is left when another cancels it.
const rounding = 1e-9

// Line is gain·x + shift.
func (v Variable) Line(gain, shift float64) Sum {
	line := Sum{}.Plus(gain/v.Scale, Factor(v.Place, v.Name))
	if rest := shift - gain*v.Offset/v.Scale; math.Abs(rest) > rounding*math.Abs(shift) {
		return line.Plus(rest, Constant(1))
	}
	return line
}

// Wave is sin(gain·x + shift), by the sine and the cosine of the column as an angle, whose whole
// turn gain·x must make.
func (v Variable) Wave(gain, shift float64) (wave Sum) {
	sin, cos := math.Sincos(shift - gain*v.Offset/v.Scale)
	if math.Abs(cos) > rounding {
		wave = wave.Plus(cos, Factor(v.Place, "sin("+v.Name+")"))
	}
	if math.Abs(sin) > rounding {
		wave = wave.Plus(sin, Factor(v.Place, "cos("+v.Name+")"))
	}
	return wave
}
