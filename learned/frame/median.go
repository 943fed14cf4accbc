package frame

import (
	"encoding/binary"
	"image"
)

// medianBudget is the bytes of frames that a median may keep.
const medianBudget = 300 << 20

// median finds the median of each value over a stream of frames. Where the frames do not all fit
// in medianBudget it is the median of the medians of groups, and where even those do not, it
// skips frames evenly.
type median struct {
	size                  image.Point
	offered, total, taken int
	groupSize, wanted     int
	group, medians        [][]uint8
	spare                 [][]uint8
}

func newMedian(size image.Point, total int) *median {
	m := &median{size: size, total: total, groupSize: 1, wanted: total}
	if room := max(6, medianBudget/(3*size.X*size.Y)); room < total {
		m.groupSize = min(9, (room/2-1)|1)
		m.wanted = m.groupSize * min(room-m.groupSize, total/m.groupSize)
	}
	return m
}

func (m *median) add(img *image.RGBA) {
	m.offered++
	if m.taken*m.total >= m.offered*m.wanted {
		return
	}
	m.taken++

	var rgb []uint8
	if n := len(m.spare); n > 0 {
		rgb, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		rgb = make([]uint8, 3*m.size.X*m.size.Y)
	}
	for y := range m.size.Y {
		dst := rgb[3*y*m.size.X:][:3*m.size.X]
		for pix := img.Pix[y*img.Stride:]; len(dst) >= 3 && len(pix) >= 4; dst, pix = dst[3:], pix[4:] {
			dst[0], dst[1], dst[2] = pix[0], pix[1], pix[2]
		}
	}
	if m.group = append(m.group, rgb); len(m.group) == m.groupSize {
		m.medians = append(m.medians, medianOf(m.group))
		m.spare = append(m.spare, m.group[1:]...)
		m.group = m.group[:0]
	}
}

// result is the median as RGB bytes. Frames of an unfinished group count as medians themselves.
func (m *median) result() []uint8 { return medianOf(append(m.medians, m.group...)) }

// medianOf overwrites the first of at most 127 frames with their median, and returns it.
//
// It finds the median bit by bit from the top, for eight values at a time: a bit is set if more
// than half the frames reach the median so far with that bit set.
func medianOf(frames [][]uint8) []uint8 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	dst := frames[0]
	if len(frames) == 1 {
		return dst
	}
	words := make([]uint64, len(frames))
	for i := 0; i < len(dst); i += 8 {
		for k, frame := range frames {
			words[k] = loadWord(frame[i:])
		}
		var found uint64
		for bit := 7; bit >= 0; bit-- {
			trial := found | ones<<bit
			// Each count starts where a majority will carry it into its top bit.
			counts := ones * uint64(127-len(frames)/2)
			for _, word := range words {
				lowBitsReach := (word | tops) - trial&^tops
				reach := word&^trial | lowBitsReach&^(word^trial)
				counts += reach >> 7 & ones
			}
			found |= (counts >> 7 & ones) << bit
		}
		var bytes [8]uint8
		binary.LittleEndian.PutUint64(bytes[:], found)
		copy(dst[i:], bytes[:])
	}
	return dst
}

// loadWord is the first eight bytes of b, or all of them followed by zeros.
func loadWord(b []uint8) uint64 {
	if len(b) < 8 {
		var padded [8]uint8
		copy(padded[:], b)
		return binary.LittleEndian.Uint64(padded[:])
	}
	return binary.LittleEndian.Uint64(b)
}
