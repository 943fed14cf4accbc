package video

import (
	"bufio"
	"cmp"
	"fmt"
	"image"
	"io"

	"github.com/doppel/doppel/internal/atomicfile"
)

func writeMP4(path string, rate float64, pictures frames) error {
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
				if p, err = newProcess("ffmpeg", path, encoderArgs(draft, frame.Rect.Size(), rate)...); err != nil {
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

func encoderArgs(draft string, size image.Point, rate float64) []string {
	// Every player takes colour at half resolution, but that needs even sides and would smear
	// the few pixels that a small picture has.
	format := "yuv420p"
	if size.X%2 == 1 || size.Y%2 == 1 || min(size.X, size.Y) < 256 {
		format = "yuv444p"
	}
	return []string{
		"-f", "rawvideo", "-pix_fmt", "rgba", "-video_size", fmt.Sprintf("%dx%d", size.X, size.Y), "-framerate", fmt.Sprintf("%.9f", rate), "-i", "pipe:0",
		"-sws_flags", "accurate_rnd+full_chroma_int+bicubic", "-pix_fmt", format, "-colorspace", "smpte170m",
		"-c:v", "libx264", "-preset", "veryfast", "-crf", "8", "-movflags", "+faststart", "-f", "mp4", "-y", fileURL(draft),
	}
}
