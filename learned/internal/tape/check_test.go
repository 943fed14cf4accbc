package tape

import (
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

func TestCompileRefusesBadTapes(t *testing.T) {
	row, most := []int{3}, []int{MaxElements}
	edited := func(edit func(*Tape)) *Tape {
		tape := single(Op{Kind: Neg, Shape: row}, row)
		edit(tape)
		return tape
	}
	square := []int{1 << 13, 1 << 13}
	for want, tape := range map[string]*Tape{
		"op 1 (Kind(200)): unknown kind":     edited(func(t *Tape) { t.Ops[1].Kind = 200 }),
		"operand 1 is not an earlier op":     edited(func(t *Tape) { t.Ops[1].In[0] = 1 }),
		"output 2 is not one of the 2 ops":   edited(func(t *Tape) { t.Outputs[0] = 2 }),
		"do not list each Input op once":     edited(func(t *Tape) { t.Inputs[0] = 1 }),
		"more than the limit of 262144":      edited(func(t *Tape) { t.Outputs = make([]int, MaxOps+1) }),
		"cannot take 1 operands":             single(Op{Kind: Add, Shape: row}, row),
		"holds 1 values, not 3":              single(Op{Kind: Const, Shape: row, Data: []float32{1}}),
		"shape [0] is empty":                 single(Op{Kind: Const, Shape: []int{0}}),
		"has more than 134217728 elements":   single(Op{Kind: Const, Shape: []int{1 << 30, 1 << 30, 16}}),
		"9 axes":                             single(Op{Kind: Const, Shape: slices.Repeat([]int{1}, 9)}),
		"[[3]] with attributes [1 1] cannot": single(Op{Kind: Slice, Shape: row, Attr: []int{1, 1}}, row),
		"too many or too large":              single(Op{Kind: Slice, Shape: row, Attr: []int{0, 1 << 30}}, row),
		"a run takes 5.51e+11 operations":    single(Op{Kind: MatMul, Shape: square, Attr: []int{0, 0}}, square, square),
		"a run needs 1536 MiB":               single(Op{Kind: Add, Shape: most}, most, most),
	} {
		if _, err := Compile(tape); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestKindsKeepTheirNames(t *testing.T) {
	var read Kind
	for _, kind := range Kinds() {
		name, _ := kind.MarshalText()
		if err := read.UnmarshalText(name); err != nil || read != kind {
			t.Errorf("%v is read back as %v, %v", kind, read, err)
		}
	}
	if read.UnmarshalText([]byte("Erf")) == nil {
		t.Error("an unknown name is accepted")
	}
}

func TestUnknownKernelsAreAnError(t *testing.T) {
	t.Setenv("DOPPEL_KERNELS", "mmx")
	if _, err := Compile(&Tape{}); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("the error is %v, want one that lists the choices", err)
	}
}

// checkDamagedTape changes a few numbers of a valid tape. If Check passes it, it must compile and run.
func checkDamagedTape(t *testing.T, seed uint64) {
	r := newRandomTape(seed)
	for range 100 {
		damaged := r.Tape
		damaged.Ops = slices.Clone(r.Ops)
		op := &damaged.Ops[r.IntN(len(r.Ops))]
		if r.IntN(4) == 0 {
			op.Kind = Kind(r.IntN(int(kindCount) + 1))
		}
		list := []*[]int{&op.In, &op.Shape, &op.Attr, &damaged.Inputs, &damaged.Outputs}[r.IntN(5)]
		value := []int{-1, 0, 1, 2, r.IntN(len(r.Ops)), MaxElements, -MaxElements}[r.IntN(7)]
		at := r.IntN(len(*list) + 1)
		*list = slices.Replace(slices.Clone(*list), at, min(at+r.IntN(2), len(*list)), []int{value}[:r.IntN(2)]...)
		if damaged.Check() == nil && damaged.Work() < 1e7 {
			sets := kernel.Sets()
			machineFor(t, &damaged, sets[r.IntN(len(sets))]).Run()
		}
	}
}

func TestDamagedTapesAreRefusedOrSafe(t *testing.T) {
	for seed := range uint64(100) {
		checkDamagedTape(t, seed)
	}
}

func FuzzDamagedTapes(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Fuzz(checkDamagedTape)
}
