package cgen

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// Alignment is the number of floats in a cache line, on which every tensor starts.
const Alignment = 16

// arena places the results of a tape's ops in one array, reusing the space of those that have
// been read for the last time.
type arena struct {
	tape *tape.Tape
	// owner is the op whose elements an op has: itself, unless it is a Reshape.
	owner []int
	// lastRead is the last op to read an owner. It is 0 where no output depends on the owner.
	lastRead []int
	// held is in order of start.
	held []span
	size int
}

type span struct{ op, start, end int }

func newArena(t *tape.Tape) *arena {
	a := &arena{tape: t, owner: make([]int, len(t.Ops)), lastRead: make([]int, len(t.Ops))}
	for i, op := range t.Ops {
		a.owner[i] = i
		if op.Kind == tape.Reshape {
			a.owner[i] = a.owner[op.In[0]]
		}
	}
	for _, i := range t.Outputs {
		a.lastRead[a.owner[i]] = len(t.Ops)
	}
	for i, op := range slices.Backward(t.Ops) {
		if a.computes(i) {
			for _, j := range op.In {
				a.lastRead[a.owner[j]] = max(a.lastRead[a.owner[j]], i)
			}
		}
	}
	return a
}

// computes reports whether op i has work to do and so needs a place.
func (a *arena) computes(i int) bool { return a.lastRead[i] > 0 && len(a.tape.Ops[i].In) > 0 }

// place returns the offset of op i: the first gap that fits. Ops are placed in order.
func (a *arena) place(i int) int {
	a.held = slices.DeleteFunc(a.held, func(s span) bool { return a.lastRead[s.op] < i })
	length := roundUp(tape.Size(a.tape.Ops[i].Shape), Alignment)
	start, at := 0, 0
	for ; at < len(a.held) && a.held[at].start < start+length; at++ {
		start = a.held[at].end
	}
	a.held = slices.Insert(a.held, at, span{i, start, start + length})
	a.size = max(a.size, start+length)
	return start
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
