package format

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"
)

const (
	// Version is the version of the format that this package writes. It reads the earlier one too.
	Version = 2
	// MaxFileSize limits the bytes of a model's tensors.
	MaxFileSize = 1 << 30

	maxIndexSize = 1 << 24
)

// The keys of a file's metadata.
const (
	formatKey   = "format"
	versionKey  = "version"
	checksumKey = "checksum"
	headerKey   = "header"
	kindsKey    = "ops"

	formatName = "doppel"
)

// The reasons for which a file is refused. Any other error from [Read] is the reader's own.
var (
	ErrForeign   = errors.New("not a doppel model")
	ErrTruncated = errors.New("the model file is truncated")
	ErrNewer     = errors.New("the model needs a newer doppel")
	ErrDamaged   = errors.New("the model file is damaged")
)

// container is the contents of a safetensors file: the length of a JSON index as 8 bytes, the
// index, and the tensors' bytes.
type container struct {
	metadata map[string]string
	tensors  map[string]tensor
	// version is that of a file that was read.
	version int
}

// tensor implements [safetensors.View].
type tensor struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (t tensor) DType() safetensors.DType { return t.dtype }
func (t tensor) Shape() []uint64          { return t.shape }
func (t tensor) Data() []byte             { return t.data }
func (t tensor) DataLen() uint64          { return uint64(len(t.data)) }

func byteTensor(data []byte) tensor { return tensor{safetensors.U8, []uint64{uint64(len(data))}, data} }

// write seals the container with its checksum and writes it.
func (c *container) write(w io.Writer) error {
	size := 0
	for _, t := range c.tensors {
		size += len(t.data)
	}
	if size > MaxFileSize {
		return fmt.Errorf("the model takes %d bytes, more than the limit of %d", size, MaxFileSize)
	}
	c.metadata[checksumKey] = c.checksum()
	return safetensors.SerializeToWriter(c.tensors, c.metadata, w)
}

// checksum is the CRC-32C of every other entry of the metadata and then of every tensor, each in
// order of name. It survives a tool that rewrites the file in another order.
func (c *container) checksum() string {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	add := func(name string, data []byte) {
		fmt.Fprintf(sum, "%s\x00%d\x00", name, len(data))
		sum.Write(data)
	}
	for _, key := range slices.Sorted(maps.Keys(c.metadata)) {
		if key != checksumKey {
			add(key, []byte(c.metadata[key]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.tensors)) {
		add(name, c.tensors[name].data)
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

// readContainer reads a container of this format, in a version that it knows, without testing its checksum.
// It reads no more of a foreign file than it needs to refuse it.
func readContainer(r io.Reader) (*container, error) {
	index, err := readIndex(r)
	if err != nil {
		return nil, err
	}
	c := &container{metadata: index.Metadata(), tensors: map[string]tensor{}}
	if err := c.checkVersion(); err != nil {
		return nil, err
	}

	var size uint64
	infos := index.Tensors()
	for _, info := range infos {
		from, to := info.DataOffsets[0], info.DataOffsets[1]
		if size += to - from; from > to || to > MaxFileSize || size > MaxFileSize {
			return nil, fmt.Errorf("%w: its tensors do not fit the limit of %d bytes", ErrDamaged, MaxFileSize)
		}
	}
	body, err := readUpTo(r, int(size)+1)
	switch {
	case err != nil:
		return nil, err
	case len(body) < int(size):
		return nil, fmt.Errorf("%w: its last %d bytes are missing", ErrTruncated, int(size)-len(body))
	case len(body) > int(size):
		return nil, fmt.Errorf("%w: it goes on past its last tensor", ErrDamaged)
	}
	for name, info := range infos {
		from, to := info.DataOffsets[0], info.DataOffsets[1]
		if _, err := safetensors.NewTensorView(info.DType, info.Shape, body[min(from, size):min(to, size)]); err != nil || to > size {
			return nil, fmt.Errorf("%w: tensor %.40q does not fit its place", ErrDamaged, name)
		}
		c.tensors[name] = tensor{info.DType, info.Shape, body[from:to:to]}
	}
	return c, nil
}

func readIndex(r io.Reader) (*safetensors.Metadata, error) {
	const lengthSize = 8
	start, err := readUpTo(r, lengthSize+1)
	switch {
	case err != nil:
		return nil, err
	case len(start) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrTruncated)
	case len(start) <= lengthSize:
		return nil, fmt.Errorf("%w: it has only %d bytes", ErrTruncated, len(start))
	}
	length := binary.LittleEndian.Uint64(start)
	if start[lengthSize] != '{' || length < 1 || length > maxIndexSize {
		return nil, ErrForeign
	}
	text, err := readUpTo(io.MultiReader(bytes.NewReader(start[lengthSize:]), r), int(length))
	if err != nil {
		return nil, err
	}
	if len(text) < int(length) {
		return nil, fmt.Errorf("%w: it ends inside its header", ErrTruncated)
	}
	var index safetensors.Metadata
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("%w: %.120s", ErrDamaged, err)
	}
	return &index, nil
}

func (c *container) checkVersion() error {
	if c.metadata[formatKey] != formatName {
		return fmt.Errorf("%w: it is another program's safetensors file", ErrForeign)
	}
	version, err := strconv.Atoi(c.metadata[versionKey])
	if err != nil || version < 1 {
		return fmt.Errorf("%w: its version is %.20q", ErrDamaged, c.metadata[versionKey])
	}
	if version > Version {
		return fmt.Errorf("%w: its format is version %d, and this program reads up to version %d", ErrNewer, version, Version)
	}
	c.version = version
	return nil
}

// readUpTo reads n bytes, or fewer if r ends first. It takes n on trust only up to a few
// megabytes, so that a short file cannot claim much memory.
func readUpTo(r io.Reader, n int) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(n, 8<<20)+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(r, int64(n)))
	return buffer.Bytes(), err
}
