package video

import (
	"fmt"
	"image"
	"io"
	"iter"
	"slices"
	"strings"
)

// File is a video as [dataset.Frames]. It holds nothing open between reads.
type File struct {
	// Damage is ffprobe's first complaint about the file, which may have lost frames.
	Damage string
	// Lost counts the frames that a damaged file should have beyond those listed.
	Lost int
	// Spoilt are the frames that are known to give no picture or a wrong one. See [File.Check].
	Spoilt []int
	// Streams counts the file's video streams, of which this is the first.
	Streams int
	Timing

	path        string
	size        image.Point
	orientation orientation
	pixelFormat string
	alpha       bool

	stamps     []int64 // of each frame, in ticks
	tick       float64 // seconds
	keys       []int64 // stamps of the key frames
	seekable   bool
	seekMargin float64 // seconds
	checked    bool    // Open has decoded every frame
	byOrder    bool    // frames are picked by number, not by stamp
}

// Len is the number of frames.
func (f *File) Len() int { return len(f.stamps) }

// Size is that of a frame as a player shows it.
func (f *File) Size() image.Point { return f.size }

// Colour is the resolution at which the file keeps its colour.
func (f *File) Colour() Colour { return Colour(strings.Contains(f.pixelFormat, "420")) }

// Read yields the frames at indices, which increase. A frame is valid until the next.
func (f *File) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		if err := checkIndices(f.path, indices, f.Len()); err != nil {
			yield(nil, err)
			return
		}
		frame := image.NewRGBA(image.Rectangle{Max: f.size})
		for rest := indices; len(rest) > 0; {
			n := f.passLength(rest)
			more, err := f.pass(rest[:n], frame, yield)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
			rest = rest[n:]
		}
	}
}

const (
	// maxSpans bounds the runs of neighbouring frames in one pass, and so its command line.
	maxSpans = 500
	// startPixels is about how many pixels ffmpeg decodes in the time that it takes to start.
	startPixels = 40_000_000
)

// passLength is how many of indices one ffmpeg should read before a fresh seek is cheaper.
func (f *File) passLength(indices []int) int {
	worthSkipping := min(500, 4+startPixels/(f.size.X*f.size.Y))
	spans := 1
	for n := 1; n < len(indices); n++ {
		if indices[n] == indices[n-1]+1 {
			continue
		}
		key, _ := slices.BinarySearch(f.stamps, f.keyBefore(indices[n]))
		if spans++; spans > maxSpans || key-indices[n-1] > worthSkipping {
			return n
		}
	}
	return len(indices)
}

// keyBefore is the stamp of the key frame from which frame i is decoded, or the first frame's.
func (f *File) keyBefore(i int) int64 {
	after, _ := slices.BinarySearch(f.keys, f.stamps[i]+1)
	if after == 0 || !f.seekable {
		return f.stamps[0]
	}
	return f.keys[after-1]
}

// seekTo is the time to seek to for frame i, unless it is decoded from the start.
func (f *File) seekTo(i int) (seconds float64, ok bool) {
	start := float64(f.keyBefore(i))*f.tick - f.seekMargin
	// ffmpeg takes microseconds, and rounding down would land a whole key frame early.
	return start + 1e-6, start > float64(f.stamps[0])*f.tick
}

// planes ends a scale filter so that it takes YUV to planes of RGB, and is empty for other pixels. ffmpeg's
// short cuts, to packed RGB or with its default dither, round down by up to two levels,
// so a forecast would be that much darker than its clip.
func (f *File) planes() string {
	switch {
	case !strings.HasPrefix(f.pixelFormat, "yuv"):
		return ""
	case f.alpha:
		return ":sws_dither=none,format=gbrap"
	}
	return ":sws_dither=none,format=gbrp"
}

// pass reads some frames with one ffmpeg, and reports whether the reader wants more.
func (f *File) pass(indices []int, frame *image.RGBA, yield func(*image.RGBA, error) bool) (bool, error) {
	// The stamps stay the file's own, so select picks the same frames wherever a seek lands.
	args := []string{"-nostdin", "-copyts", "-reinit_filter", "0", "-noautorotate"}
	if start, ok := f.seekTo(indices[0]); ok {
		args = append(args, "-seek_timestamp", "1", "-noaccurate_seek", "-ss", fmt.Sprintf("%.6f", start))
	}
	// One frame a second in and out leaves ffmpeg no reason to repeat or drop any.
	stored := f.orientation.size(f.size)
	filter := fmt.Sprintf("select='%s',settb=1,setpts=N,scale=%d:%d%s,format=rgba,%ssetsar=1", f.selection(spansOf(indices)), stored.X, stored.Y, f.planes(), f.orientation.filters())
	args = append(append(args, inputArgs(f.path)...), "-map", "0:"+firstVideo, "-vf", filter, "-r", "1",
		"-frames:v", fmt.Sprint(len(indices)), "-pix_fmt", "rgba", "-f", "rawvideo", "pipe:1")
	p, err := newProcess("ffmpeg", f.path, args...)
	if err != nil {
		return false, err
	}
	out, err := p.output()
	if err != nil {
		return false, err
	}
	defer p.stop()
	for range indices {
		if _, err := io.ReadFull(out, frame.Pix); err != nil {
			p.stop()
			// A frame that is lost shows only when the last is missed.
			return false, fmt.Errorf("%w: the file is damaged, so leave that part out with --from and --to", p.failure(fmt.Sprintf("decode all of frames %d to %d", indices[0], indices[len(indices)-1]), err))
		}
		if f.alpha {
			flatten(frame.Pix)
		}
		if !yield(frame, nil) {
			return false, nil
		}
	}
	return true, nil
}

// span is a run of neighbouring frames.
type span struct{ first, last int }

func spansOf(indices []int) []span {
	var spans []span
	for k, i := range indices {
		if k == 0 || i != indices[k-1]+1 {
			spans = append(spans, span{first: i})
		}
		spans[len(spans)-1].last = i
	}
	return spans
}

// selection is an ffmpeg expression that is true within spans. It is a binary search, because
// ffmpeg limits how deep an expression may be.
func (f *File) selection(spans []span) string {
	variable, value := "pts", func(i int) int64 { return f.stamps[i] }
	if f.byOrder {
		variable, value = "n", func(i int) int64 { return int64(i) }
	}
	if len(spans) == 1 {
		return fmt.Sprintf("between(%s,%d,%d)", variable, value(spans[0].first), value(spans[0].last))
	}
	half := len(spans) / 2
	return fmt.Sprintf("if(lt(%s,%d),%s,%s)", variable, value(spans[half].first), f.selection(spans[:half]), f.selection(spans[half:]))
}
