package main

import (
	"fmt"
	"slices"
	"strings"
)

// listing is an assembly file being written.
type listing struct {
	text   strings.Builder
	labels int
	// symbol names the table of constants.
	symbol string
	// constants is the table, and requested those of them that were asked for since it was cleared.
	constants, requested []uint32
}

// emit writes an instruction. Go's assemblers put the destination last.
func (l *listing) emit(mnemonic string, operands ...string) {
	fmt.Fprintln(&l.text, strings.TrimRight("\t"+mnemonic+" "+strings.Join(operands, ", "), " "))
}

type label string

func (l *listing) newLabel(name string) label {
	l.labels++
	return label(fmt.Sprint(name, l.labels))
}

func (l *listing) mark(at label) { fmt.Fprintf(&l.text, "%s:\n", at) }

// here marks the next instruction with a new label.
func (l *listing) here(name string) label {
	at := l.newLabel(name)
	l.mark(at)
	return at
}

// The table of constants begins with maskLanes words of ones, as many of zeros, and as many of ones again. A vector
// that is loaded n words before the zeros selects its first n lanes, and one that ends n words after them its last n.
const (
	maskLanes   = 16
	zerosOffset = maskLanes * floatBytes
	onesOffset  = 2 * zerosOffset
)

// offsetOf returns where a word lies in the table, in bytes.
func (l *listing) offsetOf(word uint32) int {
	for _, list := range []*[]uint32{&l.constants, &l.requested} {
		if !slices.Contains(*list, word) {
			*list = append(*list, word)
		}
	}
	return (3*maskLanes + slices.Index(l.constants, word)) * floatBytes
}

func (l *listing) table() string {
	ones := slices.Repeat([]uint32{1<<32 - 1}, maskLanes)
	words := slices.Concat(ones, make([]uint32, maskLanes), ones, l.constants)
	var text strings.Builder
	text.WriteString("\n")
	for i, word := range words {
		fmt.Fprintf(&text, "DATA %s+%d(SB)/4, $0x%08x\n", l.symbol, i*floatBytes, word)
	}
	fmt.Fprintf(&text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", l.symbol, len(words)*floatBytes)
	return text.String()
}

func immediate(n int) string { return fmt.Sprint("$", n) }
