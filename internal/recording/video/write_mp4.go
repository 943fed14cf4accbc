package video

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/doppel/doppel/internal/atomicfile"
)

func (c Colour) writeMP4(path string, rate float64, pictures frames) error {
	return atomicfile.Replace(path, func(draft string) error {
		var (
			p      *process
			in     io.WriteCloser
			buffer *bufio.Writer
		)
		for frame, err := range pictures {
			if err != nil {
				return err
			}
			if p == nil {
				if p, err = newEncoder(path, draft, frame.Rect.Size(), rate, c); err != nil {
					return err
				}
				if in, err = p.StdinPipe(); err == nil {
					err = p.Start()
				}
				if err != nil {
					return p.failure("start", err)
				}
				defer p.stop()
				buffer = bufio.NewWriterSize(in, 1<<16)
			}
			for y := range frame.Rect.Dy() {
				if _, err := buffer.Write(row(frame, y)); err != nil {
					p.stop()
					return p.failure("write it", err)
				}
			}
		}
		if err := cmp.Or(buffer.Flush(), in.Close(), p.Wait()); err != nil {
			return p.failure("write it", err)
		}
		return nil
	})
}

// encodings are ffmpeg's options for each encoder that can keep a picture's exact size, best first.
func encodings(size image.Point, rate float64, colour Colour) [][]string {
	// Every player takes colour at half resolution, but that needs even sides and would smear
	// the few pixels that a small picture has, unless they were filmed so.
	even, small := size.X%2 == 0 && size.Y%2 == 0, min(size.X, size.Y) < 256
	quality := []string{"-pix_fmt", "yuv420p", "-crf", "8"}
	if small {
		// Tuned for the eye, the encoder would add more error to such a picture than a good forecast has.
		quality = []string{"-pix_fmt", "yuv420p", "-crf", "4", "-tune", "psnr"}
	}
	if !even || small && colour == FullColour {
		quality[1] = "yuv444p"
	}
	list := [][]string{append([]string{"-c:v", "libx264", "-preset", "veryfast"}, quality...)}
	if even {
		// These have no common measure of quality, so they get more bits than a frame can need.
		bits := fmt.Sprintf("%.0f", min(max(4*float64(size.X*size.Y)*rate, 1e6), 1e8))
		for _, name := range []string{"libopenh264", "h264_videotoolbox", "h264_mf"} {
			list = append(list, []string{"-c:v", name, "-pix_fmt", "yuv420p", "-b:v", bits, "-qmin", "8", "-qmax", "12"})
		}
	}
	// MPEG-4 Part 2 is in every build.
	return append(list, []string{"-c:v", "mpeg4", "-pix_fmt", "yuv420p", "-qmin", "1", "-q:v", "1"})
}

// newEncoder is an ffmpeg that writes draft, with the first encoder that takes a trial frame.
// That one is built in does not mean that its library or its hardware is there.
func newEncoder(path, draft string, size image.Point, rate float64, colour Colour) (*process, error) {
	input := []string{
		"-f", "rawvideo", "-pix_fmt", "rgba", "-video_size", fmt.Sprintf("%dx%d", size.X, size.Y), "-framerate", fmt.Sprintf("%.9f", rate), "-i", "pipe:0",
		"-sws_flags", "accurate_rnd+full_chroma_int+bicubic", "-colorspace", "smpte170m",
	}
	var failure error
	blank := make([]byte, 4*size.X*size.Y)
	for _, encoding := range encodings(size, rate, colour) {
		trial, err := newProcess("ffmpeg", path, slices.Concat(input, encoding, []string{"-f", "null", "-"})...)
		if err != nil {
			return nil, err
		}
		trial.Stdin = bytes.NewReader(blank)
		if err = trial.Run(); err == nil {
			return newProcess("ffmpeg", path, slices.Concat(input, encoding, []string{"-movflags", "+faststart", "-f", "mp4", "-y", fileURL(draft)})...)
		}
		failure = cmp.Or(failure, trial.failure("write it", err))
	}
	return nil, fmt.Errorf("%w: write a .gif or a folder instead", failure)
}
