package record_test

import (
	"testing"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/record"
	"github.com/doppel/doppel/learned/train/internal/record/recordtest"
)

// workload is a function of the size and kind that models and their training run.
type workload struct {
	f             func(data, weights []node) node
	data, weights [][]int
}

// mlp takes a matrix and a bias for each layer.
func mlp(x node, weights []node) node {
	for i := 0; i < len(weights); i += 2 {
		if i > 0 {
			x = activation.Swish(x)
		}
		x = nn.Dense(x, weights[i], weights[i+1], compute.DenseLayoutInputOutputs)
	}
	return x
}

func layers(widths ...int) (shapes [][]int) {
	for i, n := range widths[1:] {
		shapes = append(shapes, []int{widths[i], n}, []int{n})
	}
	return shapes
}

func part(x node, axis, from, to int) node {
	return graph.SliceAxis(x, axis, graph.AxisRange(from, to))
}

// rollout integrates q″ = mlp(q, q′), with three evaluations a step.
func rollout(batch, width, steps int) workload {
	plus := func(x node, k float64, y node) node { return graph.Add(x, graph.MulScalar(y, k)) }
	return workload{func(data, weights []node) node {
		accel := func(q, v node) node {
			scaled := graph.Concatenate([]node{graph.MulScalar(graph.AddScalar(q, 0.1), 0.7), graph.MulScalar(v, 3)}, 1)
			return graph.MulScalar(mlp(scaled, weights), 0.01)
		}
		q, v := part(data[0], 1, 0, 6), part(data[0], 1, 6, 12)
		for range steps {
			a1 := accel(q, v)
			a2 := accel(plus(plus(q, 0.5, v), 0.125, a1), plus(v, 0.5, a1))
			a3 := accel(plus(graph.Add(q, v), 0.5, a2), plus(graph.Sub(v, a1), 2, a2))
			q, v = plus(graph.Add(q, v), 1.0/6, plus(a1, 2, a2)), plus(v, 1.0/6, plus(graph.Add(a1, a3), 4, a2))
		}
		return graph.Concatenate([]node{q, v}, 1)
	}, [][]int{{batch, 12}}, layers(12, width, width, width, 6)}
}

// encoder finds three keypoints in each frame.
func encoder(frames, size, channels int) workload {
	cells := size / 8
	return workload{func(data, w []node) node {
		x := graph.ReduceMean(graph.Reshape(graph.Sub(data[0], data[1]), frames, size/2, 2, size/2, 2, 3), 2, 4)
		x = graph.Convolve(x, w[0]).Strides(4).PaddingPerDim([][2]int{{4, 4}, {4, 4}}).Done()
		x = graph.Convolve(activation.Swish(graph.Add(x, w[1])), w[2]).PadSame().Done()
		x = graph.Convolve(activation.Swish(graph.Add(x, w[3])), w[4]).PadSame().Done()
		heat := graph.Softmax(graph.Transpose(graph.Reshape(x, frames, cells*cells, 3), 1, 2))
		return graph.MatMul(graph.Reshape(heat, 3*frames, cells*cells), data[2])
	}, [][]int{{frames, size, size, 3}, {1, size, size, 3}, {cells * cells, 2}}, [][]int{
		{12, 12, 3, channels}, {1, cells, cells, channels}, {3, 3, channels, channels}, {1, 1, 1, channels}, {3, 3, channels, 3},
	}}
}

// painter colours pixels by their distances to segments. The layers see a column for each pixel
// or, if pixelMajor, a row.
func painter(segments, frames, pixels int, pixelMajor bool) workload {
	each, at := []int{segments, frames, 1}, []int{1, frames, pixels}
	return workload{func(data, w []node) node {
		ex, ey, rx, ry := w[0], w[1], graph.Sub(data[0], w[2]), graph.Sub(data[1], w[3])
		dot := func(ax, ay, bx, by node) node { return graph.Add(graph.Mul(ax, bx), graph.Mul(ay, by)) }
		along := graph.ClipScalar(graph.Div(dot(rx, ry, ex, ey), graph.AddScalar(dot(ex, ey, ex, ey), 0.01)), 0, 1)
		dx, dy := graph.Sub(rx, graph.Mul(along, ex)), graph.Sub(ry, graph.Mul(along, ey))
		falloff := func(k node) node {
			return graph.Reciprocal(graph.OnePlus(graph.Mul(graph.Exp(k), dot(dx, dy, dx, dy))))
		}
		near, far := falloff(w[4]), graph.MulScalar(falloff(w[5]), 2)
		side := graph.Mul(far, graph.AddScalar(graph.MulScalar(along, 2), -1))
		x := graph.Reshape(graph.Concatenate([]node{graph.MulScalar(near, 4), far, side, data[0], data[1]}, 0), -1, frames*pixels)
		if pixelMajor {
			return mlp(graph.Transpose(x, 0, 1), w[6:])
		}
		for i := 6; i < len(w); i += 2 {
			if i > 6 {
				x = activation.Swish(x)
			}
			x = graph.Add(graph.MatMul(graph.Transpose(w[i], 0, 1), x), graph.InsertAxes(w[i+1], -1))
		}
		return graph.Transpose(x, 0, 1)
	}, [][]int{at, at}, append([][]int{each, each, each, each, each, each}, layers(3*segments+2, 32, 32, 4)...)}
}

// muon orthogonalises a matrix by Newton–Schulz iterations.
func muon(size int) workload {
	return workload{f: func(data, _ []node) node {
		x := graph.Div(data[0], graph.L2Norm(data[0]))
		for range 5 {
			a := graph.Einsum("ik,jk->ij", x, x)
			b := graph.Add(graph.MulScalar(graph.MatMul(a, a), 2.0315), graph.MulScalar(a, -4.775))
			x = graph.Add(graph.MulScalar(x, 3.4445), graph.MatMul(b, x))
		}
		return x
	}, data: [][]int{{size, size}}}
}

// inference returns the workload with constant weights.
func (w workload) inference() (record.Func, [][]int) {
	return func(g *graph.Graph, data []node) []node {
		var weights []node
		for i, values := range recordtest.Inputs(w.weights...) {
			weights = append(weights, graph.MulScalar(graph.Reshape(graph.Const(g, values), w.weights[i]...), 0.2))
		}
		return []node{w.f(data, weights)}
	}, w.data
}

// training returns the gradients of the workload's mean square, with the weights as inputs.
func (w workload) training() (record.Func, [][]int) {
	return func(_ *graph.Graph, in []node) []node {
		var weights []node
		for _, weight := range in[len(w.data):] {
			weights = append(weights, graph.MulScalar(weight, 0.2))
		}
		return autodiff.Gradient(graph.ReduceAllMean(graph.Square(w.f(in, weights))), weights...)
	}, append(w.data, w.weights...)
}

func TestWorkloadsMatchGoMLX(t *testing.T) {
	for name, mode := range map[string]func() (record.Func, [][]int){
		"step":                rollout(1, 96, 1).inference,
		"steps":               rollout(19, 128, 1).inference,
		"rollout training":    rollout(16, 80, 2).training,
		"encode":              encoder(1, 32, 16).inference,
		"encoder training":    encoder(3, 32, 8).training,
		"paint":               painter(6, 1, 5000, false).inference,
		"painter training":    painter(3, 4, 50, false).training,
		"pixel-major painter": painter(3, 4, 50, true).training,
		"muon":                muon(20).inference,
	} {
		t.Run(name, func(t *testing.T) {
			fn, shapes := mode()
			recordtest.Match(t, fn, shapes...)
		})
	}
}

// BenchmarkWorkloads runs on the kernels that DOPPEL_KERNELS names. Besides the mean time it gives
// the least, which other load on the machine disturbs less.
func BenchmarkWorkloads(b *testing.B) {
	for _, c := range []struct {
		name string
		mode func() (record.Func, [][]int)
	}{
		{"step/96", rollout(1, 96, 1).inference},
		{"step/128", rollout(1, 128, 1).inference},
		{"step/128x256", rollout(256, 128, 1).inference},
		{"encode", encoder(1, 128, 16).inference},
		{"paint/features", painter(6, 1, 16384, false).inference},
		{"paint/pixels", painter(6, 1, 16384, true).inference},
		{"train/rollout/12", rollout(128, 128, 4).training},
		{"train/rollout/96", rollout(64, 128, 32).training},
		{"train/muon", muon(128).inference},
		{"train/encoder/16", encoder(30, 128, 16).training},
		{"train/encoder/32", encoder(30, 128, 32).training},
		{"train/painter/features", painter(6, 18, 256, false).training},
		{"train/painter/pixels", painter(6, 18, 256, true).training},
	} {
		b.Run(c.name, func(b *testing.B) {
			fn, shapes := c.mode()
			recorded, err := record.Tape(fn, shapes...)
			if err != nil {
				b.Fatal(err)
			}
			program, err := tape.Compile(recorded)
			if err != nil {
				b.Fatal(err)
			}
			m := program.NewMachine()
			for i, input := range recordtest.Inputs(shapes...) {
				copy(m.Input(i), input)
			}
			least := time.Hour
			for b.Loop() {
				start := time.Now()
				m.Run()
				least = min(least, time.Since(start))
			}
			b.ReportMetric(least.Seconds()*1e6, "least-µs")
		})
	}
}
