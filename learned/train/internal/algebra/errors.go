package algebra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Writer gives a law from the values of some weights, laid end to end. Which terms it lists must
// not depend on those values.
type Writer func(weights []float64) *account.Law

// Law is the law at the weights, less any terms that are 0. Unless the covariance Σ is nil, each of
// its numbers c gets the standard error √(gᵀΣg), with g = ∂c/∂weights. Σ may go on to other weights.
func (write Writer) Law(weights []*nets.Weight, covariance *mat.SymDense) *account.Law {
	// A fit through a simulation in float32 fixes no number better than this share, however clean the data.
	const nudge, singleRounding = 1e-6, 3e-6
	var values []float64
	for _, w := range weights {
		values = append(values, numeric.Doubles(w.Values)...)
	}
	law := write(values)
	if numbers := estimates(law); covariance != nil && len(numbers) > 0 {
		slopes := mat.NewDense(len(numbers), len(values), nil)
		for j, value := range values {
			step := nudge * (math.Abs(value) + nudge)
			values[j] += step
			for i, moved := range estimates(write(values)) {
				slopes.Set(i, j, (moved.Value-numbers[i].Value)/step)
			}
			values[j] = value
		}
		for i, number := range numbers {
			variance := mat.Inner(slopes.RowView(i), covariance.SliceSym(0, len(values)), slopes.RowView(i))
			if variance > 0 && variance < math.Inf(1) {
				number.Error = max(math.Sqrt(variance), singleRounding*math.Abs(number.Value))
			}
		}
	}
	for i := range law.Equations {
		law.Equations[i].Terms = slices.DeleteFunc(law.Equations[i].Terms, func(t account.Term) bool { return t.Value == 0 })
	}
	return law
}

func estimates(law *account.Law) (all []*account.Estimate) {
	for _, e := range law.Equations {
		for i := range e.Terms {
			all = append(all, &e.Terms[i].Estimate)
		}
	}
	for i := range law.Walls {
		all = append(all, &law.Walls[i].Place, &law.Walls[i].Restitution)
	}
	return all
}
