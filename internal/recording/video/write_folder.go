package video

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/atomicfile"
)

func frameName(i int) string { return fmt.Sprintf("%04d.png", i) }

// writeFolder fills a hidden draft folder, and moves its frames into dir only when all are there.
func writeFolder(dir string, pictures frames) error {
	dir = filepath.Clean(dir)
	old, err := earlierFrames(dir)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if exists {
		parent = dir
	}
	draft := filepath.Join(parent, ".draft-"+rand.Text()[:10])
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return atomicfile.CannotWrite(dir, err)
	}
	defer os.RemoveAll(draft)

	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &oneBuffer{}}
	count := 0
	for frame, err := range pictures {
		if err != nil {
			return err
		}
		if err := writePNG(&encoder, filepath.Join(draft, frameName(count)), frame); err != nil {
			return atomicfile.CannotWrite(dir, err)
		}
		count++
	}
	if !exists {
		return os.Rename(draft, dir)
	}
	// The old frames go first, and from the end, so that a kill at any point leaves one unbroken series.
	for i := old - 1; i >= 0; i-- {
		if err := os.Remove(filepath.Join(dir, frameName(i))); err != nil {
			return err
		}
	}
	for i := range count {
		if err := os.Rename(filepath.Join(draft, frameName(i)), filepath.Join(dir, frameName(i))); err != nil {
			return err
		}
	}
	return nil
}

// earlierFrames counts the frames that an earlier write left in dir. Any other image that is
// named by a bare number would be overwritten or be read as one of the new frames, and is an error.
func earlierFrames(dir string) (int, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return 0, fmt.Errorf("cannot write frames to %s: it is a file, and not a .gif or an .mp4", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	numbered := map[string]bool{}
	for _, entry := range entries {
		if name := entry.Name(); IsImage(name) && stem(name) != "" && strings.Trim(stem(name), "0123456789") == "" {
			numbered[name] = true
		}
	}
	count := 0
	for ; numbered[frameName(count)]; count++ {
		delete(numbered, frameName(count))
	}
	for _, entry := range entries {
		if numbered[entry.Name()] {
			return 0, fmt.Errorf("cannot write frames to %s: it holds other numbered images, such as %s", dir, entry.Name())
		}
	}
	return count, nil
}

func writePNG(encoder *png.Encoder, path string, frame *image.RGBA) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(encoder.Encode(file, frame), file.Close())
}

// oneBuffer lets an encoder keep its compressor, which costs more to make than a small frame to write.
type oneBuffer struct{ buffer *png.EncoderBuffer }

func (p *oneBuffer) Get() *png.EncoderBuffer  { return p.buffer }
func (p *oneBuffer) Put(b *png.EncoderBuffer) { p.buffer = b }
