package footage

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Sample holds frames as an autoencoder needs them: a thumbnail of each for the encoder, and a
// sample of its pixels for the decoder.
type Sample struct {
	Thumbnails *numeric.Table
	Thumbnail  image.Point
	// pixels has PerFrame for each frame.
	pixels   [][]Pixel
	PerFrame int
	// Rows is the place of each frame among all the frames of its set.
	Rows []int32
	// Bursts lists the frames that begin BurstLength in a row.
	Bursts []int
	// set is what the sample was taken from. pictures, unless it is nil, has one for every frame of that.
	set      dataset.Set
	pictures *numeric.Table
}

// Pixel is one of a picture's pixels, drawn at random.
type Pixel struct {
	Index  uint32
	Colour [3]uint8
	// Weight undoes the bias of the draw: the weighted mean of a sample estimates the picture's mean.
	Weight float32
}

const (
	// BurstLength is the number of frames in a fourth difference.
	BurstLength = 5
	// pixelsPerFrame is how many pixels a full sample keeps of each frame. One with few frames keeps more.
	pixelsPerFrame = 1024
)

// readSample reads every frame of set or, if there are more than limit, evenly spaced stretches.
func (f *Set) readSample(set dataset.Set, limit int) (*Sample, error) {
	a := &Sample{Thumbnail: f.Backdrop.Thumbnail(), set: set}
	share := min(1, float64(limit)/float64(set.Len()))
	owed, before := 1.0, 0
	all, total := chunks(set, func(r int) []int {
		var chosen []int
		n := set.Runs[r].Len()
		// Short stretches show the most poses, but a video is quick to skip through only in long leaps.
		for stretch := range slices.Chunk(dataset.Range(0, n), max(BurstLength, min(n/60, limit/30))) {
			if owed += share; owed >= 1 {
				owed--
				chosen = append(chosen, stretch...)
			}
		}
		for i, index := range chosen {
			if last := i + BurstLength - 1; last < len(chosen) && chosen[last] == index+BurstLength-1 {
				a.Bursts = append(a.Bursts, len(a.Rows))
			}
			a.Rows = append(a.Rows, int32(before+index))
		}
		before += n
		return chosen
	})
	if len(a.Bursts) == 0 {
		return nil, fmt.Errorf("nearly all the clips are too short: each needs %d frames", BurstLength)
	}
	a.Thumbnails = &numeric.Table{Width: 3 * a.Thumbnail.X * a.Thumbnail.Y}
	a.Thumbnails.Bytes = make([]uint8, total*a.Thumbnails.Width)
	a.PerFrame = min(4*pixelsPerFrame, max(pixelsPerFrame, pixelsPerFrame*limit/total))
	a.pixels = slices.Collect(slices.Chunk(make([]Pixel, total*a.PerFrame), a.PerFrame))
	if width := f.Framing.PictureLen(); total == set.Len() && f.keeps() {
		a.pictures = &numeric.Table{Width: width, Floats: make([]float32, total*width)}
	}
	return a, f.scan("reading the frames", all, func(i int, picture []float32) {
		if a.pictures != nil {
			copy(a.pictures.Row(i), picture)
		}
		ShrinkToThumbnail(a.Thumbnails.Bytes[i*a.Thumbnails.Width:][:a.Thumbnails.Width], picture, f.Backdrop)
		samplePixels(a.PixelsOf(i), picture, f.Backdrop, rand.New(rand.NewPCG(uint64(i), 0)))
	})
}

// Feed is that of a number of thumbnails, to be passed through [Levels].
func (a *Sample) Feed(count int) fit.Feed {
	return fit.Feed{Shape: []int{count, a.Thumbnail.Y, a.Thumbnail.X, 3}, Table: a.Thumbnails}
}

// Levels brings bytes to the range from 0 to 1.
func Levels(bytes *graph.Node) *graph.Node { return graph.MulScalar(bytes, 1.0/255) }

// Tabulate applies f, a function of thumbnails [B, height, width, 3], to all of the sample's.
func (a *Sample) Tabulate(f nets.Mapping) (*numeric.Table, error) {
	return fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node {
		return f(s, Levels(graph.Reshape(rows, a.Feed(-1).Shape...)))
	}, a.Thumbnails)
}

// PixelsOf is the pixels that were drawn from a frame.
func (a *Sample) PixelsOf(frame int) []Pixel { return a.pixels[frame] }

// Thin is at most count of the sample's frames, evenly spaced. It has no bursts.
func (a *Sample) Thin(count int) *Sample {
	width := a.Thumbnails.Width
	thumbnails := numeric.Spaced(slices.Collect(slices.Chunk(a.Thumbnails.Bytes, width)), count)
	return &Sample{
		Thumbnails: &numeric.Table{Width: width, Bytes: slices.Concat(thumbnails...)}, Thumbnail: a.Thumbnail,
		pixels: numeric.Spaced(a.pixels, count), PerFrame: a.PerFrame, Rows: numeric.Spaced(a.Rows, count),
	}
}

// ShrinkToThumbnail is [vision.Pool] on the host, rounded to bytes.
func ShrinkToThumbnail(dst []uint8, picture []float32, backdrop vision.Backdrop) {
	side, size := backdrop.Pooling(), backdrop.Thumbnail()
	stride, last := 3*backdrop.Size.X, side-1
	for y := range size.Y {
		upper, lower := picture[y*side*stride:], picture[(y*side+last)*stride:]
		for x := range size.X {
			for c := range 3 {
				left, right := 3*x*side+c, 3*(x*side+last)+c
				dst[3*(y*size.X+x)+c] = toByte((upper[left] + upper[right] + lower[left] + lower[right]) / 4)
			}
		}
	}
}

func toByte(x float32) uint8 { return uint8(255*x + 0.5) }

// samplePixels draws pixels of a picture, most of them near whatever differs from the backdrop.
func samplePixels(dst []Pixel, picture []float32, backdrop vision.Backdrop, rng *rand.Rand) {
	const cell, anywhere = 4, 0.3
	width := backdrop.Size.X
	columns, rows := width/cell, backdrop.Size.Y/cell
	busy := make([]float32, columns*rows)
	for y := range backdrop.Size.Y {
		for column := range columns {
			at := 3 * (y*width + column*cell)
			busy[y/cell*columns+column] += numeric.SquaredDistance(picture[at:at+3*cell], backdrop.Colours[at:])
		}
	}
	// A cell is as interesting as its busiest neighbour, since an object's edge matters most.
	near, total := make([]float32, len(busy)), float32(0)
	for i := range near {
		near[i] = 1e-9
		for y := max(0, i/columns-1); y < min(rows, i/columns+2); y++ {
			for x := max(0, i%columns-1); x < min(columns, i%columns+2); x++ {
				near[i] = max(near[i], busy[y*columns+x])
			}
		}
		total += near[i]
	}
	// Systematic sampling: one pass, with each cell getting its share of the draws to within one.
	due, next := rng.Float32(), 0
	for i, interest := range near {
		chance := (1-anywhere)*interest/total + anywhere/float32(len(near))
		for due += chance * float32(len(dst)); next < len(dst) && (due >= 1 || i == len(near)-1); due-- {
			index := (i/columns*cell+rng.IntN(cell))*width + i%columns*cell + rng.IntN(cell)
			rgb := picture[3*index:]
			dst[next] = Pixel{uint32(index), [3]uint8{toByte(rgb[0]), toByte(rgb[1]), toByte(rgb[2])}, 1 / (chance * float32(len(near)))}
			next++
		}
	}
}
