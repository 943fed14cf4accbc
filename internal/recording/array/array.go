// Package array reads the named arrays in NumPy, MATLAB and Parquet files. It does not know which
// of them belong together.
package array

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// MaxBytes is the most of a file that is unpacked into memory.
const MaxBytes = 4 << 30

// maxArrays is the most arrays that a file may have.
const maxArrays = 100_000

// ErrTooLarge refuses a file that is past MaxBytes.
var ErrTooLarge = fmt.Errorf("unpacks to more than the limit of %d GB: save a part of it", MaxBytes>>30)

var errTooMany = fmt.Errorf("has more than the limit of %d arrays: save only those that are needed", maxArrays)

// Array is an array of numbers or of text. Its elements are counted in the order of storage.
type Array struct {
	// Name has dots between the levels of a struct. It is empty if the file gives none.
	Name string
	// Unit is that of a duration.
	Unit string
	// Shape is the length of each axis.
	Shape []int
	// ColumnMajor says that the first axis runs fastest in storage, and not the last.
	ColumnMajor bool
	// Number gives NaN for a missing element. It is nil for text, dates and times of day.
	Number func(i int) float64
	// Text spells an element without losing a digit.
	Text func(i int) string
	// Unread says what the array is, as in "complex", if its elements cannot be given.
	Unread string

	// body is set, in place of Number and Text, for a matrix that is left in its file.
	body *body
}

// A Reader reads a file of size bytes. Its errors go on from the file's name, as in "is damaged".
type Reader func(file io.ReaderAt, size int64) ([]Array, error)

// Len is the number of elements.
func (a Array) Len() int { return count(a.Shape) }

// Strides are the distances in storage between neighbours along each axis.
func (a Array) Strides() []int {
	strides := make([]int, len(a.Shape))
	for axis := range strides {
		if strides[axis] = count(a.Shape[axis+1:]); a.ColumnMajor {
			strides[axis] = count(a.Shape[:axis])
		}
	}
	return strides
}

// maxAxes is NumPy's own limit.
const maxAxes = 64

// countless is more elements than any file holds.
const countless = 1 << 50

// count is the product of shape, or countless where that is too large or meaningless.
func count(shape []int) int {
	n := 1.0
	for _, length := range shape {
		if length < 0 || len(shape) > maxAxes {
			return countless
		}
		n = min(n*float64(length), countless)
	}
	return int(n)
}

// Spell is the shortest text that reads back as v in a float of that many bits.
func Spell(v float64, bits int) string {
	if size := math.Abs(v); size >= 1e-4 && size < 1e21 {
		return strconv.FormatFloat(v, 'f', -1, bits)
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}

// deflateRatio is the most that deflate can shrink anything.
const deflateRatio = 1032

// CheckArchive refuses the members of a zip file of size bytes, if they claim to unpack to more
// than the limit or than they can.
func CheckArchive(members []*zip.File, size int64) error {
	var total int64
	for _, member := range members {
		if total += int64(min(member.UncompressedSize64, MaxBytes+1)); total > MaxBytes {
			return ErrTooLarge
		}
	}
	if total > deflateRatio*size {
		return errCut
	}
	return nil
}

// unpack reads the size bytes that a stream of packed bytes claims to hold, and then its checksum.
func unpack(stream io.Reader, size, packed int64) ([]byte, error) {
	if size < 0 || size > deflateRatio*(packed+1) {
		return nil, errCut
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(stream, data); err != nil {
		return nil, Damaged(err)
	}
	return data, checkEnd(stream)
}

// checkEnd reads to the end of a stream, which a few bytes of padding may come before.
func checkEnd(stream io.Reader) error {
	if _, err := io.CopyN(io.Discard, stream, 64); err != io.EOF {
		return Damaged(cmp.Or(err, errors.New("an array has more bytes than it should")))
	}
	return nil
}

// peek is the first bytes of a stream, which hold the header of any plain array.
func peek(stream io.Reader) []byte {
	head, _ := io.ReadAll(io.LimitReader(stream, 1024)) // A fault is met again when the array is read.
	return head
}

var errCut = errors.New("is damaged or cut short: an array lacks some of its bytes")

// Damaged is the error of a Reader that has met cause.
func Damaged(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return errCut
	}
	return fmt.Errorf("is damaged: %.200q", cause.Error())
}

// Survive, when deferred, turns a library's panic over a damaged file into *err.
func Survive(err *error) {
	if cause := recover(); cause != nil {
		*err = Damaged(fmt.Errorf("%v", cause))
	}
}
