package array

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A MAT-file of versions 5 to 7 is a header and then tagged parts. A tag is a type and a size in
// bytes, of 32 bits each. A variable is a part of type matrix, alone or within a compressed one,
// and consists of further parts: flags, shape, name and contents.
const (
	matHeaderSize = 128
	matTagSize    = 8

	matMatrix     = 14
	matCompressed = 15
	matUTF8       = 16
)

// matElements are the types of part that hold numbers. The last two are UTF-16 and UTF-32.
var matElements = map[uint32]element{
	1: {kind: 'i', size: 1}, 2: {kind: 'u', size: 1}, 3: {kind: 'i', size: 2}, 4: {kind: 'u', size: 2},
	5: {kind: 'i', size: 4}, 6: {kind: 'u', size: 4}, 7: {kind: 'f', size: 4}, 9: {kind: 'f', size: 8},
	12: {kind: 'i', size: 8}, 13: {kind: 'u', size: 8}, 17: {kind: 'u', size: 2}, 18: {kind: 'u', size: 4},
}

// The classes of matrix. Those from double to uint64 are numeric, and may be stored in any smaller type.
const (
	matCell   = 1
	matStruct = 2
	matChar   = 4
	matSparse = 5
	matDouble = 6
	matUint64 = 15
	matOpaque = 17
)

// Limits on how deep structs and cells nest, and on the bytes in a name.
const (
	matMaxDepth = 32
	matMaxName  = 256
)

// ReadMAT reads a MAT-file of versions 5 to 7. Each field of a struct and each cell is an array
// of its own, as in "data.t" and "runs2.x", but single values in a row of them make one array.
func ReadMAT(file io.ReaderAt, size int64) ([]Array, error) {
	order, err := matByteOrder(file)
	if err != nil {
		return nil, err
	}
	m := &matFile{order: order}
	// Sizes come first, so that a file past the limit is refused before any is unpacked.
	var total int64
	deferred := map[int64]Array{}
	if err := m.eachVariable(file, size, func(stream io.Reader, b body) error {
		if a, ok := deferMatrix(peek(stream), b); ok {
			deferred[b.start] = a
		} else if total += b.size - b.first; total > MaxBytes {
			return ErrTooLarge
		}
		return nil
	}); err != nil {
		return nil, err
	}
	err = m.eachVariable(file, size, func(stream io.Reader, b body) error {
		if a, ok := deferred[b.start]; ok {
			m.arrays = append(m.arrays, a)
			return nil
		}
		data, err := unpack(stream, b.size-b.first, b.packed)
		if err != nil {
			return err
		}
		// The one variable with no name holds the private data of objects.
		if x := m.matrix(data); x.name != "" {
			m.add(x.name, x, 0)
		}
		return m.err
	})
	if err != nil {
		return nil, err
	}
	return m.arrays, nil
}

// deferMatrix describes the variable in b by its first bytes, if it is a sound one that is to be left there.
func deferMatrix(head []byte, b body) (Array, bool) {
	m := &matFile{order: b.order}
	x := m.matrix(head)
	if m.err != nil || x.name == "" || x.complex || x.class < matDouble || x.class > matUint64 || len(x.contents) < matTagSize {
		return Array{}, false
	}
	a := Array{Name: x.name, Shape: x.shape, ColumnMajor: true, body: &b}
	b.element, b.first = matElements[m.order.Uint32(x.contents)], b.first+int64(len(head)-len(x.contents)+matTagSize)
	b.order = m.order
	length := int64(m.order.Uint32(x.contents[4:]))
	return a, b.known() && a.defers() && length == int64(a.Len()*b.element.size) && b.first+length <= min(b.size, deflateRatio*b.packed)
}

func matByteOrder(file io.ReaderAt) (binary.ByteOrder, error) {
	var header [matHeaderSize]byte
	n, _ := file.ReadAt(header[:], 0)
	switch version := string(header[matHeaderSize-4:]); {
	case n >= 4 && slices.Contains(header[:4], 0):
		return nil, errors.New("is a MAT-file of version 4, which is not read: load it and save it again with save(NAME, '-v7')")
	case version == "\x00\x01IM":
		return binary.LittleEndian, nil
	case version == "\x01\x00MI":
		return binary.BigEndian, nil
	case version == "\x00\x02IM" || version == "\x02\x00MI":
		return nil, errors.New("is a MAT-file of version 7.3, which is not read: load it and save it again with save(NAME, '-v7')")
	}
	return nil, errors.New("is not a MAT-file of versions 5 to 7: save it with save(NAME, '-v7')")
}

// matFile collects a file's arrays. After the first fault, which it keeps, its parts are empty.
type matFile struct {
	order  binary.ByteOrder
	arrays []Array
	err    error
}

// eachVariable visits the contents of each variable, which are the bytes of b from its first on.
func (m *matFile) eachVariable(file io.ReaderAt, end int64, visit func(stream io.Reader, b body) error) error {
	tag := func(stream io.Reader) (kind uint32, size int64, err error) {
		var b [matTagSize]byte
		_, err = io.ReadFull(stream, b[:])
		return m.order.Uint32(b[:]), int64(m.order.Uint32(b[4:])), err
	}
	for at := int64(matHeaderSize); at < end; {
		kind, packed, err := tag(io.NewSectionReader(file, at, matTagSize))
		stream, size := io.Reader(io.NewSectionReader(file, at+matTagSize, packed)), packed
		b := body{element: element{order: m.order}, start: at + matTagSize, packed: packed}
		if at += matTagSize + packed; at > end {
			return errCut
		}
		if err == nil && kind == matCompressed {
			b.first, b.inflate = matTagSize, func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }
			if stream, err = b.inflate(stream); err == nil {
				kind, size, err = tag(stream)
			}
		}
		if err == nil && kind != matMatrix {
			err = errors.New("a part of it is no variable")
		}
		if err != nil {
			return Damaged(err)
		}
		b.size = b.first + size
		if err := visit(stream, b); err != nil {
			return err
		}
	}
	return nil
}

func (m *matFile) fail(err error) { m.err = cmp.Or(m.err, err) }

// part takes the next part off data.
func (m *matFile) part(data *[]byte) (kind uint32, contents []byte) {
	b := *data
	if len(b) < matTagSize || m.err != nil {
		m.fail(errCut)
		return 0, nil
	}
	kind = m.order.Uint32(b)
	start, size := matTagSize, int(m.order.Uint32(b[4:]))
	if kind>>16 != 0 {
		// Up to four bytes share their eight with a tag of half the size.
		kind, start, size = kind&0xffff, matTagSize/2, int(kind>>16)
	}
	if start+size > len(b) {
		m.fail(errCut)
		return 0, nil
	}
	*data = b[min(len(b), (start+size+7)&^7):]
	return kind, b[start : start+size]
}

// matrix is a variable, field or cell whose contents are still to be read.
type matrix struct {
	class    uint32
	complex  bool
	shape    []int
	name     string
	contents []byte
}

func (m *matFile) matrix(data []byte) matrix {
	if len(data) == 0 {
		return matrix{class: matDouble, shape: []int{0, 0}}
	}
	var x matrix
	if _, flags := m.part(&data); len(flags) >= 4 {
		x.class, x.complex = m.order.Uint32(flags)&0xff, m.order.Uint32(flags)&0x800 != 0
	}
	if x.class != matOpaque {
		_, lengths := m.part(&data)
		for i := 0; i+4 <= len(lengths) && len(x.shape) <= maxAxes; i += 4 {
			x.shape = append(x.shape, int(int32(m.order.Uint32(lengths[i:]))))
		}
	}
	_, name := m.part(&data)
	x.name, x.contents = matName(name), data
	return x
}

func matName(b []byte) string {
	b, _, _ = bytes.Cut(b[:min(len(b), matMaxName)], []byte{0})
	return strings.ToValidUTF8(string(b), "?")
}

// add appends the arrays in x.
func (m *matFile) add(name string, x matrix, depth int) {
	switch {
	case len(m.arrays) >= maxArrays:
		m.fail(errTooMany)
	case x.class == matCell && depth < matMaxDepth:
		m.addMembers(name, x, []string{""}, depth)
	case x.class == matStruct && depth < matMaxDepth:
		_, width := m.part(&x.contents)
		_, names := m.part(&x.contents)
		var fields []string
		if len(width) == 4 && m.order.Uint32(width) > 0 {
			for field := range slices.Chunk(names, int(m.order.Uint32(width))) {
				if fields = append(fields, "."+matName(field)); len(fields) > maxArrays {
					m.fail(errTooMany)
					return
				}
			}
		}
		m.addMembers(name, x, fields, depth)
	default:
		a := m.plain(x)
		a.Name = name
		m.arrays = append(m.arrays, a)
	}
}

// addMembers appends what is in a struct or cell array, in which each element has all of fields.
func (m *matFile) addMembers(name string, x matrix, fields []string, depth int) {
	n := count(x.shape)
	if n*len(fields) > len(x.contents)/matTagSize {
		m.fail(errCut)
		return
	}
	members := make([][][]byte, len(fields))
	for i := 0; i < n*len(fields) && m.err == nil; i++ {
		_, member := m.part(&x.contents)
		members[i%len(fields)] = append(members[i%len(fields)], member)
	}
	for k, field := range fields {
		if a, ok := m.gather(members[k]); ok {
			a.Name, a.Shape, a.ColumnMajor = name+field, x.shape, true
			m.arrays = append(m.arrays, a)
			continue
		}
		for i := 0; i < len(members[k]) && m.err == nil; i++ {
			number := ""
			if n > 1 {
				number = strconv.Itoa(i + 1)
			}
			m.add(name+number+field, m.matrix(members[k][i]), depth+1)
		}
	}
}

// gather makes one array of several members, if each is a number, a string or empty.
func (m *matFile) gather(members [][]byte) (_ Array, ok bool) {
	var (
		numbers []float64
		texts   []string
		a       Array
	)
	for _, member := range members {
		switch one := m.plain(m.matrix(member)); {
		case one.Unread != "" || one.Len() > 1 || m.err != nil:
			return a, false
		case one.Len() == 0:
			numbers, texts = append(numbers, math.NaN()), append(texts, "")
		case one.Number == nil:
			texts = append(texts, one.Text(0))
		default:
			numbers, texts = append(numbers, one.Number(0)), append(texts, one.Text(0))
		}
	}
	if a.Text = func(i int) string { return texts[i] }; len(numbers) == len(texts) {
		a.Number = func(i int) float64 { return numbers[i] }
	}
	return a, len(members) > 1
}

// plain reads a matrix of numbers or characters. Any other is Unread.
func (m *matFile) plain(x matrix) Array {
	a := Array{Shape: x.shape, ColumnMajor: true}
	switch {
	case x.class == matSparse:
		return Array{Unread: "sparse"}
	case x.class != matChar && (x.class < matDouble || x.class > matUint64):
		return Array{Unread: "a MATLAB object"}
	case x.complex:
		return Array{Unread: "complex"}
	case a.Len() == 0:
		return a
	}
	kind, data := m.part(&x.contents)
	e, known := matElements[kind]
	e.order = m.order
	if x.class == matChar {
		return matStrings(x.shape, kind, e, data)
	}
	if !known || len(data) != a.Len()*e.size {
		m.fail(errCut)
		return Array{Unread: "damaged"}
	}
	a.setNumbers(e, data, e.size)
	return a
}

// matStrings reads a matrix of characters, each row of which is a string.
func matStrings(shape []int, kind uint32, e element, data []byte) Array {
	var units []uint16
	if kind == matUTF8 {
		units = utf16.Encode([]rune(string(data)))
	} else if e.known() {
		for i := 0; i+e.size <= len(data); i += e.size {
			units = append(units, uint16(e.unsigned(data[i:])))
		}
	}
	if len(shape) != 2 || len(units) < count(shape) {
		return Array{Unread: "text"}
	}
	return Array{Shape: shape[:1], Text: func(i int) string {
		var row []uint16
		for ; i < len(units); i += shape[0] {
			row = append(row, units[i])
		}
		return string(utf16.Decode(row))
	}}
}
