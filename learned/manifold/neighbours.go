package manifold

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/doppel/doppel/learned/internal/numeric"
)

// finder answers which of a fixed set of points are nearest to another.
type finder struct{ tree *kdtree.Tree }

func newFinder(points [][]float64) finder {
	list := make(sites, len(points))
	for i, point := range points {
		list[i] = &site{point, i}
	}
	return finder{kdtree.New(list, false)}
}

// nearest is the index of the point nearest to w.
func (f finder) nearest(w []float64) int {
	found, _ := f.tree.Nearest(&site{at: w})
	if found == nil { // w is not finite.
		return 0
	}
	return found.(*site).index
}

// neighbours are the indices of the k points nearest to w, nearest first.
func (f finder) neighbours(w []float64, k int) []int {
	keeper := kdtree.NewNKeeper(k)
	f.tree.NearestSet(keeper, &site{at: w})
	indices := make([]int, len(keeper.Heap))
	for i, found := range keeper.Heap {
		indices[i] = found.Comparable.(*site).index
	}
	return indices
}

// site is a point that remembers its place in the list.
type site struct {
	at    []float64
	index int
}

func (s *site) Dims() int { return len(s.at) }

func (s *site) Compare(other kdtree.Comparable, d kdtree.Dim) float64 {
	return s.at[d] - other.(*site).at[d]
}

func (s *site) Distance(other kdtree.Comparable) float64 {
	return squaredDistance(s.at, other.(*site).at)
}

type sites []*site

func (s sites) Index(i int) kdtree.Comparable       { return s[i] }
func (s sites) Len() int                            { return len(s) }
func (s sites) Slice(from, to int) kdtree.Interface { return s[from:to] }

// Pivot sorts, where gonum's own pivots draw at random, so that ties fall the same way in every run.
func (s sites) Pivot(d kdtree.Dim) int {
	slices.SortFunc(s, func(a, b *site) int { return cmp.Compare(a.at[d], b.at[d]) })
	return len(s) / 2
}

func squaredDistance(a, b []float64) float64 {
	sum := 0.0
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}

// Landmarks picks up to count of the points, each as far as can be from those before it, so that
// they cover the points evenly however those were sampled. It never picks a point twice.
func Landmarks(points [][]float64, count int) []int {
	gaps := make([]float64, len(points))
	return numeric.Farthest(len(points), count, func(from int) []float64 {
		for i, point := range points {
			gaps[i] = squaredDistance(point, points[from])
		}
		return gaps
	})
}

// pick is the points at indices.
func pick(points [][]float64, indices []int) [][]float64 {
	picked := make([][]float64, len(indices))
	for i, index := range indices {
		picked[i] = points[index]
	}
	return picked
}
