package record

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"

	"github.com/doppel/doppel/learned/internal/tape"
)

// convolution is a 2-D convolution of images x [B, H, W, C] with a kernel w [KH, KW, C, F],
// which gives a result of the given shape [B, OH, OW, F].
type convolution struct {
	x, w  int
	shape []int
	// For each of the two directions: the stride, the zeros ahead of x, and how far apart the
	// pixels of x and the taps of w are spread.
	stride, before, spreadX, spreadW [2]int
}

func (f *function) ConvGeneral(input, kernel compute.Value, axes compute.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputDilations, kernelDilations []int, channelGroups, batchGroups int) (compute.Value, error) {
	if len(axes.InputSpatial) != 2 || max(channelGroups, batchGroups) > 1 {
		return nil, unsupported("a convolution that is grouped or not 2-D")
	}
	shape, err := shapeinference.ConvGeneral(f.shapeOf(input), f.shapeOf(kernel), axes, strides, paddings, inputDilations, kernelDilations, 1, 1)
	if err != nil {
		return nil, err
	}
	order := []int{axes.OutputBatch, axes.OutputSpatial[0], axes.OutputSpatial[1], axes.OutputChannels}
	c := convolution{
		x:       f.transpose(opOf(input), axes.InputBatch, axes.InputSpatial[0], axes.InputSpatial[1], axes.InputChannels),
		w:       f.transpose(opOf(kernel), axes.KernelSpatial[0], axes.KernelSpatial[1], axes.KernelInputChannels, axes.KernelOutputChannels),
		shape:   pick(shape.Dimensions, order),
		stride:  pairOrOnes(strides),
		spreadX: pairOrOnes(inputDilations),
		spreadW: pairOrOnes(kernelDilations),
	}
	for i, padding := range paddings {
		c.before[i] = padding[0]
	}
	var y int
	switch unit := [2]int{1, 1}; {
	case c.stride == unit && c.spreadX == unit && axes.InputChannels == 0:
		y = f.kernelGradient(c)
	case c.stride == unit && c.spreadW == unit && c.spreadX != unit:
		y = f.transposedConv(c)
	default:
		y = f.conv(c)
	}
	back := make([]int, len(order))
	for i, axis := range order {
		back[axis] = i
	}
	return like(input, f.transpose(y, back...))
}

func pairOrOnes(list []int) [2]int {
	pair := [2]int{1, 1}
	copy(pair[:], list)
	return pair
}

// fit returns images and attributes for a Conv with the given kernel and result sizes. It crops
// x where padding would be negative.
func (f *function) fit(x int, stride, before [2]int, kernel, result []int) (images int, attr []int) {
	attr = append(stride[:], 0, 0, 0, 0)
	shift, shape := make([]int, 4), slices.Clone(f.shape(x))
	for i := range 2 {
		after := (result[i]-1)*stride[i] + kernel[i] - before[i] - shape[1+i]
		if -stride[i] < after && after < 0 {
			after = 0 // no window reaches the extra pixels
		}
		attr[2+i], attr[4+i] = max(before[i], 0), max(after, 0)
		shift[1+i] = min(before[i], 0)
		shape[1+i] += min(before[i], 0) + min(after, 0)
		attr[i] = min(stride[i], attr[2+i]+shape[1+i]+attr[4+i])
	}
	return f.pad(x, shift, shape), attr
}

// conv lowers any convolution, by writing out the zeros that spreading stands for.
func (f *function) conv(c convolution) int {
	for i := range 2 {
		taps := slices.Clone(f.shape(c.w))
		taps[i] = (taps[i]-1)*c.spreadW[i] + 1
		c.w = f.pad(f.dilate(c.w, i, c.spreadW[i]-1), make([]int, 4), taps)
		c.x = f.dilate(c.x, 1+i, c.spreadX[i]-1)
	}
	x, attr := f.fit(c.x, c.stride, c.before, f.shape(c.w), c.shape[1:])
	return f.add(tape.Conv, c.shape, attr, x, c.w)
}

// kernelGradient lowers a convolution that sums over the first axis of its input, which is how
// GoMLX asks for a kernel's gradient: channels and batch trade places, and the gradient of the
// result is the kernel. The transposes here undo those of ConvGeneral.
func (f *function) kernelGradient(c convolution) int {
	x, dy := f.transpose(c.x, 3, 1, 2, 0), f.transpose(c.w, 2, 0, 1, 3)
	gradient := func(x, dy int, before [2]int) int {
		kernel := []int{c.shape[1], c.shape[2], f.shape(x)[3], f.shape(dy)[3]}
		x, attr := f.fit(x, c.spreadW, before, kernel, f.shape(dy)[1:])
		return f.add(tape.ConvKernelGrad, kernel, attr, x, dy)
	}
	// Vectors run along the channels of dy, so a few of them would leave most lanes idle. With no
	// stride, x and dy can trade places: Σ dy[q]·x[q+k] = Σ x[p]·dy[p−k].
	const fewFilters = 8
	if channels, filters := c.shape[0], c.shape[3]; c.spreadW == [2]int{1, 1} && filters <= fewFilters && filters < channels {
		mirrored := gradient(dy, x, [2]int{c.shape[1] - 1 - c.before[0], c.shape[2] - 1 - c.before[1]})
		return f.transpose(f.reverse(mirrored, 0, 1), 3, 0, 1, 2)
	}
	return f.transpose(gradient(x, dy, c.before), 2, 0, 1, 3)
}

// transposedConv lowers a convolution of spread images, such as the input gradient of a strided
// one, without multiplying by the zeros. With spread s, each of s×s neighbouring results meets
// its own share of the taps. The shares become extra output channels, and a shuffle interleaves them.
//
// Along one direction, pad the kernel ahead with s−1 zeros and call it v. The result at
// s·q + r + before is then Σⱼ x[q + j] · v[s·j + s−1−r].
func (f *function) transposedConv(c convolution) int {
	s, x, w := c.spreadX, f.shape(c.x), f.shape(c.w)
	var taps, blocks, lead, shift [2]int
	for i := range 2 {
		taps[i] = (w[i] + 2*s[i] - 2) / s[i]
		lead[i] = (max(c.before[i], 0) + s[i] - 1) / s[i]
		shift[i] = c.before[i] - s[i]*lead[i]
		blocks[i] = (c.shape[1+i] - shift[i] + s[i] - 1) / s[i]
	}
	v := f.pad(c.w, []int{s[0] - 1, s[1] - 1, 0, 0}, []int{taps[0] * s[0], taps[1] * s[1], w[2], w[3]})
	v = f.transpose(f.reverse(f.reshape(v, taps[0], s[0], taps[1], s[1], w[2], w[3]), 1, 3), 0, 2, 4, 1, 3, 5)
	shares := s[0] * s[1] * w[3]
	images, attr := f.fit(c.x, [2]int{1, 1}, lead, taps[:], blocks[:])
	y := f.add(tape.Conv, []int{x[0], blocks[0], blocks[1], shares}, attr, images, f.reshape(v, taps[0], taps[1], w[2], shares))
	y = f.transpose(f.reshape(y, x[0], blocks[0], blocks[1], s[0], s[1], w[3]), 0, 1, 3, 2, 4, 5)
	return f.pad(f.reshape(y, x[0], blocks[0]*s[0], blocks[1]*s[1], w[3]), []int{0, shift[0], shift[1], 0}, c.shape)
}
