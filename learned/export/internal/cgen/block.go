package cgen

import (
	"fmt"
	"strings"
)

// block is the body of a kernel, written line by line.
type block struct {
	strings.Builder
	depth int
}

func (b *block) line(format string, args ...any) {
	b.WriteString(strings.Repeat("    ", b.depth+1))
	fmt.Fprintf(b, format+"\n", args...)
}

// counter is the variable of a loop.
type counter struct {
	name  string
	count int
}

// loop writes nested loops, the first outermost, around what body writes. It leaves out loops
// that would run once, as [index] leaves out their counters.
func (b *block) loop(counters []counter, body func()) {
	switch {
	case len(counters) == 0:
		body()
	case counters[0].count == 1:
		b.loop(counters[1:], body)
	default:
		b.scope(fmt.Sprintf("for (long %[1]s = 0; %[1]s < %[2]d; %[1]s++) ", counters[0].name, counters[0].count),
			func() { b.loop(counters[1:], body) })
	}
}

// scope writes head, then what body writes in braces.
func (b *block) scope(head string, body func()) {
	b.line("%s{", head)
	b.depth++
	body()
	b.depth--
	b.line("}")
}

// index is the C expression for start + Σ counters[i]·strides[i].
func index(start int, counters []counter, strides ...int) string {
	var terms []string
	if start != 0 {
		terms = append(terms, fmt.Sprint(start))
	}
	for i, c := range counters {
		switch {
		case c.count == 1 || strides[i] == 0:
		case strides[i] == 1:
			terms = append(terms, c.name)
		default:
			terms = append(terms, fmt.Sprintf("%d * %s", strides[i], c.name))
		}
	}
	if len(terms) == 0 {
		return "0"
	}
	return strings.Join(terms, " + ")
}
