package tape

import "slices"

// buffer is a stretch of memory. Compile first says what is done with each, then places them.
type buffer struct {
	size int
	// constant puts the buffer in the Program, where other buffers are in each Machine. It is
	// filled from data or, without that, by a call that Compile runs.
	constant bool
	data     []float32
	// external marks an input or an output, whose memory nothing else takes over.
	external bool

	last   int // the last call that uses it
	placed bool
	start  int // its place, in elements
}

// ref is an element of a buffer.
type ref struct {
	buffer *buffer
	offset int
}

// view is a tensor whose element [i, j, …] lies i·strides[0] + j·strides[1] + … after ref.
// Slices, transposes and broadcasts only make a new view, and so cost nothing to run.
type view struct {
	ref
	shape, strides []int
}

// newTensor returns a row-major view of a new buffer.
func newTensor(shape ...int) view {
	return view{ref{buffer: &buffer{size: Size(shape)}}, shape, Strides(shape)}
}

// newResult is newTensor, but it puts a cache line between rows that are long and would lie a multiple of 1 KiB
// apart. Such rows compete for a few cache sets when a product walks down their columns.
func newResult(shape ...int) view {
	const long, crowded = 1024, 256
	last := len(shape) - 1
	if last < 0 || shape[last] < long || shape[last]%crowded != 0 || shape[last] == Size(shape) {
		return newTensor(shape...)
	}
	spaced := slices.Clone(shape)
	spaced[last] += line
	return newTensor(spaced...).part(last, 0, shape[last])
}

func newConstant(data []float32, shape ...int) view {
	v := newTensor(shape...)
	v.buffer.constant, v.buffer.data = true, data
	return v
}

// stride returns the stride along an axis. It is 0 for an axis that v lacks or that has
// length 1, which is all that broadcasting needs.
func (v view) stride(axis int) int {
	if axis >= len(v.shape) || v.shape[axis] == 1 {
		return 0
	}
	return v.strides[axis]
}

// reshaped returns v in another shape, if that needs no copy.
func (v view) reshaped(shape []int) (view, bool) {
	strides := make([]int, len(shape))
	runs := collapse(v.shape, v)
	var run axis
	for i := len(shape) - 1; i >= 0; i-- {
		if shape[i] == 1 {
			continue
		}
		if run.n <= 1 {
			run, runs = runs[len(runs)-1], runs[:len(runs)-1]
		}
		if run.n%shape[i] != 0 {
			return view{}, false
		}
		strides[i] = run.step[0]
		run.n, run.step[0] = run.n/shape[i], run.step[0]*shape[i]
	}
	return view{v.ref, shape, strides}, true
}

func (v view) rowMajor() bool {
	runs := collapse(v.shape, v)
	return len(runs) == 0 || len(runs) == 1 && runs[0].step[0] == 1
}

func (v view) transposed(order ...int) view {
	t := view{v.ref, make([]int, len(order)), make([]int, len(order))}
	for i, from := range order {
		t.shape[i], t.strides[i] = v.shape[from], v.stride(from)
	}
	return t
}

func (v view) broadcast(shape []int) view {
	b := view{v.ref, shape, make([]int, len(shape))}
	for i := range shape {
		b.strides[i] = v.stride(i)
	}
	return b
}

// window returns the part of v that has the given shape and begins at starts.
func (v view) window(starts, shape []int) view {
	for i, start := range starts {
		v.offset += start * v.stride(i)
	}
	v.shape = shape
	return v
}

// part returns entries start to start+n−1 along one axis.
func (v view) part(axis, start, n int) view {
	v.offset += start * v.stride(axis)
	v.shape = slices.Clone(v.shape)
	v.shape[axis] = n
	return v
}

// sliced applies the attributes of a Slice.
func (v view) sliced(attr, shape []int) view {
	s := v.window(attr[:len(shape)], shape).broadcast(shape)
	for i, step := range attr[len(shape):] {
		s.strides[i] *= step
	}
	return s
}

// viewKey is a view in a form that can key a map.
type viewKey struct {
	ref
	shape, strides [MaxRank]int
}

func (v view) key() viewKey {
	k := viewKey{ref: v.ref}
	for i, n := range v.shape {
		k.shape[i], k.strides[i] = n, v.stride(i)
	}
	return k
}
