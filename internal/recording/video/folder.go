package video

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// Folder is a sequence of image files as [dataset.Frames].
type Folder struct {
	// Unreadable lists the images that are empty, cut short or no pictures, and Damage is what is wrong with the first.
	Unreadable []int
	Damage     error
	// Tilted counts the images whose EXIF orientation is overruled, since the camera did not turn.
	Tilted int
	// Bits is how many of the low bits of a 16-bit grey pixel span black to white: 12 or 16. It is 0 for other images.
	Bits int

	dir          string
	names        []string
	orientations []orientation
	size         image.Point
}

// OpenFolder checks the named images in dir. Most must be readable, and those of one size.
func OpenFolder(dir string, names []string) (*Folder, error) {
	if len(names) > MaxFrames {
		return nil, tooManyFrames(dir)
	}
	f := &Folder{dir: dir, names: names, orientations: make([]orientation, len(names))}
	var readable []int
	headers := make([]header, len(names))
	for i := range names {
		h, err := readHeader(f.path(i))
		if err == nil {
			if err := checkSize(f.path(i), h.size); err != nil {
				return nil, err
			}
			// The last is the one that a camera was stopped in.
			if h.openEnded || i == len(names)-1 {
				_, err = decodeImage(f.path(i))
			}
		}
		if err != nil {
			f.Unreadable, f.Damage = append(f.Unreadable, i), cmp.Or(f.Damage, err)
			continue
		}
		readable, headers[i], f.orientations[i] = append(readable, i), h, h.orientation
	}
	if len(readable) <= len(f.Unreadable) {
		return nil, f.Damage
	}
	first := headers[readable[0]]
	f.size = first.orientation.size(first.size)
	if first.deep {
		if err := f.findBits(readable); err != nil {
			return nil, err
		}
	}
	if err := f.steady(readable, headers); err != nil {
		return nil, err
	}
	for _, i := range readable {
		if size := f.orientations[i].size(headers[i].size); size != f.size {
			return nil, fmt.Errorf("%s is %d×%d, but %s is %d×%d: frames must be of one size", f.path(i), size.X, size.Y, names[readable[0]], f.size.X, f.size.Y)
		}
	}
	return f, nil
}

func (f *Folder) path(i int) string { return filepath.Join(f.dir, f.names[i]) }

// header is what an image file shows without being decoded.
type header struct {
	size        image.Point // as stored
	orientation orientation
	deep        bool // 16-bit grey
	openEnded   bool // it lacks the mark that ends its format
}

var endMarks = map[string]string{"png": "IEND\xae\x42\x60\x82", "jpeg": "\xff\xd9"}

func readHeader(path string) (h header, err error) {
	err = withImage(path, func(file *os.File) error {
		config, format, err := image.DecodeConfig(bufio.NewReader(file))
		if err != nil {
			return err
		}
		h.size, h.deep = image.Pt(config.Width, config.Height), config.ColorModel == color.Gray16Model
		end := make([]byte, len(endMarks[format]))
		length, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		_, err = file.ReadAt(end, length-int64(len(end)))
		h.openEnded = err != nil || !bytes.Equal(end, []byte(endMarks[format]))
		h.orientation = exifOrientation(io.NewSectionReader(file, 0, length), format)
		return nil
	})
	return h, err
}

func decodeImage(path string) (picture image.Image, err error) {
	err = withImage(path, func(file *os.File) (err error) {
		picture, _, err = image.Decode(bufio.NewReader(file))
		return err
	})
	return picture, err
}

func withImage(path string, read func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("%s cannot be read as an image: %w", path, err)
	}
	return nil
}

// findBits looks at a few frames for a camera that fills only the low 12 bits, which would leave
// 16 shades of black in the high 8.
func (f *Folder) findBits(readable []int) error {
	const samples = 8
	f.Bits = 12
	for k := 0; k < len(readable) && f.Bits == 12; k += 1 + len(readable)/samples {
		picture, err := decodeImage(f.path(readable[k]))
		if err != nil {
			return err
		}
		grey, ok := picture.(*image.Gray16)
		for i := 0; ok && i < len(grey.Pix); i += 2 {
			if grey.Pix[i] >= 1<<(12-8) {
				f.Bits = 16
			}
		}
	}
	return nil
}

// steady overrules a change of EXIF orientation that makes a frame less like the one before. A
// phone that points down changes its mind about which way is up, while its picture stays as it was.
func (f *Folder) steady(readable []int, headers []header) error {
	for k, i := range readable[1:] {
		before := readable[k]
		own, kept := headers[i].orientation, f.orientations[before]
		switch {
		case headers[i].size != headers[before].size || own == kept:
			continue
		case own == headers[before].orientation || own.size(headers[i].size) != f.size:
			f.orientations[i] = kept
		case kept.size(headers[i].size) == f.size:
			var frames [3]*image.RGBA
			for n, view := range []struct {
				int
				orientation
			}{{before, kept}, {i, kept}, {i, own}} {
				frames[n] = image.NewRGBA(image.Rectangle{Max: f.size})
				if err := f.decode(frames[n], view.int, view.orientation); err != nil {
					return err
				}
			}
			if difference(frames[0], frames[1]) < difference(frames[0], frames[2]) {
				f.orientations[i] = kept
			}
		}
		if f.orientations[i] != own {
			f.Tilted++
		}
	}
	return nil
}

// difference is the sum of squares between two frames of one size.
func difference(a, b *image.RGBA) (sum int) {
	for i := range a.Pix {
		d := int(a.Pix[i]) - int(b.Pix[i])
		sum += d * d
	}
	return sum
}

// Len is the number of frames, with the unreadable ones.
func (f *Folder) Len() int { return len(f.names) }

// Size is that of every frame, upright.
func (f *Folder) Size() image.Point { return f.size }

// Turned reports whether any frame is turned or mirrored by its EXIF orientation.
func (f *Folder) Turned() bool {
	return slices.ContainsFunc(f.orientations, func(o orientation) bool { return o != orientation{} })
}

// Read yields the frames at indices, which increase. A frame is valid until the next.
func (f *Folder) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		if err := checkIndices(f.dir, indices, f.Len()); err != nil {
			yield(nil, err)
			return
		}
		frame := image.NewRGBA(image.Rectangle{Max: f.size})
		for _, i := range indices {
			if err := f.decode(frame, i, f.orientations[i]); err != nil {
				yield(nil, err)
				return
			}
			if !yield(frame, nil) {
				return
			}
		}
	}
}

func (f *Folder) decode(frame *image.RGBA, i int, o orientation) error {
	picture, err := decodeImage(f.path(i))
	if err != nil {
		return err
	}
	if size := o.size(picture.Bounds().Size()); size != f.size {
		return fmt.Errorf("%s is %d×%d, but the other frames are %d×%d", f.path(i), size.X, size.Y, f.size.X, f.size.Y)
	}
	if grey, ok := picture.(*image.Gray16); ok && f.Bits == 12 {
		for k := 0; k < len(grey.Pix); k += 2 {
			grey.Pix[k] = byte(min(255, int(grey.Pix[k])<<4|int(grey.Pix[k+1])>>4))
		}
	}
	stored := frame
	if o != (orientation{}) {
		stored = image.NewRGBA(image.Rectangle{Max: o.size(f.size)})
		defer o.turn(frame, stored)
	}
	op := draw.Src
	if p, ok := picture.(interface{ Opaque() bool }); !ok || !p.Opaque() {
		draw.Draw(stored, stored.Rect, image.White, image.Point{}, draw.Src)
		op = draw.Over
	}
	draw.Draw(stored, stored.Rect, picture, picture.Bounds().Min, op)
	return nil
}
