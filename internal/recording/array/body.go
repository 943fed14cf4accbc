package array

import (
	"bufio"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"slices"
)

// A matrix of more numbers than this is left in its file until it is asked for.
const mostLoadedAtOnce = 16

// body is where the elements of an array of numbers lie in its file.
type body struct {
	element
	// The packed bytes from start on unpack to size bytes, of which the elements begin at first.
	start, packed, size, first int64
	// inflate is nil if the bytes are stored as they are.
	inflate func(io.Reader) (io.Reader, error)
	// crc is the checksum of the unpacked bytes, if the file has one apart from them.
	crc *uint32
}

// defers reports whether an array of plain numbers is to be left in its file.
func (a Array) defers() bool { return len(a.Shape) > 1 && a.Len() > mostLoadedAtOnce }

// IsNumeric reports whether [Array.Rows] can read the array.
func (a Array) IsNumeric() bool { return a.Number != nil || a.body != nil }

// Load gives Number and Text to an array that was left in file. Any other has them already.
func (a Array) Load(file io.ReaderAt) (Array, error) {
	if a.body == nil {
		return a, nil
	}
	if a.body.size > MaxBytes {
		return a, ErrTooLarge
	}
	c, err := a.body.open(file, true)
	if err != nil {
		return a, err
	}
	data := make([]byte, a.Len()*a.body.element.size)
	if err := cmp.Or(c.read(data, 0), c.finish()); err != nil {
		return a, err
	}
	a.setNumbers(a.body.element, data, a.body.element.size)
	a.body = nil
	return a, nil
}

// blockBytes bounds the rows that are gathered in one pass, where each is scattered through the file.
const blockBytes = 128 << 20

// Rows yields the slices of a numeric array at some increasing indices along an axis, or for axis −1 the
// whole as slice 0. The last axis runs fastest in each, and each is valid until the next.
func (a Array) Rows(file io.ReaderAt, axis int, indices []int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		// In storage the array is [outer, rows, inner].
		rows, inner, shape := 1, a.Len(), a.Shape
		if axis >= 0 {
			rows, inner, shape = a.Shape[axis], a.Strides()[axis], slices.Delete(slices.Clone(shape), axis, axis+1)
		}
		row := make([]float64, count(shape))
		stored := row
		if a.ColumnMajor {
			stored = make([]float64, len(row))
		}
		emit := func() bool {
			if a.ColumnMajor {
				toRowMajor(row, stored, shape)
			}
			return yield(row, nil)
		}
		if a.body != nil {
			if err := a.body.slices(file, stored, rows, inner, indices, emit); err != nil {
				yield(nil, err)
			}
			return
		}
		for _, i := range indices {
			for k := range stored {
				stored[k] = a.Number((k/inner*rows+i)*inner + k%inner)
			}
			if !emit() {
				return
			}
		}
	}
}

// slices reads each slice [:, i, :] into dst and calls emit, until that reports false. A read of every
// slice also tests the file's checksum.
func (b *body) slices(file io.ReaderAt, dst []float64, rows, inner int, indices []int, emit func() bool) (err error) {
	outer, piece, whole := len(dst)/inner, inner*b.element.size, len(indices) == rows
	perBlock := 1
	if outer > 1 {
		perBlock = max(1, min(len(indices), blockBytes/(outer*piece)))
	}
	var c *cursor
	data, left := make([]byte, perBlock*outer*piece), len(indices)
	for block := range slices.Chunk(indices, perBlock) {
		left -= len(block)
		if c == nil || outer > 1 {
			if c, err = b.open(file, whole && (outer == 1 || left == 0)); err != nil {
				return err
			}
		}
		for o := range outer {
			for k, i := range block {
				if err := c.read(data[(k*outer+o)*piece:][:piece], int64(o*rows+i)*int64(piece)); err != nil {
					return err
				}
			}
		}
		if whole && left == 0 {
			if err := c.finish(); err != nil {
				return err
			}
		}
		for k := range block {
			if b.decode(dst, data[k*outer*piece:]); !emit() {
				return nil
			}
		}
	}
	return nil
}

// toRowMajor copies an array in which the first axis runs fastest to one in which the last does.
func toRowMajor(dst, src []float64, shape []int) {
	var fill func(dst []float64, shape []int, from, stride int)
	fill = func(dst []float64, shape []int, from, stride int) {
		if len(shape) <= 1 {
			for i := range dst {
				dst[i] = src[from+i*stride]
			}
			return
		}
		n := len(dst) / shape[0]
		for i := range shape[0] {
			fill(dst[i*n:][:n], shape[1:], from+i*stride, stride*shape[0])
		}
	}
	fill(dst, shape, 0, 1)
}

// cursor reads forwards through the unpacked bytes of a body.
type cursor struct {
	*body
	stream *bufio.Reader
	// seeker is nil where every byte must be read.
	seeker *io.SectionReader
	sum    interface{ Sum32() uint32 }
	at     int64
}

// open begins at the first byte. Only a checked cursor can finish.
func (b *body) open(file io.ReaderAt, checked bool) (*cursor, error) {
	const buffer = 1 << 16
	c, section := &cursor{body: b}, io.NewSectionReader(file, b.start, b.packed)
	stream := io.Reader(section)
	if b.inflate != nil {
		var err error
		if stream, err = b.inflate(bufio.NewReaderSize(section, buffer)); err != nil {
			return nil, Damaged(err)
		}
	}
	if checked && b.crc != nil {
		sum := crc32.NewIEEE()
		stream, c.sum = io.TeeReader(stream, sum), sum
	} else if b.inflate == nil {
		c.seeker = section
	}
	c.stream = bufio.NewReaderSize(stream, buffer)
	return c, nil
}

// read fills dst from so many bytes after the first element.
func (c *cursor) read(dst []byte, offset int64) (err error) {
	if skip := c.first + offset - c.at; c.seeker != nil && skip > int64(c.stream.Buffered()) {
		_, err = c.seeker.Seek(c.at+skip, io.SeekStart)
		c.stream.Reset(c.seeker)
	} else if skip > 0 {
		_, err = c.stream.Discard(int(skip))
	}
	if err == nil {
		_, err = io.ReadFull(c.stream, dst)
	}
	if c.at = c.first + offset + int64(len(dst)); err != nil {
		return Damaged(err)
	}
	return nil
}

// finish reads on from the last element, and so tests the checksum.
func (c *cursor) finish() error {
	if c.seeker != nil {
		return nil
	}
	if _, err := c.stream.Discard(int(c.size - c.at)); err != nil {
		return Damaged(err)
	}
	if err := checkEnd(c.stream); err != nil || c.sum == nil || c.sum.Sum32() == *c.crc {
		return err
	}
	return Damaged(errors.New("an array's checksum does not match"))
}
