package video

import (
	"image"
	"io"

	"github.com/bep/imagemeta"
)

// orientation is how a stored picture is turned to be shown: x and y are swapped, and then each is reversed.
type orientation struct{ transpose, flipX, flipY bool }

// exifOrientations are the meanings of EXIF's Orientation tag.
var exifOrientations = map[uint16]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transpose: true},
	6: {transpose: true, flipX: true},
	7: {transpose: true, flipX: true, flipY: true},
	8: {transpose: true, flipY: true},
}

// exifFormats are those of package image that can hold EXIF.
var exifFormats = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP}

// exifOrientation reads an image's own orientation. As in any viewer, damaged metadata count as none.
func exifOrientation(r io.ReadSeeker, format string) (o orientation) {
	if known, ok := exifFormats[format]; ok {
		_, _ = imagemeta.Decode(imagemeta.Options{
			R: r, ImageFormat: known, Sources: imagemeta.EXIF,
			ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
			HandleTag: func(tag imagemeta.TagInfo) error {
				value, _ := tag.Value.(uint16)
				o = exifOrientations[value]
				return imagemeta.ErrStopWalking
			},
		})
	}
	return o
}

// size turns a stored size into the shown one, and back.
func (o orientation) size(size image.Point) image.Point {
	if o.transpose {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// filters are ffmpeg's for the turn, each with a comma after it.
func (o orientation) filters() (text string) {
	if o.transpose {
		text += "transpose=cclock_flip,"
	}
	if o.flipX {
		text += "hflip,"
	}
	if o.flipY {
		text += "vflip,"
	}
	return text
}

// turn draws stored, as it is shown, on shown.
func (o orientation) turn(shown, stored *image.RGBA) {
	size := shown.Rect.Size()
	for y := range size.Y {
		pixels := row(shown, y)
		for x := range size.X {
			from := image.Pt(x, y)
			if o.flipX {
				from.X = size.X - 1 - x
			}
			if o.flipY {
				from.Y = size.Y - 1 - y
			}
			from = o.size(from)
			copy(pixels[4*x:][:4], stored.Pix[stored.PixOffset(from.X, from.Y):])
		}
	}
}
