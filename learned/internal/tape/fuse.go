package tape

import "github.com/doppel/doppel/learned/internal/tape/kernel"

// chooseFusions marks the ops whose result need never be stored, because its only reader can
// compute it on the way. A reader takes at most one, the latest.
func (c *compiler) chooseFusions(outputs []int) {
	c.uses, c.fused = make([]int, len(c.ops)), make([]bool, len(c.ops))
	for _, i := range outputs {
		c.uses[i]++
	}
	for i := range c.ops {
		for _, j := range c.ops[i].In {
			c.uses[j]++
		}
	}
	for i := range c.ops {
		latest := -1
		for position, j := range c.ops[i].In {
			if c.uses[j] == 1 && c.absorbs(&c.ops[i], position) {
				latest = max(latest, j)
			}
		}
		if latest >= 0 {
			c.fused[latest] = true
		}
	}
}

// absorbs reports whether one kernel can compute both op and its operand at a position.
func (c *compiler) absorbs(op *Op, position int) bool {
	inner := &c.ops[op.In[position]]
	whole := Size(inner.Shape) == Size(op.Shape)
	switch op.Kind {
	case Add:
		return whole && (inner.Kind == Mul || inner.Kind == MatMul || inner.Kind == Conv)
	case Sub:
		return whole && inner.Kind == Mul && position == 1
	case ReduceSum:
		axis := op.Attr[0]
		return inner.Kind == Mul && Size(inner.Shape[axis+1:]) == 1 &&
			c.ops[inner.In[0]].Shape[axis] == c.ops[inner.In[1]].Shape[axis]
	}
	return false
}

// lowerFused is lower for an op that absorbs its operand at a position.
func (c *compiler) lowerFused(op *Op, position int) view {
	inner := &c.ops[op.In[position]]
	factors := c.operands(inner)
	if op.Kind == ReduceSum {
		return c.reduce(kernel.RowDot, op.Attr[0], factors[0].broadcast(inner.Shape), factors[1].broadcast(inner.Shape))
	}
	addend := c.views[op.In[1-position]]
	switch {
	case inner.Kind == MatMul:
		return c.matMul(inner, addend)
	case inner.Kind == Conv:
		return c.conv(inner, addend)
	case op.Kind == Sub:
		return c.apply(kernel.MulSub, op.Shape, factors[0], factors[1], addend)
	default:
		return c.apply(kernel.MulAdd, op.Shape, factors[0], factors[1], addend)
	}
}
