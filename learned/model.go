package learned

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Model is a trained model. It is immutable and safe to share between goroutines.
type Model struct {
	file format.Model

	embed, encode, decode, distance *tape.Program
	keypoints, recall               *tape.Program    // nil without those tapes
	dynamics                        *latent.Dynamics // nil without dynamics

	// These are made on first use, by NewBatch and NewTwin.
	batch     func() (*tape.Program, error)
	resampler func() *frame.Resampler
}

// Open reads a model file.
func Open(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, err
}

// Read reads a model. It checks every size and index, so the source need not be trusted.
func Read(r io.Reader) (*Model, error) {
	file, err := format.Read(r)
	if err != nil {
		return nil, err
	}
	m := &Model{
		file:      *file,
		batch:     sync.OnceValues(func() (*tape.Program, error) { return tape.CompileBatch(file.Tapes.Batch) }),
		resampler: sync.OnceValue(func() *frame.Resampler { return file.Framing.NewResampler() }),
	}
	compile := func(t *tape.Tape) (program *tape.Program) {
		if t != nil && err == nil {
			program, err = tape.Compile(t)
		}
		return program
	}
	m.recall = compile(file.Tapes.Recall)
	m.embed, m.encode, m.decode = compile(file.Tapes.Embed), compile(file.Tapes.Encode), compile(file.Tapes.Decode)
	m.distance, m.keypoints = compile(file.Tapes.Distance), compile(file.Tapes.Keypoints)
	if file.HasDynamics() && err == nil {
		m.dynamics, err = latent.Compile(file)
	}
	if err != nil {
		return nil, fmt.Errorf("the model cannot be run: %w", err)
	}
	return m, nil
}

// WriteTo writes the model as a model file. The same model always gives the same bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer
	if err := format.Write(&file, &m.file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

// Save writes the model to a file. If it fails, any file that was there is left as it was.
func (m *Model) Save(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return format.Write(w, &m.file) })
}

// Note is a copy of the attachment of that name, such as "scenario", or nil if there is none.
func (m *Model) Note(name string) []byte { return bytes.Clone(m.file.Notes[name]) }

// WithNote is the same model with one more attachment, or without it if data is nil.
func (m *Model) WithNote(name string, data []byte) *Model {
	noted := *m
	noted.file.Notes = maps.Clone(m.file.Notes)
	noted.file.Notes[name] = bytes.Clone(data)
	if data == nil {
		delete(noted.file.Notes, name)
	}
	return &noted
}

// Background is a new image of the recording's scene with nothing moving in it, or nil for a
// model that is not of frames.
func (m *Model) Background() *image.RGBA {
	if m.file.Framing == nil {
		return nil
	}
	return m.file.Framing.BackgroundImage()
}
