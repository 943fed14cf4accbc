package tape

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

var nan = float32(math.NaN())

func machineFor(t *testing.T, tape *Tape, set *kernel.Set) *Machine {
	t.Helper()
	p, err := CompileFor(tape, set)
	if err != nil {
		t.Fatal(err)
	}
	return p.NewMachine()
}

// check runs the tape twice in memory full of NaN, where any stray read shows.
func (r *randomTape) check(t *testing.T) { r.checkAs(t, &r.Tape) }

// checkAs runs a tape that should compute the same.
func (r *randomTape) checkAs(t *testing.T, same *Tape) {
	for _, set := range kernel.Sets() {
		m := machineFor(t, same, set)
		for i := range m.memory {
			m.memory[i] = nan
		}
		for i, x := range r.Inputs {
			copy(m.Input(i), r.values[x].data)
		}
		m.Run()
		m.Run()
		for i, x := range r.Outputs {
			if !slices.Equal(m.Output(i), r.values[x].data) {
				t.Fatalf("%s kernels: op %d, %v %v, is wrong", set.Name, x, r.Ops[x].Kind, r.Ops[x].Shape)
			}
			clear(m.Output(i))
		}
		for i, x := range r.Inputs {
			if !slices.Equal(m.Input(i), r.values[x].data) {
				t.Fatalf("%s kernels: input %d has changed", set.Name, i)
			}
		}
	}
}

func TestRandomTapesMatchTheDefinitions(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint(seed), newRandomTape(seed).check)
	}
}

func FuzzRandomTapes(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Fuzz(func(t *testing.T, seed uint64) { newRandomTape(seed).check(t) })
}

// single returns a tape of one op, whose operands are inputs.
func single(op Op, inputShapes ...[]int) *Tape {
	t := &Tape{Outputs: []int{len(inputShapes)}}
	for i, shape := range inputShapes {
		t.Ops, t.Inputs = append(t.Ops, Op{Kind: Input, Shape: shape}), append(t.Inputs, i)
	}
	op.In = slices.Clone(t.Inputs)
	t.Ops = append(t.Ops, op)
	return t
}

// TestKernelsMatchThePortableOnes covers every pair of some awkward numbers, and a sweep.
func TestKernelsMatchThePortableOnes(t *testing.T) {
	inf := float32(math.Inf(1))
	awkward := []float32{0, 1, -1, 0.5, 1.5, -2.5, 1e-30, -1e-5, 1e-3, 20, -20, 87, -80, 100, -200, 12345.678, 9e5, inf, -inf, nan}
	var a, b []float32
	for _, x := range awkward {
		for _, y := range awkward {
			a, b = append(a, x), append(b, y)
		}
	}
	for x := float32(-30); x < 30; x += 0.0137 {
		a, b = append(a, x), append(b, 1-x)
	}
	sets, shape := kernel.Sets(), []int{len(a)}
	for _, kind := range slices.DeleteFunc(Kinds(), func(k Kind) bool { return !k.Elementwise() }) {
		// These cross zero away from the origin, where only an absolute bound can hold.
		absolute := map[Kind]float64{Sin: 2e-7, Cos: 2e-7, SiLUGrad: 3e-5}[kind]
		var want []float32
		for _, set := range slices.Backward(sets) {
			m := machineFor(t, single(Op{Kind: kind, Shape: shape}, slices.Repeat([][]int{shape}, kinds[kind].arity)...), set)
			for i, input := range [][]float32{a, b, a}[:kinds[kind].arity] {
				copy(m.Input(i), input)
			}
			if m.Run(); want == nil {
				want = m.Output(0)
			}
			for i, got := range m.Output(0) {
				near := math.Abs(float64(got-want[i])) <= 5e-7*math.Abs(float64(want[i]))+absolute && !math.IsInf(float64(want[i]), 0)
				if !near && got != want[i] && (got == got || want[i] == want[i]) {
					t.Errorf("%s kernels: %v(%v, %v) = %v, want %v", set.Name, kind, a[i], b[i], got, want[i])
					break
				}
			}
		}
	}
}

func TestNaNPropagatesThroughReductions(t *testing.T) {
	const n = 2*kernel.ArgMinBlock + 23
	for _, set := range kernel.Sets() {
		for _, op := range []Op{
			{Kind: ReduceSum, Shape: []int{1}, Attr: []int{0}},
			{Kind: ReduceMax, Shape: []int{1}, Attr: []int{0}},
			{Kind: ArgMin, Shape: []int{1}},
			{Kind: Softmax, Shape: []int{n}},
		} {
			m := machineFor(t, single(op, []int{n}), set)
			for i := range n {
				clear(m.Input(0))
				m.Input(0)[i] = nan
				if m.Run(); m.Output(0)[0] == m.Output(0)[0] {
					t.Fatalf("%s kernels: %v lost a NaN at %d", set.Name, op.Kind, i)
				}
			}
		}
	}
}

func TestGatherClampsAnyIndex(t *testing.T) {
	m := machineFor(t, single(Op{Kind: Gather, Shape: []int{5, 1}}, []int{3, 1}, []int{5}), kernel.Sets()[0])
	copy(m.Input(0), []float32{10, 11, 12})
	copy(m.Input(1), []float32{-1e30, 1.9, 3, float32(math.Inf(1)), nan})
	m.Run()
	if y := m.Output(0); !slices.Equal(y[:4], []float32{10, 11, 12, 12}) || y[4] == y[4] {
		t.Errorf("the rows are %v", y)
	}
}

func TestDenormalsAreFlushedOnlyDuringARun(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("this processor cannot flush them")
	}
	m := machineFor(t, single(Op{Kind: Mul}, nil, nil), kernel.Sets()[0])
	a, b := m.Input(0), m.Input(1)
	a[0], b[0] = 1e-30, 1e-10
	m.Run()
	if m.Output(0)[0] != 0 || a[0]*b[0] == 0 {
		t.Errorf("the product is %v in a run and %v after it", m.Output(0)[0], a[0]*b[0])
	}
}

func TestRunAllocatesNothing(t *testing.T) {
	for seed := range uint64(20) {
		m := machineFor(t, &newRandomTape(seed).Tape, kernel.Sets()[0])
		if n := testing.AllocsPerRun(3, m.Run); n != 0 {
			t.Errorf("seed %d: a run allocates %v times", seed, n)
		}
	}
}

func TestAChainOfOpsWorksInPlace(t *testing.T) {
	shape := []int{512}
	chain := single(Op{Kind: Exp, Shape: shape}, shape)
	for i := 1; i < 50; i++ {
		chain.Ops, chain.Outputs = append(chain.Ops, Op{Kind: Sin, Shape: shape, In: []int{i}}), []int{i + 1}
	}
	if got := machineFor(t, chain, kernel.Sets()[0]).program.memory; got != 2*512 {
		t.Errorf("the machine holds %d values, want an input and an output of 512", got)
	}
}

func TestMachinesShareMemory(t *testing.T) {
	small := machineFor(t, single(Op{Kind: Neg}, nil), kernel.Sets()[0]).program
	large := machineFor(t, single(Op{Kind: Neg, Shape: []int{99}}, []int{99}), kernel.Sets()[0]).program
	machines := NewMachines(small, nil, large)
	machines[2].Input(0)[98] = 3
	machines[2].Run()
	if machines[1] != nil || machines[2].Output(0)[98] != -3 || &machines[0].Input(0)[0] != &machines[2].Input(0)[0] {
		t.Error("the machines do not work in one block")
	}
}
