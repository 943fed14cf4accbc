package video

import (
	"fmt"
	"slices"
)

// Check decodes the frames from from up to to, and sets Spoilt and Damage by what it finds.
func (f *File) Check(from, to int) error {
	if f.checked {
		return nil
	}
	// Frames are stored out of order, so decoding goes on a little past the last.
	const beyond = 32
	var start, end string
	if seconds, ok := f.seekTo(from); ok {
		start = fmt.Sprintf("%.6f", seconds)
	}
	if to+beyond < f.Len() {
		end = fmt.Sprintf("%.6f", float64(f.stamps[to+beyond])*f.tick)
	}
	var args []string
	if start+end != "" {
		args = []string{"-read_intervals", start + "%" + end}
	}
	decoded, err := f.decodedStamps(args...)
	if err != nil {
		return err
	}
	f.Spoilt = f.spoilt(decoded, f.groupOf(from), to)
	if start != "" && f.Spoilt == nil {
		f.Damage = "" // A seek into an open group of pictures draws complaints about the frames before it.
	}
	return nil
}

// groupOf is the last key frame that is not after frame i, or else 0.
func (f *File) groupOf(i int) int {
	after, _ := slices.BinarySearch(f.keys, f.stamps[i]+1)
	key, _ := slices.BinarySearch(f.stamps, f.keys[max(0, after-1)])
	return min(key, i)
}

// spoilt lists the frames from from up to to whose stamps are not among decoded, with those that may
// be drawn from them: the few before, and all after until the next key frame. Decoders make such
// pictures up, each version in its own way.
func (f *File) spoilt(decoded []int64, from, to int) (frames []int) {
	const before = 4
	slices.Sort(decoded)
	for i := from; i < to; i++ {
		if _, found := slices.BinarySearch(decoded, f.stamps[i]); found {
			continue
		}
		group := f.groupOf(i)
		for i = max(group, i-before); i < f.Len() && f.groupOf(i) == group; i++ {
			frames = append(frames, i)
		}
		i--
	}
	return frames
}
