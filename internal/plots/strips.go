package plots

import (
	"image"
	"image/png"
	"io"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/doppel/doppel/internal/atomicfile"
)

// Strip is a labelled row of square pictures.
type Strip struct {
	Label    string
	Pictures []image.Image
}

// SaveStrips draws strips one under another as a PNG file, with a heading over each column.
func SaveStrips(path string, headings []string, strips ...Strip) error {
	const side, pitch = 96, 96 + paneGap
	pen := font.Drawer{Src: image.NewUniform(Ink), Face: basicfont.Face7x13}
	left := 0
	for _, strip := range strips {
		left = max(left, pen.MeasureString(strip.Label).Ceil()+3*paneGap)
	}
	sheet := image.NewRGBA(image.Rect(0, 0, left+len(headings)*pitch, labelHeight+len(strips)*pitch))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
	pen.Dst = sheet
	for i, heading := range headings {
		pen.Dot = fixed.P(left+i*pitch, labelHeight-5)
		pen.DrawString(heading)
	}
	for row, strip := range strips {
		top := labelHeight + row*pitch
		pen.Dot = fixed.P(paneGap, top+pitch/2)
		pen.DrawString(strip.Label)
		for i, picture := range strip.Pictures {
			draw.BiLinear.Scale(sheet, image.Rect(0, 0, side, side).Add(image.Pt(left+i*pitch, top)), picture, picture.Bounds(), draw.Src, nil)
		}
	}
	return atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, sheet) })
}
