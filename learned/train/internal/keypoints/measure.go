package keypoints

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// centroids measure a detector's marks again, as the centres of what moves round them. A detector
// is off by tenths of a pixel, in a way that depends on the place, and that bends a law of motion.
type centroids struct {
	marks    nets.Dense
	backdrop vision.Backdrop
	edge     float64
}

func (c *centroids) apply(s *nets.Scope, pictures, keypoints *graph.Node) *graph.Node {
	return vision.Centroids(s, c.backdrop, pictures, c.marks.Apply(s, keypoints), c.edge)
}

// edgeOf is the squared change of colour in a pixel that a typical part covers about half of.
func edgeOf(a *footage.Sample, backdrop vision.Backdrop) float64 {
	const frames, covered = 100, 0.45
	sum, squares := 1e-12, 1e-18
	for _, frame := range numeric.Spaced(dataset.Range(0, len(a.Rows)), frames) {
		for _, p := range a.PixelsOf(frame) {
			change := float64(changeOf(p, backdrop))
			sum, squares = sum+float64(p.Weight)*change, squares+float64(p.Weight)*change*change
		}
	}
	return covered * covered * squares / sum
}

// tryCentroids gives the centroids if they are clearly steadier than the marks that they start from, and
// seldom slide far from them, as they do where parts cross. Otherwise it gives nil.
func (m *Coder) tryCentroids(moving *numeric.Table) (*centroids, error) {
	const steadier, far, seldom, frames = 0.7, 0.2, 0.01, 500
	f, backdrop := m.footage, m.painter.Backdrop
	keypoints, err := f.Train.Tabulate(m.detector.Apply)
	if err != nil {
		return nil, err
	}
	c := &centroids{beside(findMarks(keypoints, moving)...), backdrop, edgeOf(f.Train, backdrop)}
	set, width := dataset.Set{}, len(c.marks.Bias.Values)
	for _, run := range f.Data.Train.Runs {
		if room := frames - set.Len(); room > 0 {
			set.Runs = append(set.Runs, run.Slice(0, min(run.Len(), room)))
		}
	}
	both, err := f.Measure(f.Train, set.Len(), func(s *nets.Scope, pictures *graph.Node) *graph.Node {
		keypoints := m.detect(s, pictures)
		return nets.Join(c.marks.Apply(s, keypoints), c.apply(s, pictures, keypoints))
	})
	if err != nil {
		return nil, err
	}
	var jitters [2]float64
	var paths [2]*numeric.Table
	for i := range paths {
		if paths[i], err = fit.Map(func(_ *nets.Scope, rows *graph.Node) *graph.Node { return nets.Columns(rows, i*width, (i+1)*width) }, both); err != nil {
			return nil, err
		}
		jitters[i] = numeric.LengthQuantile(sequence.NewPaths(set, paths[i], m.header).Differences(footage.BurstLength-1, 1), 0.5)
	}
	slips := tabulate(linearMap(paths[1], paths[0]), paths[1])
	for i, x := range paths[0].Floats {
		slips.Floats[i] -= x
	}
	if jitters[1] < steadier*jitters[0] && numeric.LengthQuantile(slips, 1-seldom) < far {
		return c, nil
	}
	return nil, nil
}

func (m *Coder) detect(s *nets.Scope, pictures *graph.Node) *graph.Node {
	return m.detector.Apply(s, vision.Pool(pictures, m.footage.Backdrop.Pooling()))
}

// measure maps pictures to rows of the points that the code is made of, followed by the glimpses.
func (m *Coder) measure(s *nets.Scope, pictures *graph.Node) *graph.Node {
	points := m.detect(s, pictures)
	if m.centroids != nil {
		points = m.centroids.apply(s, pictures, points)
	}
	return nets.Join(points, vision.Glimpses(s, m.footage.Backdrop, pictures, points))
}

// pointsWidth is how many numbers of such a row are points.
func (m *Coder) pointsWidth() int {
	if m.centroids != nil {
		return len(m.centroids.marks.Bias.Values)
	}
	return 2 * m.detector.Keypoints()
}

// points and glimpses are the two parts of such rows.
func (m *Coder) points(_ *nets.Scope, rows *graph.Node) *graph.Node {
	return nets.Columns(rows, 0, m.pointsWidth())
}

func (m *Coder) glimpses(_ *nets.Scope, rows *graph.Node) *graph.Node {
	return nets.Columns(rows, m.pointsWidth(), rows.Shape().Dim(1))
}

// learnClues chooses what the refiner sees of such rows, which is principal components. The windows of the
// glimpses overlap and their colours go together, so a third as many numbers tell as much. Those of the
// points show how far they are from any true pose, which the code leaves out.
func (m *Coder) learnClues(rows *numeric.Table) error {
	const samples, perPoint, glimpseWhitening, pointWhitening, faintest = 3000, 22, 0.4, 0.7, 1e-8
	rows = numeric.Thin(rows, samples)
	points, err := fit.Map(m.points, rows)
	if err != nil {
		return err
	}
	glimpses, err := fit.Map(m.glimpses, rows)
	if err != nil {
		return err
	}
	ofPoints := components(points, points.Width, pointWhitening, faintest)
	ofGlimpses := components(glimpses, perPoint*points.Width/2, glimpseWhitening, faintest)
	m.clues = func(s *nets.Scope, rows *graph.Node) *graph.Node {
		return nets.Join(ofPoints.Apply(s, m.points(s, rows)), ofGlimpses.Apply(s, m.glimpses(s, rows)))
	}
	return nil
}

// features maps such rows to the unrefined code, followed by the clues.
func (m *Coder) features(s *nets.Scope, rows *graph.Node) *graph.Node {
	return nets.Join(m.coordinates.project(s, m.points(s, rows)), m.clues(s, rows))
}
