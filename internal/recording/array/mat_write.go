package array

import (
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf16"
)

// MAT is the bytes of a MAT-file of level 5, little-endian and not compressed.
type MAT []byte

// The types of part that the writer uses.
const (
	matPartInt8   = 1
	matPartInt32  = 5
	matPartUint32 = 6
	matPartDouble = 9
	matPartUTF16  = 17
)

// NewMAT is a file with no variables.
func NewMAT() MAT {
	const textSize, versionAndOrder = 116, "\x00\x01IM"
	header := fmt.Appendf(nil, "%-*s", textSize, "MATLAB 5.0 MAT-file, written by doppel")
	return append(append(header, make([]byte, matHeaderSize-textSize-len(versionAndOrder))...), versionAndOrder...)
}

// WithMatrix adds a matrix of doubles, whose values are given row by row. They must take under 2 GiB.
func (m MAT) WithMatrix(name string, values []float64, rows, columns int) MAT {
	data := make([]byte, 0, 8*len(values))
	for j := range columns {
		for i := range rows {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(values[i*columns+j]))
		}
	}
	return appendVariable(m, name, matDouble, rows, columns, appendPart(nil, matPartDouble, data))
}

// WithTexts adds a column of cells, each with one text.
func (m MAT) WithTexts(name string, texts []string) MAT {
	var cells []byte
	for _, text := range texts {
		units := utf16.Encode([]rune(text))
		data, _ := binary.Append(nil, binary.LittleEndian, units) // it fails only for a type of no fixed size
		cells = appendVariable(cells, "", matChar, 1, len(units), appendPart(nil, matPartUTF16, data))
	}
	return appendVariable(m, name, matCell, len(texts), 1, cells)
}

func appendVariable(dst []byte, name string, class, rows, columns int, contents []byte) []byte {
	body := appendPart(nil, matPartUint32, appendPair(nil, class, 0))
	body = appendPart(body, matPartInt32, appendPair(nil, rows, columns))
	body = appendPart(body, matPartInt8, []byte(name))
	return appendPart(dst, matMatrix, append(body, contents...))
}

// appendPart pads the data to a whole number of tags.
func appendPart(dst []byte, kind int, data []byte) []byte {
	return append(append(appendPair(dst, kind, len(data)), data...), make([]byte, -len(data)&(matTagSize-1))...)
}

func appendPair(dst []byte, a, b int) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(a)), uint32(b))
}
