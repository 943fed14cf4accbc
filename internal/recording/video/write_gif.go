package video

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"

	"github.com/doppel/doppel/internal/atomicfile"
)

const (
	gifHeaderBytes = 13
	gifLoop        = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer     = "\x3b"
	// maxGIFRate is the fastest that browsers play: they take a shorter delay for a tenth of a second.
	maxGIFRate = 50
)

// writeGIF stores only what changes in each frame, with a palette fitted to that. Package gif
// wants a whole animation in memory, so each frame is encoded alone and its block spliced in.
func writeGIF(path string, rate float64, pictures frames) error {
	rate = min(rate, maxGIFRate)
	return atomicfile.Write(path, func(w io.Writer) error {
		var (
			last   []rgb
			single bytes.Buffer
			count  float64
		)
		for frame, err := range pictures {
			if err != nil {
				return err
			}
			first := last == nil
			if first {
				last = make([]rgb, frame.Rect.Dx()*frame.Rect.Dy())
			}
			// Delays are whole hundredths of a second. Rounding their sum keeps the mean rate.
			delay := math.Round(100*(count+1)/rate) - math.Round(100*count/rate)
			count++
			single.Reset()
			err = gif.EncodeAll(&single, &gif.GIF{
				Image:    []*image.Paletted{changes(last, frame, first)},
				Delay:    []int{int(min(delay, math.MaxUint16))},
				Disposal: []byte{gif.DisposalNone},
				Config:   image.Config{Width: frame.Rect.Dx(), Height: frame.Rect.Dy()},
			})
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", path, err)
			}
			header, block := single.Bytes()[:gifHeaderBytes], single.Bytes()[gifHeaderBytes:single.Len()-len(gifTrailer)]
			if first {
				block = append([]byte(string(header)+gifLoop), block...)
			}
			if _, err := w.Write(block); err != nil {
				return fmt.Errorf("cannot write %s: %w", path, err)
			}
		}
		_, err := io.WriteString(w, gifTrailer)
		return err
	})
}

// changes is the box in which frame differs from last, with unchanged pixels transparent.
// It brings last up to date.
func changes(last []rgb, frame *image.RGBA, all bool) *image.Paletted {
	width := frame.Rect.Dx()
	var (
		changed []int
		box     image.Rectangle
	)
	counts := map[rgb]int{}
	for y := range frame.Rect.Dy() {
		pix := row(frame, y)
		for x := range width {
			if c := rgb(pix[4*x:]); all || c != last[y*width+x] {
				last[y*width+x] = c
				counts[c]++
				changed = append(changed, y*width+x)
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if box.Empty() {
		box = image.Rect(0, 0, 1, 1)
	}
	colours, index := fitPalette(counts, 255)
	patch := image.NewPaletted(box, append(color.Palette{color.Transparent}, colours...))
	for _, i := range changed {
		patch.SetColorIndex(i%width, i/width, uint8(1+index[last[i]]))
	}
	return patch
}
