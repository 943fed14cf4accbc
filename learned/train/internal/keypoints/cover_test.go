package keypoints

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

// rodPainter paints a rod between its two keypoints on a speckled wall, and a haze of the given logit everywhere.
func rodPainter(haze float32) *vision.Painter {
	rng := rand.New(rand.NewPCG(1, 2))
	backdrop := vision.Backdrop{Size: image.Pt(96, 64), Colours: make([]float32, 3*96*64), Contrast: 0.05}
	for i := range backdrop.Colours {
		backdrop.Colours[i] = rng.Float32()
	}
	p := vision.NewPainter(rng, backdrop, 2)
	// The first feature is the narrow glow of that segment, and the first result the opacity.
	p.Net = nets.MLP{{Matrix: nets.Zeros(11, 4), Bias: nets.Zeros(4)}}
	p.Net[0].Matrix.Values[0], p.Net[0].Bias.Values[0] = 2, haze
	return p
}

func rodPoses(n int) *numeric.Table {
	return poses(n, func(a, b float64) []float64 {
		return []float64{math.Cos(a), math.Sin(a), math.Cos(a) + math.Cos(b), math.Sin(a) + math.Sin(b)}
	})
}

func TestACoverPaintsWhatEveryPixelWouldShow(t *testing.T) {
	p := rodPainter(-3)
	p.Cover = must(findCover(p, rodPoses(100)))
	if c := p.Cover; c.Tiles == 0 || c.Tiles > p.Tiles()/4 || !slices.Equal(c.Segments, []int{0}) {
		t.Fatalf("the cover is %+v of %d tiles, want a few round the rod alone", c, p.Tiles())
	}
	planes := func(pixels *graph.Node) *graph.Node { return graph.InsertAxes(graph.Transpose(pixels, 0, 1), 1) }
	everyPixel := must(fit.Compile(nil, fit.Unary(func(s *nets.Scope, keypoints *graph.Node) *graph.Node {
		colours, _ := p.Paint(s, keypoints, planes(p.Backdrop.Grid(s, 1)), planes(s.Const(p.Backdrop.Colours, 96*64, 3)))
		return graph.Transpose(graph.Reshape(colours, 3, -1), 0, 1)
	}), []int{1, 4}))
	covered := must(fit.Compile(nil, fit.Unary(p.Picture), []int{1, 4}))
	// Most of these were not surveyed. In the last, tiles lie in fours at the same distance.
	unseen := rodPoses(150)
	unseen.Floats = append(unseen.Floats, -0.5, 0, 0.5, 0)
	for pose := range slices.Chunk(unseen.Floats, 4) {
		want := everyPixel.Call(pose)
		if lost, rod := numeric.SquaredDistance(covered.Call(pose), want), numeric.SquaredDistance(p.Backdrop.Colours, want); !(lost < 1e-3*rod) {
			t.Fatalf("at %v the cover loses %.2g of the rod's %.2g", pose, lost, rod)
		}
	}
	recordtest.Match(t, func(g *graph.Graph, in []*graph.Node) []*graph.Node {
		return []*graph.Node{p.Picture(nets.NewScope(g, nil, nil), in[0])}
	}, []int{1, 4})
}

func TestAPainterThatTintsTheWholePictureCoversItAll(t *testing.T) {
	if c := must(findCover(rodPainter(0), rodPoses(20))); c.Tiles != 0 {
		t.Errorf("the cover is %+v, want the whole picture", c)
	}
}
