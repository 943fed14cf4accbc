package pca

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

const (
	// The modes come from up to sampledRows rows, each sketched by sketchWidth numbers.
	sampledRows, sketchWidth = 2000, 640
	// A field has up to mostModes modes, and all of them together up to mostModeValues numbers.
	mostModes, mostModeValues = 128, 128 << 20
)

// Bases finds the principal components of each of a set's fields, which need not fit in memory. It is a
// randomised SVD (Halko, Martinsson and Tropp, arXiv:0909.4061) that reads the rows X three times:
//
//  1. for the mean, the scale and the mask;
//  2. for a sketch X·Ω, in which each cell is added to one of a few hundred sums with a random sign. Its
//     leading left singular vectors U are close to those of X;
//  3. for Xᵀ·U, whose columns are made orthogonal to be the modes.
//
// A gap is at first taken for its cell's mean, which bends the modes. So where there are gaps it is all done again
// with them filled from the latest modes, while that helps: the gappy POD of Everson and Sirovich.
//
// Time grows as rows × cells, and memory as modes × cells.
func Bases(j *recipe.Job, set dataset.Set) (field.Bases, error) {
	const mostRefills, helps = 5, 0.7
	j.Announce("finding the principal components")
	j.Expect(3)
	s := survey{job: j, set: set}
	if err := s.findBases(); err != nil {
		return nil, err
	}
	for refills, again := 0, s.gappy; again && refills < mostRefills; refills++ {
		s.earlier, s.bases, again = s.bases, nil, false
		if err := s.findBases(); err != nil {
			return nil, err
		}
		for f, b := range s.bases {
			again = again || b.Rest < helps*s.earlier[f].Rest && b.Rest > negligible*b.Scale
		}
	}
	for _, b := range s.bases {
		if masked := len(b.Mean) - b.Live; masked > 0 {
			j.Note(fmt.Sprintf("%q has no value at %s, which stay NaN", b.Name, words.Count(masked, "cell")))
		}
		j.Note(fmt.Sprintf("%q is held as %s, which leave %.2g of its spread", b.Name, words.Count(b.Rank, "principal component"), b.Rest/b.Scale))
	}
	if s.bases.Rank() == 0 {
		return nil, fmt.Errorf("the field %q never changes, so there is nothing to learn of it: choose others with --outputs", s.bases[0].Name)
	}
	return s.bases, nil
}

type survey struct {
	job   *recipe.Job
	set   dataset.Set
	bases field.Bases
	// gappy says that some row has values at only a part of a field's live cells. Any earlier bases fill the rest.
	gappy   bool
	earlier field.Bases
}

func (s *survey) findBases() error {
	if err := s.findMeans(); err != nil {
		return err
	}
	weights, err := s.sketch()
	if err != nil {
		return err
	}
	if err := s.gather(weights); err != nil {
		return err
	}
	for _, b := range s.bases {
		orthonormalise(b)
	}
	return nil
}

// refilling has visit see each row with its gaps filled from the earlier bases.
func (s *survey) refilling(visit func(i int, cells []float64) error) func(int, []float64) error {
	projector, z, filled := s.earlier.NewProjector(), make([]float64, s.earlier.Rank()), make([]float64, s.earlier.Cells())
	return func(i int, cells []float64) error {
		if err := projector.Project(z, cells); err != nil {
			return err
		}
		projector.Expand(filled, z)
		for c, v := range cells {
			if !math.IsNaN(v) {
				filled[c] = v
			}
		}
		return visit(i, filled)
	}
}

// read visits up to so many of the rows, evenly spaced and numbered from 0.
func (s *survey) read(most int, visit func(i int, cells []float64) error) error {
	if s.earlier != nil {
		visit = s.refilling(visit)
	}
	picked, before, i := numeric.Spaced(dataset.Range(0, s.set.Len()), most), 0, 0
	for _, run := range s.set.Runs {
		var rows []int
		for _, row := range picked[i:] {
			if row < before+run.Len() {
				rows = append(rows, row-before)
			}
		}
		first := i
		for cells, err := range run.Cells.Read(rows) {
			if err := errors.Join(err, s.job.Context.Err()); err != nil {
				return err
			}
			if err := visit(i, cells); err != nil {
				return fmt.Errorf("%s, row %d: %w", run.Name, run.First+rows[i-first], err)
			}
			s.job.Spend(1 / float64(len(picked)))
			i++
		}
		before += run.Len()
	}
	return nil
}

// findMeans begins each basis.
func (s *survey) findMeans() error {
	const largest = 1e100
	counts, squares := make([][]int32, len(s.set.Fields)), make([]float64, len(s.set.Fields))
	// rowsWith counts the rows in which a field has any value.
	rowsWith := make([]int, len(s.set.Fields))
	for f, described := range s.set.Fields {
		s.bases = append(s.bases, &field.Basis{Field: described, Low: math.Inf(1), High: math.Inf(-1), Mean: make([]float64, described.Len())})
		counts[f] = make([]int32, described.Len())
	}
	err := s.read(s.set.Len(), func(_ int, cells []float64) error {
		for f, b := range s.bases {
			// Welford's recurrence, since a mean can be many digits larger than the spread.
			low, high, sum, seen := b.Low, b.High, 0.0, counts[f]
			for c, v := range cells[:len(b.Mean)] {
				if !(low <= v && v <= high) {
					if math.IsNaN(v) {
						continue
					} else if math.Abs(v) > largest {
						return fmt.Errorf("the field %q is %v at %v, which is past the limit of 1e100: mark a cell that has no value with NaN", b.Name, v, b.Index(c))
					}
					low, high = min(low, v), max(high, v)
				}
				seen[c]++
				change := v - b.Mean[c]
				b.Mean[c] += change / float64(seen[c])
				sum += change * (v - b.Mean[c])
			}
			if slices.ContainsFunc(cells[:len(b.Mean)], func(v float64) bool { return !math.IsNaN(v) }) {
				rowsWith[f]++
			}
			b.Low, b.High, squares[f], cells = low, high, squares[f]+sum, cells[len(b.Mean):]
		}
		return nil
	})
	for f, b := range s.bases {
		values := 0
		for c, n := range counts[f] {
			if values += int(n); n == 0 {
				b.Mean[c] = math.NaN()
			} else {
				b.Live++
			}
		}
		s.gappy = s.gappy || values < rowsWith[f]*b.Live
		if b.Live == 0 && err == nil {
			return fmt.Errorf("the field %q has no values: leave it out with --outputs", b.Name)
		}
		if b.Scale = math.Sqrt(squares[f] / float64(values)); !(b.Scale > 1/largest) {
			b.Scale = 1
		}
	}
	return err
}

// sketch chooses each field's rank, and gives its U: a weight for each sampled row and each mode.
func (s *survey) sketch() ([]tape.Matrix, error) {
	cells, rows := s.bases.Cells(), min(s.set.Len(), sampledRows)
	// A cell's slot is that of its sum, or sketchWidth further on where it is taken away.
	slots, sketches, first := make([]uint16, cells), make([]*numeric.Table, len(s.bases)), 0
	for f, b := range s.bases {
		for c, place := range s.job.Rand.Perm(len(b.Mean)) {
			slots[first+c] = uint16(place%sketchWidth + sketchWidth*s.job.Rand.IntN(2))
		}
		sketches[f], first = &numeric.Table{Width: min(len(b.Mean), sketchWidth)}, first+len(b.Mean)
	}
	centred := make([]float32, cells)
	err := s.read(rows, func(_ int, cells []float64) error {
		_, err := s.bases.Centre(centred, cells)
		first := 0
		for f, b := range s.bases {
			var sums [2 * sketchWidth]float64
			for c, v := range centred[first:][:len(b.Mean)] {
				sums[slots[first+c]] += float64(v)
			}
			floats.Sub(sums[:sketchWidth], sums[sketchWidth:])
			sketches[f].Floats, first = append(sketches[f].Floats, numeric.Singles(sums[:sketches[f].Width])...), first+len(b.Mean)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	weights := make([]tape.Matrix, len(s.bases))
	for f, b := range s.bases {
		axes := numeric.LeadingAxes(s.job.Rand, sketches[f], min(mostModes, mostModeValues/cells))
		left := leftOver(sketches[f], axes)
		if b.Rank = signalRank(left); left[0] == 0 {
			b.Rank = 0
		}
		u := numeric.Along(sketches[f], axes[:b.Rank])
		if b.Rank == len(axes) && rows == s.set.Len() && s.set.Interval() > 0 {
			u = withoutNoise(u)
		}
		if s.earlier != nil {
			// Further modes would be those of the errors in the filling, and would give them back.
			u = u[:min(len(u), s.earlier[f].Rank)]
		}
		b.Rank = min(b.Rank, len(u))
		b.Rest, weights[f] = b.Scale*left[b.Rank], tape.NewMatrix(rows, b.Rank)
		// Any trace of a large component in a small one's weights would swamp its mode.
		for k, column := range numeric.Orthonormal(u) {
			for i, v := range column {
				weights[f].Row(i)[k] = float32(v)
			}
		}
	}
	return weights, nil
}

// withoutNoise drops the last components, given as series in time, while they are both small and white. With few
// rows or cells, noise alone spreads its variances up to 8 times their median (Gavish and Donoho, arXiv:1305.5870).
func withoutNoise(components [][]float64) [][]float64 {
	const spread, deviations = 8.2, 4
	if len(components) == 0 {
		return nil
	}
	median := components[len(components)/2]
	for len(components) > 1 {
		z := components[len(components)-1]
		n, squares := len(z), floats.Dot(z, z)
		// An oscillation that turns a quarter in each row shows only at the second lag.
		for lag := 1; lag <= min(2, n); lag++ {
			if squares > spread*floats.Dot(median, median) || math.Abs(floats.Dot(z[lag:], z[:n-lag])) > squares*min(0.5, deviations/math.Sqrt(float64(n))) {
				return components
			}
		}
		components = components[:len(components)-1]
	}
	return components
}

// gather makes each field's modes Xᵀ·U.
func (s *survey) gather(weights []tape.Matrix) error {
	for _, b := range s.bases {
		b.Modes = field.NewModes(len(b.Mean), b.Rank)
	}
	rows := weights[0].Rows
	block := field.NewBlock(rows, s.bases.Cells())
	return s.read(rows, func(i int, cells []float64) error {
		filled := i%block.Rows + 1
		if _, err := s.bases.Centre(block.Row(filled-1), cells); err != nil || filled < block.Rows && i+1 < rows {
			return err
		}
		first := 0
		for f, b := range s.bases {
			eachStrip(len(b.Mean), func(m *tape.Multiplier, from, to int) {
				m.Add(modesOf(b).Slice(from, to), block.Slice(0, filled).T().Slice(first+from, first+to), weights[f].Slice(i+1-filled, i+1))
			})
			first += len(b.Mean)
		}
		return nil
	})
}

// eachStrip calls job with each strip of some cells, on all cores.
func eachStrip(cells int, job func(m *tape.Multiplier, from, to int)) {
	parallel.Spans(cells, field.Strip, func(from, to int) { job(tape.NewMultiplier(), from, to) })
}

func modesOf(b *field.Basis) tape.Matrix { return tape.MatrixOf(b.Modes, len(b.Mean), b.Rank) }

// gramOf is MᵀM over a count, row by row. The products of a few strips are taken side by side, and then added in order.
func gramOf(modes tape.Matrix, count float64) []float64 {
	const together = 32 * field.Strip
	n := modes.Columns
	sums, parts := make([]float64, n*n), make([]tape.Matrix, together/field.Strip)
	for first := 0; first < modes.Rows; first += together {
		rows := modes.Slice(first, min(first+together, modes.Rows))
		eachStrip(rows.Rows, func(m *tape.Multiplier, from, to int) {
			part := &parts[from/field.Strip]
			if clear(part.Values); first == 0 {
				*part = tape.NewMatrix(n, n)
			}
			m.Add(*part, rows.Slice(from, to).T(), rows.Slice(from, to))
		})
		for _, part := range parts[:(rows.Rows+field.Strip-1)/field.Strip] {
			for k, v := range part.Values {
				sums[k] += float64(v) / count
			}
		}
	}
	return sums
}

// orthonormalise multiplies the modes by the inverse of the Cholesky factor of their Gram matrix, twice for its
// digits. It drops the modes from the first that adds nothing.
func orthonormalise(b *field.Basis) {
	const dependent = 1e-5
	for pass := 0; pass < 2 && b.Rank > 0; pass++ {
		modes, n := modesOf(b), b.Rank
		sums := gramOf(modes, float64(b.Live))
		// Gram–Schmidt on the coefficients of the modes, in the inner product of their Gram matrix.
		gram, turn := mat.NewSymDense(n, sums), []*mat.VecDense{}
		for k := range n {
			v := mat.NewVecDense(n, nil)
			v.SetVec(k, 1)
			for _, earlier := range turn {
				v.AddScaledVec(v, -floats.Dot(sums[k*n:][:n], earlier.RawVector().Data), earlier)
			}
			left := mat.Inner(v, gram, v)
			if !(left > dependent*gram.At(k, k)) {
				break
			}
			v.ScaleVec(1/math.Sqrt(left), v)
			turn = append(turn, v)
		}
		b.Rank = len(turn)
		by, m, turned := tape.NewMatrix(n, b.Rank), tape.NewMultiplier(), tape.NewMatrix(field.Strip, b.Rank)
		for k, v := range turn {
			for i := range n {
				by.Row(i)[k] = float32(v.AtVec(i))
			}
		}
		for from := 0; from < modes.Rows; from += field.Strip {
			strip := modes.Slice(from, min(from+field.Strip, modes.Rows))
			clear(turned.Values)
			m.Add(turned.Slice(0, strip.Rows), strip, by)
			copy(b.Modes[from*b.Rank:], turned.Values[:strip.Rows*b.Rank])
		}
		b.Modes = slices.Delete(b.Modes, modes.Rows*b.Rank, len(b.Modes))
	}
}
