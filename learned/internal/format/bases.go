package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
)

// Columns is how many of the outputs are the recordings' own. The rest are the components of the bases.
func (h *Header) Columns() int { return len(h.Outputs) - h.Bases.Rank() }

// IsReduced reports whether some outputs are components that have no bases. Any band is then the whole model's, and unused.
func (h *Header) IsReduced() bool {
	return h.Bases == nil && len(h.Outputs) > 0 && h.Outputs[len(h.Outputs)-1].ComponentOf != ""
}

// CheckBases reports the first way in which the bases do not suit the outputs and the band.
func (h *Header) CheckBases() error {
	if err := h.checkBases(); err != nil {
		return err
	}
	return h.checkBand()
}

func (h *Header) checkBases() error {
	if slices.Contains(h.Bases, nil) || h.Bases != nil && (len(h.Bases) == 0 || h.Framing != nil) {
		return errors.New("its list of fields is malformed")
	}
	for _, b := range h.Bases {
		if err := b.Check(); err != nil {
			return err
		}
	}
	offset := h.Columns()
	if offset < 0 || h.Bases.Cells() > dataset.MaxCells || !slices.EqualFunc(h.Outputs[offset:], h.Bases.Columns(), func(c Channel, want dataset.Column) bool { return c.Column == want }) {
		return errors.New("its last outputs are not the components of its fields")
	}
	for _, b := range h.Bases {
		if b.Offset != offset {
			return fmt.Errorf("the field %.40q begins at %d, and not at %d", b.Name, b.Offset, offset)
		}
		offset += b.Len()
	}
	return nil
}

func basisNames(i int) (mean, modes string) {
	return fmt.Sprintf("fields/%d/mean", i), fmt.Sprintf("fields/%d/modes", i)
}

func (c *container) putBases(bases field.Bases) {
	for i, b := range bases {
		means, modes := make([]byte, 0, 8*len(b.Mean)), make([]byte, 0, 4*len(b.Modes))
		for _, v := range b.Mean {
			means = binary.LittleEndian.AppendUint64(means, math.Float64bits(v))
		}
		for _, v := range b.Modes {
			modes = binary.LittleEndian.AppendUint32(modes, math.Float32bits(v))
		}
		meanName, modesName := basisNames(i)
		c.tensors[meanName] = tensor{safetensors.F64, []uint64{uint64(len(b.Mean))}, means}
		if b.Rank > 0 {
			c.tensors[modesName] = tensor{safetensors.F32, []uint64{uint64(len(b.Mean)), uint64(b.Rank)}, modes}
		}
	}
}

// fillBases gives each basis what the file has for it, which is still to be checked.
func (c *container) fillBases(bases field.Bases) {
	for i, b := range bases {
		if b == nil {
			continue
		}
		meanName, modesName := basisNames(i)
		means, modes := c.tensors[meanName].data, c.tensors[modesName].data
		b.Mean, b.Modes = make([]float64, len(means)/8), field.NewModes(len(modes)/4, 1)
		for k := range b.Mean {
			b.Mean[k] = math.Float64frombits(binary.LittleEndian.Uint64(means[8*k:]))
		}
		for k := range b.Modes {
			b.Modes[k] = math.Float32frombits(binary.LittleEndian.Uint32(modes[4*k:]))
		}
	}
}
