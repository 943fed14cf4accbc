package cgen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Double is the C constant with the value of x.
func Double(x float64) string { return number(x, 64, "") }

// String is the C constant with the bytes of s. Only plain ASCII is written as itself, so no
// text can end the constant or a comment around it, or form a trigraph.
func String(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || strings.IndexByte(`"\?*`, c) >= 0 {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// number is the shortest constant that reads back as x in a float of the given bits.
func number(x float64, bits int, suffix string) string {
	switch {
	case math.IsNaN(x):
		return "NAN"
	case math.IsInf(x, 1):
		return "INFINITY"
	case math.IsInf(x, -1):
		return "-INFINITY"
	}
	digits := strconv.FormatFloat(x, 'g', -1, bits)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return digits + suffix
}

// Floats is the braced list of values.
func Floats(values []float32) string { return initializer(values, 32, "f") }

// Doubles is the braced list of values.
func Doubles(values []float64) string { return initializer(values, 64, "") }

func initializer[T float32 | float64](values []T, bits int, suffix string) string {
	const perLine = 8
	var b strings.Builder
	b.WriteByte('{')
	for i, x := range values {
		if i%perLine == 0 {
			b.WriteString("\n   ")
		}
		b.WriteString(" " + number(float64(x), bits, suffix) + ",")
	}
	b.WriteString("\n}")
	return b.String()
}
