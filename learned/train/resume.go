package train

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"image"
	"io/fs"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// openJournal gives the journal that the options ask for, which may be none.
func (j *training) openJournal() (*fit.Journal, error) {
	if j.options.Journal == "" && j.options.Resume {
		return nil, errors.New("cannot resume without a journal")
	} else if j.options.Journal == "" {
		return nil, nil
	}
	fingerprint, err := j.fingerprint(j.model)
	if err != nil {
		return nil, err
	}
	if j.options.Resume {
		// Only gradient descent keeps its place, so a training that stopped before any has left no file.
		if journal, err := fit.OpenJournal(j.options.Journal, fingerprint); !errors.Is(err, fs.ErrNotExist) {
			return journal, err
		}
	}
	return fit.NewJournal(j.options.Journal, fingerprint), nil
}

// openEncoderJournal gives Options.EncoderJournal, which may be none.
func (j *training) openEncoderJournal(o convae.Options) (*fit.Journal, error) {
	path := j.options.EncoderJournal
	if path == "" {
		return nil, nil
	}
	fingerprint, err := j.encoderFingerprint(o)
	if err != nil {
		return nil, err
	}
	if journal, err := fit.OpenJournal(path, fingerprint); err == nil {
		return journal, nil
	}
	// A journal that is missing, damaged or of another autoencoder only means training this one.
	return fit.NewJournal(path, fingerprint), nil
}

// encoderFingerprint leaves out the dynamics, which do not change an autoencoder.
func (j *training) encoderFingerprint(o convae.Options) (string, error) {
	return j.fingerprint(struct {
		Autoencoder convae.Options
		Region      image.Rectangle
	}{o.OfAutoencoder(), j.Region})
}

// fingerprint stands for all that decides the model: the settings, every number in the
// recordings, and the first and last runs' first frames.
func (j *training) fingerprint(settings any) (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, j.options.Seed, j.options.Effort, j.Data.Train.Outputs, j.Data.Train.Inputs)
	if err := json.NewEncoder(sum).Encode(settings); err != nil {
		return "", err
	}
	runs := slices.Concat(j.Data.Train.Runs, j.Data.Validation.Runs)
	for i, run := range runs {
		if err := hashRun(sum, run, i == 0 || i == len(runs)-1); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func hashRun(sum hash.Hash, run dataset.Run, withFrame bool) error {
	fmt.Fprintln(sum, run.Len())
	for _, values := range [][]float64{run.Times, run.Outputs.Values, run.Inputs.Values} {
		for chunk := range slices.Chunk(values, 1<<16) {
			if err := binary.Write(sum, binary.LittleEndian, chunk); err != nil {
				return err
			}
		}
	}
	if !withFrame || run.Frames == nil || run.Len() == 0 {
		return nil
	}
	for frame, err := range run.Frames.Read([]int{0}) {
		if err != nil {
			return err
		}
		sum.Write(frame.Pix)
	}
	return nil
}
