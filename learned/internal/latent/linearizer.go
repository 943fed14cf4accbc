package latent

import "github.com/doppel/doppel/learned/internal/tape"

// linearizer finds the Jacobians of one step after another along a path. Matrices are row-major.
type linearizer struct {
	stepper *Stepper
	machine *tape.Machine
	// tangent gives at least the first uncertain rows of f.
	tangent   *tape.Machine
	uncertain int
	// at is the state reached, and f and g are ∂next/∂state and ∂next/∂input of the last step.
	at, f, g []float64
	// byState and byInput are the Jacobians of all the steps since begin, and moved says that there have been some.
	byState, byInput []float64
	moved            bool
	next, product    []float64
}

func (d *Dynamics) newLinearizer(stepper *Stepper) *linearizer {
	n, u := d.size, d.inputs
	l := &linearizer{
		stepper: stepper, machine: d.jacobian.NewMachine(), uncertain: d.uncertain,
		at: make([]float64, n), f: make([]float64, n*n), g: make([]float64, n*u),
		byState: make([]float64, n*n), byInput: make([]float64, n*u),
		next: make([]float64, n), product: make([]float64, n*max(n, u)),
	}
	if l.tangent = l.machine; d.tangent != nil {
		l.tangent = d.tangent.NewMachine()
	}
	return l
}

// begin starts a path at state.
func (l *linearizer) begin(state []float64) {
	copy(l.at, state)
	l.moved = false
	clear(l.byState)
	clear(l.byInput)
	for i := range l.at {
		l.byState[i*len(l.at)+i] = 1
	}
}

// differentiate sets f and g for a step of dt from l.at, and reports whether they are finite.
func (l *linearizer) differentiate(dt float64, input []float32) bool {
	l.run(l.machine, dt, input)
	return Widen(l.f, l.machine.Output(0)) && (len(input) == 0 || Widen(l.g, l.machine.Output(1)))
}

// differentiateUncertain is differentiate for the rows of f that the filter needs.
func (l *linearizer) differentiateUncertain(dt float64, input []float32) bool {
	l.run(l.tangent, dt, input)
	return Widen(l.f[:l.uncertain*len(l.at)], l.tangent.Output(0))
}

func (l *linearizer) run(m *tape.Machine, dt float64, input []float32) {
	Narrow(m.Input(0), l.at)
	m.Input(1)[0] = float32(dt)
	if len(input) > 0 {
		copy(m.Input(2), input)
	}
	m.Run()
}

// move takes l.at one step on, and reports whether it stayed finite.
func (l *linearizer) move(dt float64, input []float32) bool {
	copy(l.stepper.Input, input)
	finite := l.stepper.Advance(l.next, l.at, Split{1, dt})
	l.at, l.next = l.next, l.at
	return finite
}

// extend carries the path and its Jacobians through a split, by the chain rule, and reports
// whether all stayed finite.
func (l *linearizer) extend(split Split, input []float32) bool {
	n := len(l.at)
	for range split.Count {
		if !l.differentiate(split.Length, input) || !l.move(split.Length, input) {
			return false
		}
		if !l.moved {
			copy(l.byState, l.f)
			copy(l.byInput, l.g)
			l.moved = true
			continue
		}
		copy(l.byState, multiply(l.product, l.f, l.byState, n))
		for i, v := range multiply(l.product, l.f, l.byInput, n) {
			l.byInput[i] = v + l.g[i]
		}
	}
	return allFinite(l.byState) && allFinite(l.byInput)
}

// transform replaces a covariance P by F·P·Fᵀ, where F is the uncertain rows and columns of f. Its work is
// in proportion to the nonzeros of F.
func (l *linearizer) transform(p, f []float64) {
	n, stride := l.uncertain, len(l.at)
	fp := multiplyCorner(l.product, f, p, n, stride)
	for i := range n {
		for j := range i {
			fp[i*n+j], fp[j*n+i] = fp[j*n+i], fp[i*n+j]
		}
	}
	// The result is symmetric, so each block of rows begins at the diagonal.
	clear(p)
	for i := 0; i < n; i += blockRows {
		product{dst: p[i*n+i:], a: f[i*stride:], b: fp[i:], rows: min(blockRows, n-i), depth: n, columns: n - i, pitch: stride, stride: n}.add()
	}
	for i := range n {
		for j := range i {
			p[i*n+j] = p[j*n+i]
		}
	}
}

// multiply returns a·b in the start of dst, for a square a of side n and a b of n rows. It
// skips the zeros of a.
func multiply(dst, a, b []float64, n int) []float64 { return multiplyCorner(dst, a, b, n, n) }

// multiplyCorner is multiply for the top left corner of an a whose rows are stride long.
func multiplyCorner(dst, a, b []float64, n, stride int) []float64 {
	dst = dst[:len(b)]
	clear(dst)
	columns := len(b) / n
	product{dst: dst, a: a, b: b, rows: n, depth: n, columns: columns, pitch: stride, stride: columns}.add()
	return dst
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}
