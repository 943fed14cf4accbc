package tape

import "slices"

// CompileBatch is [Compile] for a tape whose first axis runs over many members. Where each member has few numbers,
// their rows fill no vector. So it also plans the tape with every tensor's axes reversed, which puts the
// members along the vectors, and keeps the plan of fewer cycles.
func CompileBatch(t *Tape) (*Program, error) {
	plain, err := Compile(t)
	if err != nil {
		return nil, err
	}
	// The mirror has more ops, and may be past a limit that t is not.
	if mirrored, err := Compile(mirror(t)); err == nil && mirrored.cycles < plain.cycles {
		return mirrored, nil
	}
	return plain, nil
}

// mirror returns a tape with the same arguments and results as the checked tape t, within which all axes are reversed.
func mirror(t *Tape) *Tape {
	m := &Tape{}
	index := make([]int, len(t.Ops))
	for i, op := range t.Ops {
		op.In = slices.Clone(op.In)
		for k, j := range op.In {
			op.In[k] = index[j]
		}
		if mirrored, ok := op.mirrored(); ok {
			index[i] = m.add(mirrored)
			continue
		}
		for k, j := range op.In {
			op.In[k] = m.reverse(j)
		}
		index[i] = m.reverse(m.add(op))
	}
	for _, i := range t.Inputs {
		m.Inputs = append(m.Inputs, m.Ops[index[i]].In[0])
	}
	for _, i := range t.Outputs {
		m.Outputs = append(m.Outputs, m.reverse(index[i]))
	}
	return m
}

// mirrored returns the op that does the same to tensors with their axes reversed, if there is one.
func (op Op) mirrored() (Op, bool) {
	rank := len(op.Shape)
	op.Shape = reversed(op.Shape)
	switch op.Kind {
	case Broadcast:
	case Pad:
		op.Attr = reversed(op.Attr)
	case Slice:
		op.Attr = append(reversed(op.Attr[:rank]), reversed(op.Attr[rank:])...)
	case Concat, ReduceSum, ReduceMax:
		op.Attr = []int{rank - 1 - op.Attr[0]}
	case MatMul:
		op.In, op.Attr = reversed(op.In), reversed(op.Attr)
		return op, rank == 2
	default:
		return op, op.Kind.Elementwise()
	}
	return op, true
}

func reversed(list []int) []int {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// add appends an op, and returns its index.
func (t *Tape) add(op Op) int {
	t.Ops = append(t.Ops, op)
	return len(t.Ops) - 1
}

// reverse adds op i with its axes reversed.
func (t *Tape) reverse(i int) int {
	shape := t.Ops[i].Shape
	order := make([]int, len(shape))
	for axis := range order {
		order[axis] = len(shape) - 1 - axis
	}
	return t.add(Op{Kind: Transpose, In: []int{i}, Shape: reversed(shape), Attr: order})
}
