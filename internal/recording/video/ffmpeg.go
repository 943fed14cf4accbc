// Package video reads and writes sequences of pictures: video files through the ffmpeg program,
// and folders of numbered images.
package video

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Limits on one recording.
const (
	MaxFrames = 5_000_000
	MaxPixels = 64_000_000
)

func checkSize(path string, size image.Point) error {
	if size.X < 1 || size.Y < 1 || size.X > MaxPixels/size.Y {
		return fmt.Errorf("%s is %d×%d pixels, and the limit is %d million", path, size.X, size.Y, MaxPixels/1_000_000)
	}
	return nil
}

func checkIndices(path string, indices []int, frames int) error {
	for k, i := range indices {
		if i < 0 || i >= frames || k > 0 && i <= indices[k-1] {
			return fmt.Errorf("%s: cannot read frame %d: indices must increase, from 0 to %d", path, i, frames-1)
		}
	}
	return nil
}

// process is ffmpeg or ffprobe at work on one file.
type process struct {
	*exec.Cmd
	program, path string
	complaints    firstBytes
}

func newProcess(program, path string, args ...string) (*process, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("%s needs the %s program, which is not on the PATH: install ffmpeg", path, program)
	}
	p := &process{Cmd: exec.Command(found, append([]string{"-v", "error"}, args...)...), program: program, path: path}
	p.Stderr = &p.complaints
	return p, nil
}

// stop ends the process if it is still running.
func (p *process) stop() {
	if p.ProcessState == nil {
		p.Process.Kill()
		p.Wait()
	}
}

var logPrefix = regexp.MustCompile(`^(\[[^\]]* @ \w+\] |file:.*: )+`)

// complaint is the first line that the process logged, if any.
func (p *process) complaint() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(p.complaints)), "\n")
	return logPrefix.ReplaceAllString(strings.TrimSpace(line), "")
}

// failure is one line with the process's complaint, or else cause.
func (p *process) failure(action string, cause error) error {
	return fmt.Errorf("%s: %s cannot %s: %s", p.path, p.program, action, cmp.Or(p.complaint(), cause.Error()))
}

// output starts the process, which the caller must stop, and gives what it writes.
func (p *process) output() (io.Reader, error) {
	out, err := p.StdoutPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return nil, p.failure("start", err)
	}
	return out, nil
}

// firstBytes keeps the start of what is written to it: a damaged video can complain without end.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 2048-len(*b))]...)
	return len(p), nil
}

// fileURL names a file so that ffmpeg cannot take it for an option or a protocol.
func fileURL(path string) string { return "file:" + filepath.Clean(path) }

// inputArgs open a file, and keep a playlist in disguise from opening anything but files.
func inputArgs(path string) []string {
	return []string{"-protocol_whitelist", "file", "-i", fileURL(path)}
}

// flatten lays a picture whose alpha is not premultiplied over white.
func flatten(pix []byte) {
	for i := 0; i < len(pix); i += 4 {
		if a := int(pix[i+3]); a != 255 {
			for c := i; c < i+3; c++ {
				pix[c] = byte((int(pix[c])*a + 255*(255-a) + 127) / 255)
			}
			pix[i+3] = 255
		}
	}
}
