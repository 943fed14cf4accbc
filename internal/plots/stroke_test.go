package plots

import (
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestOnlyATangledCurveIsStrokedInStretchesAndTheyOverlap(t *testing.T) {
	for _, swing := range []vg.Length{0, chartHeight} {
		var path vg.Path
		path.Move(vg.Point{})
		for i := range 400 {
			path.Line(vg.Point{X: vg.Length(i + 1), Y: swing * vg.Length(i%2)})
		}
		all := stretches(path)
		if len(all) > 1 != (swing > 0) {
			t.Errorf("a swing of %v gives %d stretches", swing, len(all))
		}
		at := 0
		for _, stretch := range all {
			for i, corner := range stretch {
				if corner.Pos != path[at+i].Pos {
					t.Fatalf("corner %d has moved", at+i)
				}
			}
			at += len(stretch) - 2
		}
		if at != len(path)-2 {
			t.Errorf("the stretches end at corner %d of %d", at+2, len(path))
		}
	}
}
