package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/doppel/doppel/learned/internal/tape"
)

// The names of a file's tensors.
const (
	constantPrefix = "constants/"
	tapePrefix     = "tapes/"
	notePrefix     = "notes/"
	backgroundName = "background"
	profileName    = "band"
)

// Write checks m and writes it as a model file. The same model always gives the same bytes.
func Write(w io.Writer, m *Model) error {
	if err := m.Check(); err != nil {
		return fmt.Errorf("cannot write the model: %w", err)
	}
	header, err := json.Marshal(m.Header)
	if err != nil {
		return fmt.Errorf("cannot write the model: %w", err)
	}
	c := &container{
		metadata: map[string]string{formatKey: formatName, versionKey: strconv.Itoa(Version), headerKey: string(header)},
		tensors:  map[string]tensor{},
	}
	encoder := tapeEncoder{numbers: map[string]int{}}
	for _, s := range m.Tapes.slots() {
		if *s.tape != nil {
			c.tensors[tapePrefix+s.name] = byteTensor(encoder.encode(*s.tape))
		}
	}
	c.metadata[kindsKey] = strings.Join(encoder.kinds, " ")
	for i, constant := range encoder.constants {
		c.tensors[constantName(i)] = constant
	}
	if f := m.Framing; f != nil {
		c.tensors[backgroundName] = tensor{safetensors.U8, []uint64{uint64(f.Size.Y), uint64(f.Size.X), 3}, f.Background}
	}
	if m.Band != nil && len(m.Band.Profile) > 0 {
		c.tensors[profileName] = byteTensor(m.Band.Profile)
	}
	c.putBases(m.Bases)
	for name, note := range m.Notes {
		c.tensors[notePrefix+strings.ToValidUTF8(name, "\uFFFD")] = byteTensor(note)
	}
	return c.write(w)
}

// Read reads and checks a model file.
func Read(r io.Reader) (*Model, error) {
	c, err := readContainer(r)
	if err != nil {
		return nil, err
	}
	if c.checksum() != c.metadata[checksumKey] {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	m, err := c.model()
	if err != nil && !errors.Is(err, ErrNewer) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return m, err
}

func (c *container) model() (*Model, error) {
	m := &Model{Notes: map[string][]byte{}}
	if err := json.Unmarshal([]byte(c.metadata[headerKey]), &m.Header); err != nil {
		return nil, fmt.Errorf("the header: %.120s", err)
	}
	if m.Framing != nil {
		m.Framing.Background = c.tensors[backgroundName].data
	}
	if m.Band != nil {
		m.Band.Profile = bytes.Clone(c.tensors[profileName].data)
	}
	c.fillBases(m.Bases)
	for name, t := range c.tensors {
		if name, ok := strings.CutPrefix(name, notePrefix); ok {
			// A copy lets go of the file's bytes, which the modes of a field make many.
			m.Notes[name] = bytes.Clone(t.data)
		}
	}
	decoder, err := newTapeDecoder(c)
	if err != nil {
		return nil, err
	}
	for _, s := range m.Tapes.slots() {
		if t, ok := c.tensors[tapePrefix+s.name]; ok {
			if *s.tape, err = decoder.decode(t.data); err != nil {
				return nil, fmt.Errorf("the %s tape: %w", s.name, err)
			}
		}
	}
	if c.version == 1 {
		m.migrate()
	}
	return m, m.Check()
}

// migrate turns a model of format 1, which has yet to be checked, into one of format 2. The only
// change is that its Distance tape takes the input too, and ignores it.
func (m *Model) migrate() {
	if t := m.Tapes.Distance; t != nil && len(m.Inputs) > 0 {
		t.Inputs = append(t.Inputs, len(t.Ops))
		t.Ops = append(t.Ops, tape.Op{Kind: tape.Input, Shape: []int{1, len(m.Inputs)}})
	}
}

func constantName(i int) string { return constantPrefix + strconv.Itoa(i) }
