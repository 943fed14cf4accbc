package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/doppel/doppel/learned/internal/tape"
)

// A tape is stored as signed varints, which load many times faster than JSON:
//
//	tape = list(inputs) list(outputs) count op…
//	op   = kind list(operands) list(shape) list(attributes) [constant]
//	list = count number…
//
// A kind indexes the names in the file's metadata, and a Const ends with the number of its tensor.

// tapeEncoder gathers the kinds and constants of the tapes that it encodes, each only once.
type tapeEncoder struct {
	kinds     []string
	constants []tensor
	numbers   map[string]int // of constants, by their bytes
}

func (e *tapeEncoder) encode(t *tape.Tape) []byte {
	var data []byte
	number := func(n int) { data = binary.AppendVarint(data, int64(n)) }
	list := func(numbers []int) {
		number(len(numbers))
		for _, n := range numbers {
			number(n)
		}
	}
	list(t.Inputs)
	list(t.Outputs)
	number(len(t.Ops))
	for _, op := range t.Ops {
		number(e.kind(op.Kind))
		list(op.In)
		list(op.Shape)
		list(op.Attr)
		if op.Kind == tape.Const {
			number(e.constant(op))
		}
	}
	return data
}

func (e *tapeEncoder) kind(kind tape.Kind) int {
	if !slices.Contains(e.kinds, kind.String()) {
		e.kinds = append(e.kinds, kind.String())
	}
	return slices.Index(e.kinds, kind.String())
}

func (e *tapeEncoder) constant(op tape.Op) int {
	data := make([]byte, 0, 4*len(op.Data))
	for _, v := range op.Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	if n, ok := e.numbers[string(data)]; ok {
		return n
	}
	shape := []uint64{1}
	if len(op.Shape) > 0 {
		shape = nil
		for _, d := range op.Shape {
			shape = append(shape, uint64(d))
		}
	}
	e.numbers[string(data)] = len(e.constants)
	e.constants = append(e.constants, tensor{safetensors.F32, shape, data})
	return len(e.constants) - 1
}

// tapeDecoder makes tapes that share the file's constants. It checks only what it must to build
// them, and leaves the rest to [tape.Tape.Check].
type tapeDecoder struct {
	kinds     []tape.Kind
	constants [][]float32
}

func newTapeDecoder(c *container) (*tapeDecoder, error) {
	d := &tapeDecoder{}
	for name := range strings.FieldsSeq(c.metadata[kindsKey]) {
		var kind tape.Kind
		if err := kind.UnmarshalText([]byte(name)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNewer, err)
		}
		d.kinds = append(d.kinds, kind)
	}
	for {
		name := constantName(len(d.constants))
		t, ok := c.tensors[name]
		if !ok {
			return d, nil
		}
		if t.dtype != safetensors.F32 {
			return nil, fmt.Errorf("tensor %s is %v, not F32", name, t.dtype)
		}
		values := make([]float32, len(t.data)/4)
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(t.data[4*i:]))
		}
		d.constants = append(d.constants, values)
	}
}

func (d *tapeDecoder) decode(data []byte) (*tape.Tape, error) {
	in := &varints{data: data, lists: make([]int, 0, min(len(data), 1<<16))}
	t := &tape.Tape{Inputs: in.list(), Outputs: in.list()}
	const leastOpSize = 4
	t.Ops = make([]tape.Op, in.upTo(min(tape.MaxOps, len(data)/leastOpSize)))
	for i := range t.Ops {
		op := &t.Ops[i]
		op.Kind = pick(in, d.kinds)
		op.In, op.Shape, op.Attr = in.list(), in.list(), in.list()
		if op.Kind == tape.Const {
			op.Data = pick(in, d.constants)
		}
		if in.failed {
			return nil, fmt.Errorf("op %d cannot be read", i)
		}
	}
	if in.failed || len(in.data) > 0 {
		return nil, errors.New("its length does not match its contents")
	}
	return t, nil
}

// varints reads numbers. After any that is missing or out of range, failed is set.
type varints struct {
	data   []byte
	lists  []int // backs the lists read so far
	failed bool
}

func (v *varints) between(low, high int) int {
	n, size := binary.Varint(v.data)
	if size <= 0 || n < int64(low) || n > int64(high) {
		v.data, v.failed = nil, true
		return 0
	}
	v.data = v.data[size:]
	return int(n)
}

func (v *varints) upTo(high int) int { return v.between(0, high) }

func (v *varints) list() []int {
	count := v.upTo(min(tape.MaxOps, len(v.data)))
	if count == 0 {
		return nil
	}
	for range count {
		v.lists = append(v.lists, v.between(math.MinInt32, math.MaxInt32))
	}
	return slices.Clip(v.lists[len(v.lists)-count:])
}

// pick reads an index, and returns that item.
func pick[T any](v *varints, items []T) (item T) {
	if i := v.upTo(len(items) - 1); !v.failed {
		item = items[i]
	}
	return item
}
