package keypoints

import (
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
)

func TestAWheelsTextureMayLieOnItsHub(t *testing.T) {
	rim := &numeric.Table{Width: 2}
	for i := range 40 {
		sin, cos := math.Sincos(float64(i))
		rim.Floats = append(rim.Floats, float32(0.5+2*cos), float32(-0.3+2*sin))
	}
	m := &Coder{keypointModel: &keypointModel{painter: &vision.Painter{Anchor: nets.Zeros(2)}}}
	point := rim.Row(7)
	if !slices.ContainsFunc(m.posesOf(keypoint(0, 2), rim), func(pose nets.Dense) bool {
		return numeric.SquaredDistance(affine(pose, point), []float32{0.5, -0.3, point[0], point[1]}) < 1e-4
	}) {
		t.Error("no pose is centred on the hub and turns with the rim")
	}
}
