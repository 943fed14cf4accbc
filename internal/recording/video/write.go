package video

import (
	"fmt"
	"image"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// frames is a stream of pictures. Each is valid until the next.
type frames = iter.Seq2[*image.RGBA, error]

// Colour is the resolution of the colour in some frames, beside that of their brightness.
type Colour bool

// Cameras keep colour at half resolution, which is called 4:2:0.
const FullColour, HalfColour Colour = false, true

// Write saves frames, rate a second, as a .gif, an .mp4, or else a folder of numbered PNG files.
// If it fails, what was at path is still there.
func (c Colour) Write(path string, rate float64, pictures iter.Seq2[*image.RGBA, error]) error {
	pictures = ofOneSize(path, pictures)
	var write func(string, float64, frames) error
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == ".gif":
		write = writeGIF
	case ext == ".mp4":
		write = c.writeMP4
	case !isFolder(path) && (IsVideo(path) || IsImage(path) || ext == ".csv"):
		return fmt.Errorf("cannot write frames as %s: name a .gif, an .mp4 or a folder", path)
	default:
		return writeFolder(path, pictures)
	}
	if !(rate > 0) || math.IsInf(rate, 0) {
		rate = NominalRate
	}
	return write(path, rate, pictures)
}

// NominalRate is the frames a second of pictures that have no rate of their own.
const NominalRate = 30

// IsVideo reports whether a file has the extension of a common video container.
func IsVideo(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts",
		".wmv", ".flv", ".3gp", ".ogv", ".y4m", ".h264", ".264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".mxf":
		return true
	}
	return false
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// ofOneSize passes pictures on, and ends with an error if their size changes or there are none.
func ofOneSize(path string, pictures frames) frames {
	return func(yield func(*image.RGBA, error) bool) {
		var size image.Point
		for frame, err := range pictures {
			if err == nil && size == (image.Point{}) {
				size = frame.Rect.Size()
				err = checkSize(path, size)
			}
			if err == nil && frame.Rect.Size() != size {
				err = fmt.Errorf("cannot write %s: its frames are not all of one size", path)
			}
			if !yield(frame, err) || err != nil {
				return
			}
		}
		if size == (image.Point{}) {
			yield(nil, fmt.Errorf("cannot write %s: there are no frames", path))
		}
	}
}

// row is the bytes of row y of a frame, counted from its top.
func row(frame *image.RGBA, y int) []byte {
	return frame.Pix[y*frame.Stride:][:4*frame.Rect.Dx()]
}
