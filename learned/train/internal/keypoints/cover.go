package keypoints

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// survey is the results of [vision.Painter.Survey] for one pose.
type survey struct{ changes, distances2 []float32 }

// findCover finds a small cover that leaves next to nothing unpainted in any of the poses, which are rows
// of keypoints. Many segments cross empty space, so it leaves out each that the cover is no larger without.
func findCover(painter *vision.Painter, poses *numeric.Table) (vision.Cover, error) {
	// The cover may lose this share of the mean picture's squared error, and has room for poses that were not seen.
	const negligible, room = 3e-4, 1.2
	surveys, err := surveyPoses(painter, poses)
	if err != nil {
		return vision.Cover{}, err
	}
	backdrop, all := painter.Backdrop, painter.Tiles()
	allowed := float32(negligible * backdrop.Contrast * backdrop.Contrast * float64(len(backdrop.Colours)))
	coverOf := func(segments []int) vision.Cover {
		needs := make([]int, len(surveys))
		parallel.For(len(surveys), func(i int) { needs[i] = surveys[i].tilesNeeded(segments, allowed) })
		return vision.Cover{Tiles: slices.Max(needs), Segments: segments}
	}
	best := coverOf(dataset.Range(0, len(surveys[0].distances2)/all))
	for i := len(best.Segments) - 1; i >= 0 && len(best.Segments) > 1; i-- {
		if without := coverOf(slices.Delete(slices.Clone(best.Segments), i, i+1)); without.Tiles <= best.Tiles {
			best = without
		}
	}
	// Choosing the tiles costs about as much as painting a tenth of them.
	if best.Tiles = 1 + int(room*float64(best.Tiles)); best.Tiles > all*9/10 {
		return vision.Cover{}, nil
	}
	return best, nil
}

// surveyPoses takes poses that lie far apart, since the rare ones may be the widest.
func surveyPoses(painter *vision.Painter, poses *numeric.Table) ([]survey, error) {
	const candidates, count = 8000, 128
	poses = numeric.Thin(poses, candidates)
	rows := manifold.Landmarks(numeric.DoubleRows(poses), count)
	f, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		changes, distances2 := painter.Survey(s, args[0])
		return []*graph.Node{changes, distances2}
	}, []int{1, poses.Width})
	if err != nil {
		return nil, err
	}
	surveys := make([]survey, len(rows))
	f.Each(len(rows), func(own *fit.Function, i int) {
		surveys[i] = survey{slices.Clone(own.Call(poses.Row(rows[i]))), slices.Clone(own.Result(1))}
	})
	return surveys, nil
}

// tilesNeeded is how many of the tiles nearest to the segments leave no more than the allowed change to the rest.
func (v survey) tilesNeeded(segments []int, allowed float32) int {
	all := len(v.changes)
	nearest := slices.Clone(v.distances2[segments[0]*all:][:all])
	for _, segment := range segments[1:] {
		for tile, distance2 := range v.distances2[segment*all:][:all] {
			nearest[tile] = min(nearest[tile], distance2)
		}
	}
	order := dataset.Range(0, all)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(nearest[a], nearest[b]) })
	for rank, tile := range slices.Backward(order) {
		if allowed -= v.changes[tile]; !(allowed >= 0) {
			return rank + 1
		}
	}
	return 0
}
