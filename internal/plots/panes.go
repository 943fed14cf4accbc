package plots

import (
	"image"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

const (
	paneSide    = 256 // pixels on a pane's longer side
	paneGap     = 4
	labelHeight = 18
)

// Panes sets pictures of one size side by side, each under its label.
func Panes(labels []string, pictures ...image.Image) *image.RGBA {
	size := pictures[0].Bounds().Size()
	size = size.Mul(paneSide).Div(max(size.X, size.Y))
	size = image.Pt(max(1, size.X), max(1, size.Y))
	pitch := max(size.X, paneSide*3/4) + paneGap // a tall picture's label still needs room
	sheet := image.NewRGBA(image.Rect(0, 0, paneGap+len(pictures)*pitch, labelHeight+size.Y+paneGap))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
	pen := font.Drawer{Dst: sheet, Src: image.NewUniform(Ink), Face: basicfont.Face7x13}
	var scaler draw.Scaler = draw.BiLinear
	if size.X >= pictures[0].Bounds().Dx() {
		scaler = draw.ApproxBiLinear // It differs only in shrinking, and is quicker.
	}
	for i, picture := range pictures {
		corner := image.Pt(paneGap+i*pitch, labelHeight)
		scaler.Scale(sheet, image.Rectangle{corner, corner.Add(size)}, picture, picture.Bounds(), draw.Src, nil)
		pen.Dot = fixed.P(corner.X, labelHeight-5)
		pen.DrawString(labels[i])
	}
	return sheet
}
