package convae_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// The loss is quadratic, so central differences are exact.
func TestAConvolutionsGradientsAreThoseOfItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ side, stride, height, width int }{{3, 1, 4, 6}, {4, 2, 4, 6}, {4, 2, 5, 3}, {8, 2, 4, 6}, {12, 4, 8, 4}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			conv, x := vision.NewConv(random, c.side, c.stride, 2, 3), nets.Normal(random, 1, 2, c.height, c.width, 2)
			f, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
				s = nets.NewScope(s.Graph, []*nets.Weight{conv.Filters}, args[1:])
				loss := graph.ReduceAllMean(graph.Square(conv.Apply(s, args[0])))
				return append(autodiff.Gradient(loss, args...), graph.Reshape(loss, 1))
			}, x.Shape, conv.Filters.Shape)
			if err != nil {
				t.Fatal(err)
			}
			args := [][]float32{x.Values, conv.Filters.Values}
			for a, name := range []string{"the picture", "the filters"} {
				f.Call(args...)
				for i, got := range slices.Clone(f.Result(a)) {
					loss := func(by float32) float64 {
						defer func(was float32) { args[a][i] = was }(args[a][i])
						args[a][i] += by
						f.Call(args...)
						return float64(f.Result(2)[0])
					}
					if recipetest.WantNear(t, "a derivative by "+name, float64(got), loss(0.5)-loss(-0.5), 1e-5); t.Failed() {
						return
					}
				}
			}
		})
	}
}
