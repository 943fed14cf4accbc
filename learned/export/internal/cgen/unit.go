// Package cgen translates tapes to C99 functions that allocate nothing and need only libm.
//
// Each op becomes a call to a kernel: a small function whose loops have the op's shapes written
// into them, so that a compiler can vectorise it without -ffast-math. Ops of equal shapes share a
// kernel and equal constants share an array, which keeps a long tape quick to compile.
package cgen

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/doppel/doppel/learned/internal/tape"
)

//go:embed prelude.c.txt
var prelude string

// Unit collects the functions of one C file. Its zero value is empty.
type Unit struct {
	constants, kernels definitions
	functions          strings.Builder
	work               int
}

// Add defines, for a checked tape, the function
//
//	static void name(float *w, const float *in0, …, float *out0, …)
//
// where w is scratch space of [Unit.Work] floats, best aligned to 64 bytes.
func (u *Unit) Add(name string, t *tape.Tape) error {
	f := function{unit: u, tape: t, arena: newArena(t), pointers: make([]string, len(t.Ops))}
	parameters := []string{"float *w"}
	for i, op := range t.Inputs {
		f.pointers[op] = fmt.Sprint("in", i)
		parameters = append(parameters, "const float *"+f.pointers[op])
		f.statement("(void)%s", f.pointers[op])
	}
	f.statement("(void)w")
	for i := range t.Ops {
		if err := f.translate(i); err != nil {
			return fmt.Errorf("op %d: %w", i, err)
		}
	}
	for i, op := range t.Outputs {
		parameters = append(parameters, fmt.Sprint("float *out", i))
		f.statement("memcpy(out%d, %s, %d * sizeof(float))", i, f.pointer(op), tape.Size(t.Ops[op].Shape))
	}
	fmt.Fprintf(&u.functions, "KERNEL void %s(%s)\n{\n%s}\n\n", name, strings.Join(parameters, ", "), &f.body)
	u.work = max(u.work, f.arena.size)
	return nil
}

// Work is the number of floats of scratch space that is enough for any of the functions.
func (u *Unit) Work() int { return u.work }

// Source is the text of all that has been added. Every name that it defines is static.
func (u *Unit) Source() string {
	return prelude + "\n" + u.constants.text.String() + u.kernels.text.String() + u.functions.String()
}

// constant returns the name of an array that holds values.
func (u *Unit) constant(values []float32) string {
	return u.constants.name("static const float ALIGNED ", "weights", "[] = "+Floats(values)+";")
}

// definitions are C definitions, each written once.
type definitions struct {
	names map[string]string
	text  strings.Builder
}

// name returns the name of the definition that ends in rest. A new one is named after stem and
// written as qualifiers, name, rest.
func (d *definitions) name(qualifiers, stem, rest string) string {
	name, defined := d.names[rest]
	if !defined {
		if d.names == nil {
			d.names = map[string]string{}
		}
		name = fmt.Sprint(stem, "_", len(d.names))
		d.names[rest] = name
		d.text.WriteString(qualifiers + name + rest + "\n\n")
	}
	return name
}
