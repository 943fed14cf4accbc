package score

import (
	"image"
	"sync"
)

// meanFrame averages frames, which may be added from several goroutines.
type meanFrame struct {
	mutex sync.Mutex
	size  image.Point
	count int
	// sums has each pixel's red, green and blue, and squares the total of their squares.
	sums    []uint32
	squares []uint32
}

func newMeanFrame(size image.Point) *meanFrame {
	return &meanFrame{size: size, sums: make([]uint32, 3*size.X*size.Y), squares: make([]uint32, size.X*size.Y)}
}

// add takes up to 22,000 frames, beyond which squares could overflow.
func (m *meanFrame) add(frame *image.RGBA) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.count++
	for y := range m.size.Y {
		row := frame.Pix[y*frame.Stride:]
		for x := range m.size.X {
			pixel := y*m.size.X + x
			for c, v := range row[4*x:][:3] {
				m.sums[3*pixel+c] += uint32(v)
				m.squares[pixel] += uint32(v) * uint32(v)
			}
		}
	}
}

func (m *meanFrame) frame() *image.RGBA {
	frame := image.NewRGBA(image.Rectangle{Max: m.size})
	n := uint32(max(1, m.count))
	for pixel := range m.squares {
		for c, sum := range m.sums[3*pixel:][:3] {
			frame.Pix[4*pixel+c] = uint8((sum + n/2) / n)
		}
		frame.Pix[4*pixel+3] = 255
	}
	return frame
}

// noise is the variance of the pixels outside the part that moves, with values from 0 to 1.
// It is 0 where too few are outside to tell.
func (m *meanFrame) noise(moving image.Rectangle) float64 {
	var variance average
	n := float64(max(1, m.count))
	for pixel, squares := range m.squares {
		if image.Pt(pixel%m.size.X, pixel/m.size.X).In(moving) {
			continue
		}
		spread := float64(squares)
		for _, sum := range m.sums[3*pixel:][:3] {
			spread -= float64(sum) * float64(sum) / n
		}
		variance.add(spread / (3 * n * 255 * 255))
	}
	if variance.count <= len(m.squares)/10 {
		return 0
	}
	return max(0, variance.value())
}
