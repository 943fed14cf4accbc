package array

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// ReadNPY reads a .npy file: one array with no name, or one for each field of its records.
func ReadNPY(file io.ReaderAt, size int64) ([]Array, error) {
	if a, ok := deferNPY(peek(io.NewSectionReader(file, 0, size)), body{packed: size, size: size}); ok {
		return []Array{a}, nil
	}
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	data, err := unpack(io.NewSectionReader(file, 0, size), size, size)
	if err != nil {
		return nil, err
	}
	return parseNPY("", data)
}

// ReadNPZ reads a .npz file, which is a zip archive of .npy files.
func ReadNPZ(file io.ReaderAt, size int64) ([]Array, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, errors.New("is not a whole .npz file: save it again with numpy.savez")
	}
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return path.Ext(f.Name) != ".npy" })
	if len(members) > maxArrays {
		return nil, errTooMany
	}
	deferred := map[*zip.File]Array{}
	loaded := slices.DeleteFunc(slices.Clone(members), func(member *zip.File) bool {
		a, ok := deferMember(member, size)
		if ok {
			deferred[member] = a
		}
		return ok
	})
	if err := CheckArchive(loaded, size); err != nil {
		return nil, err
	}
	var arrays []Array
	for _, member := range members {
		name := strings.ToValidUTF8(strings.TrimSuffix(member.Name, ".npy"), "?")
		if a, ok := deferred[member]; ok {
			a.Name = name
			arrays = append(arrays, a)
			continue
		}
		stream, err := member.Open()
		if err != nil {
			return nil, Damaged(err)
		}
		data, err := unpack(stream, int64(member.UncompressedSize64), size)
		if stream.Close(); err != nil {
			return nil, err
		}
		more, err := parseNPY(name, data)
		if err != nil {
			return nil, err
		}
		if arrays = append(arrays, more...); len(arrays) > maxArrays {
			return nil, errTooMany
		}
	}
	return arrays, nil
}

// deferMember is deferNPY for a member of an archive of size bytes.
func deferMember(member *zip.File, size int64) (Array, bool) {
	start, err := member.DataOffset()
	if err != nil || start > size || member.CompressedSize64 > uint64(size-start) || member.UncompressedSize64 > deflateRatio*member.CompressedSize64 {
		return Array{}, false
	}
	b := body{start: start, packed: int64(member.CompressedSize64), size: int64(member.UncompressedSize64), crc: new(member.CRC32)}
	if member.Method == zip.Deflate {
		b.inflate = func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil }
	}
	stream, err := member.Open()
	if err != nil {
		return Array{}, false
	}
	defer stream.Close()
	return deferNPY(peek(stream), b)
}

// deferNPY describes the .npy file in b by its first bytes, if it is a sound one that is to be left there.
func deferNPY(head []byte, b body) (Array, bool) {
	header, rest, err := npyHeader(head)
	if err != nil {
		return Array{}, false
	}
	a := Array{Shape: header.Descr.Shape, ColumnMajor: header.Descr.Fortran, body: &b}
	b.first = int64(len(head) - len(rest))
	if b.element, _ = npyElement(header.Descr.Type); b.kind == 'b' {
		b.kind = 'u'
	}
	return a, b.known() && a.defers() && b.first+int64(a.Len()*b.element.size) <= b.size
}

// npyElement reads a type such as '<M8[ms]'. Its order is nil if it cannot.
func npyElement(text string) (e element, unit string) {
	m := npyType.FindStringSubmatch(text)
	if m == nil {
		return e, ""
	}
	e = element{kind: m[2][0], order: binary.LittleEndian}
	if e.size, _ = strconv.Atoi(m[3]); e.kind == 'U' {
		e.size *= 4
	}
	if m[1] == ">" {
		e.order = binary.BigEndian
	}
	return e, m[4]
}

// npyHeader reads the header of a .npy file, and returns the bytes after it.
func npyHeader(data []byte) (_ npy.Header, body []byte, err error) {
	defer Survive(&err)
	// Six bytes of magic and two of version come before the header's length.
	if len(data) < 12 || !bytes.HasPrefix(data, npy.Magic[:]) {
		return npy.Header{}, nil, errors.New("is not a NumPy array: save it again with numpy.save")
	}
	// Package npy would allocate whatever length is claimed. Version 3 is version 2 in UTF-8.
	if data[6] > 1 && int(binary.LittleEndian.Uint32(data[8:])) > len(data) {
		return npy.Header{}, nil, errCut
	} else if data[6] == 3 {
		data[6] = 2
	}
	stream := bytes.NewReader(data)
	reader, err := npy.NewReader(stream)
	if err != nil {
		return npy.Header{}, nil, Damaged(err)
	}
	return reader.Header, data[len(data)-stream.Len():], nil
}

var (
	// npyType captures a byte order, a kind, a size and a unit of time, as in '<M8[ms]'.
	npyType = regexp.MustCompile(`^'([<>|=])([a-zA-Z])(\d{1,9})(?:\[(\w+)\])?'$`)
	// npyField captures the name and type of the first field in a list such as ('t', '<f8'), ('x', '<f4').
	npyField = regexp.MustCompile(`^\(['"](.*?)['"], ('[^']*')\)(?:, |$)`)
)

// parseNPY leaves the elements where they are in data, whatever their type. Package npy would
// copy them, into a slice whose type the caller must know.
func parseNPY(name string, data []byte) ([]Array, error) {
	header, data, err := npyHeader(data)
	if err != nil {
		return nil, err
	}
	whole := Array{Name: name, Shape: header.Descr.Shape, ColumnMajor: header.Descr.Fortran}
	arrays, types := []Array{whole}, []string{header.Descr.Type}
	if list, ok := strings.CutPrefix(header.Descr.Type, "["); ok {
		arrays, types = nil, nil
		for list = strings.TrimSuffix(list, "]"); list != ""; {
			m := npyField.FindStringSubmatch(list)
			if m == nil || len(arrays) == maxArrays {
				return []Array{{Name: name, Unread: "nested records"}}, nil
			}
			whole.Name = strings.TrimPrefix(name+"."+strings.ToValidUTF8(m[1], "?"), ".")
			arrays, types, list = append(arrays, whole), append(types, m[2]), list[len(m[0]):]
		}
	}
	elements, units, offsets := make([]element, len(types)), make([]string, len(types)), []int{0}
	for k, text := range types {
		if elements[k], units[k] = npyElement(text); elements[k].order == nil {
			return []Array{{Name: name, Unread: "Python objects"}}, nil
		}
		offsets = append(offsets, offsets[k]+elements[k].size)
	}
	step := offsets[len(types)]
	if whole.Len() == 0 || step == 0 {
		return nil, nil
	} else if whole.Len() > len(data)/step {
		return nil, errCut
	}
	for k := range arrays {
		arrays[k].setNumPy(elements[k], units[k], data[offsets[k]:], step)
	}
	// A field of kind V is padding.
	return slices.DeleteFunc(arrays, func(a Array) bool { return a.Unread == npyPadding }), nil
}

const npyPadding = "raw bytes"

// setNumPy is setNumbers for all of NumPy's kinds.
func (a *Array) setNumPy(e element, unit string, data []byte, step int) {
	switch tick := ticks[unit]; {
	case e.known():
		a.setNumbers(e, data, step)
	case e.kind == 'b' && e.size == 1:
		a.setNumbers(element{kind: 'u', size: 1}, data, step)
	case (e.kind == 'M' || e.kind == 'm') && e.size == 8 && tick != 0:
		if e.kind == 'M' {
			a.Text = func(i int) string { return instant(e.signed(data[i*step:]), tick).Format(dateAndTime) }
		} else {
			a.setNumbers(element{'i', 8, e.order}, data, step)
			a.Unit = cmp.Or(map[string]string{"m": "min", "D": "d"}[unit], unit)
		}
		a.setGaps(func(i int) bool { return e.signed(data[i*step:]) == math.MinInt64 })
	case e.kind == 'S':
		a.Text = func(i int) string {
			return strings.ToValidUTF8(strings.TrimRight(string(data[i*step:][:e.size]), "\x00"), "?")
		}
	case e.kind == 'U':
		a.Text = func(i int) string {
			var text []rune
			for char := range slices.Chunk(data[i*step:][:e.size], 4) {
				text = append(text, rune(e.order.Uint32(char)))
			}
			return strings.TrimRight(string(text), "\x00")
		}
	case e.kind == 'V':
		a.Unread = npyPadding
	case e.kind == 'c':
		a.Unread = "complex"
	default:
		a.Unread = "of an unusual type"
	}
}
