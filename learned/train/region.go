package train

import (
	"fmt"
	"image"
	"slices"

	"github.com/doppel/doppel/learned/frame"
)

func (m Model) checkRegion() error {
	if r := m.Region; r != nil && (len(r) != 4 || slices.Min(r) < 0 || slices.Max(r) > frame.MaxSide || m.region().Empty()) {
		return fmt.Errorf("region is %v: give X,Y,W,H, which are a box's left, top, width and height in pixels", r)
	}
	return nil
}

// region is empty if none was given.
func (m Model) region() image.Rectangle {
	if r := m.Region; r != nil {
		return image.Rect(r[0], r[1], r[0]+r[2], r[1]+r[3])
	}
	return image.Rectangle{}
}
