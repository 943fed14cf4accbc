package tape

import "slices"

// A network that is applied to each pixel of a picture, with the pixels along the last axis, has
// tensors far larger than the cache. Compile repeats its ops for one strip of columns after
// another, so that each strip's tensors stay in cache and all strips use the same memory.
const (
	// stripElements is the size to which the largest tensor is cut, if maxStrips allow.
	stripElements = 1 << 15
	maxStrips     = 16
	// minColumns is the shortest last axis, and maxStripOps the most ops, that are worth cutting.
	minColumns  = 4096
	maxStripOps = 256
)

// stage says when an op runs.
type stage uint8

const (
	beforeStrips stage = iota
	inStrips
	afterStrips
)

// stripper rewrites a tape.
type stripper struct {
	old, new *Tape
	columns  int
	stages   []stage
	// index gives each old op's new one, which for an op in the strips is that of the latest strip.
	index []int
}

// inStripsIfFaster returns a tape that computes the same as the checked tape t.
func inStripsIfFaster(t *Tape) *Tape {
	s := &stripper{old: t, new: &Tape{}, stages: make([]stage, len(t.Ops)), index: make([]int, len(t.Ops))}
	largest := 0
	for _, op := range t.Ops {
		if n := lastLength(op.Shape); n >= minColumns && Size(op.Shape) > largest {
			s.columns, largest = n, Size(op.Shape)
		}
	}
	strips := min(largest/stripElements, maxStrips)
	if strips < 4 {
		return t
	}
	members, results := s.assignStages()
	// Each result has to be copied together from its strips.
	spare := largest / 4
	for _, i := range results {
		if spare -= Size(t.Ops[i].Shape); spare < 0 {
			return t
		}
	}
	if len(members) == 0 || len(members) > maxStripOps {
		return t
	}

	s.copyStage(beforeStrips)
	const widestTile = 64
	width := (s.columns + strips*widestTile - 1) / (strips * widestTile) * widestTile
	pieces := make([][]int, len(results))
	for start := 0; start < s.columns; start += width {
		for _, i := range members {
			s.index[i] = s.addStrip(t.Ops[i], start, min(width, s.columns-start))
		}
		for j, i := range results {
			pieces[j] = append(pieces[j], s.index[i])
		}
	}
	for j, i := range results {
		shape := t.Ops[i].Shape
		s.index[i] = s.new.add(Op{Kind: Concat, In: pieces[j], Shape: shape, Attr: []int{len(shape) - 1}})
	}
	s.copyStage(afterStrips)
	s.new.Inputs, s.new.Outputs = s.renumbered(t.Inputs), s.renumbered(t.Outputs)
	return s.new
}

func lastLength(shape []int) int { return Size(shape[max(len(shape)-1, 0):]) }

// assignStages returns the ops that run in the strips, and those of them that are needed afterwards.
func (s *stripper) assignStages() (members, results []int) {
	ops := s.old.Ops
	needed := make([]bool, len(ops))
	for _, i := range s.old.Outputs {
		needed[i] = true
	}
	for i := range ops {
		latest := beforeStrips
		for _, j := range ops[i].In {
			latest = max(latest, s.stages[j])
		}
		if latest < afterStrips && s.columnwise(&ops[i]) {
			s.stages[i], members = inStrips, append(members, i)
		} else if latest > beforeStrips {
			s.stages[i] = afterStrips
			for _, j := range ops[i].In {
				needed[j] = true
			}
		}
	}
	return members, slices.DeleteFunc(slices.Clone(members), func(i int) bool { return !needed[i] })
}

// columnwise reports whether each column of op's result needs only that column of its operands.
func (s *stripper) columnwise(op *Op) bool {
	if lastLength(op.Shape) != s.columns {
		return false
	}
	last := len(op.Shape) - 1
	switch op.Kind {
	case Reshape:
		return lastLength(s.old.Ops[op.In[0]].Shape) == s.columns
	case Slice:
		return lastLength(s.old.Ops[op.In[0]].Shape) == s.columns && op.Attr[2*last+1] == 1
	case Concat, ReduceSum:
		return op.Attr[0] != last
	case MatMul:
		return op.Attr[1] == 0 && lastLength(s.old.Ops[op.In[0]].Shape) != s.columns
	}
	return op.Kind.Elementwise() || op.Kind == Broadcast
}

// addStrip adds op for some of its columns. It slices the operands that were computed whole.
func (s *stripper) addStrip(op Op, start, width int) int {
	narrowed := func(shape []int) []int { return append(slices.Clone(shape[:len(shape)-1]), width) }
	in := s.renumbered(op.In)
	for position, j := range op.In {
		if shape := s.old.Ops[j].Shape; s.stages[j] == beforeStrips && lastLength(shape) == s.columns {
			attr := slices.Concat(make([]int, len(shape)-1), []int{start}, slices.Repeat([]int{1}, len(shape)))
			in[position] = s.new.add(Op{Kind: Slice, In: []int{in[position]}, Shape: narrowed(shape), Attr: attr})
		}
	}
	op.In, op.Shape = in, narrowed(op.Shape)
	return s.new.add(op)
}

func (s *stripper) copyStage(which stage) {
	for i, op := range s.old.Ops {
		if s.stages[i] == which {
			op.In = s.renumbered(op.In)
			s.index[i] = s.new.add(op)
		}
	}
}

func (s *stripper) renumbered(ops []int) []int {
	renumbered := make([]int, len(ops))
	for i, j := range ops {
		renumbered[i] = s.index[j]
	}
	return renumbered
}
