package plots

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// raster is a canvas that strokes a tangled curve in stretches. For each pixel of a stroke, the rasteriser searches
// all that the stroke has touched in that row, which is slow once the row is full.
type raster struct {
	*vgimg.Canvas
	dashed bool
}

func (r *raster) SetLineDash(dashes []vg.Length, offset vg.Length) {
	r.dashed = len(dashes) > 0
	r.Canvas.SetLineDash(dashes, offset)
}

func (r *raster) Stroke(path vg.Path) {
	if r.dashed {
		r.Canvas.Stroke(path)
		return
	}
	for _, stretch := range stretches(path) {
		r.Canvas.Stroke(stretch)
	}
}

// longestStretch is longer than a curve that the eye can follow, which so stays whole.
const longestStretch = 4 * chartWidth

// stretches cuts a path at its corners. Each stretch begins with the last line of the one before, so no join is lost.
func stretches(path vg.Path) (all []vg.Path) {
	var stretch vg.Path
	length := 0.0
	for i, next := range path {
		if i > 1 && next.Type == vg.LineComp && path[i-1].Type == vg.LineComp {
			if length > float64(longestStretch) {
				all, stretch, length = append(all, stretch), vg.Path{{Type: vg.MoveComp, Pos: path[i-2].Pos}, path[i-1]}, 0
			}
			line := next.Pos.Sub(path[i-1].Pos)
			length += math.Hypot(float64(line.X), float64(line.Y))
		}
		stretch = append(stretch, next)
	}
	return append(all, stretch)
}
