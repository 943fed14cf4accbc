package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// sineTask fits a network to y = sin(3x), from a table of (x, y).
func sineTask(t *testing.T, steps int) Task {
	table := &numeric.Table{Width: 2}
	for x := -1.0; x < 1; x += 0.002 {
		table.Floats = append(table.Floats, float32(x), float32(math.Sin(3*x)))
	}
	net := nets.NewMLP(rand.New(rand.NewPCG(1, 1)), 1, 16, 16, 1)
	objective := func(samples int) Objective {
		return Objective{
			Feeds: []Feed{{Shape: []int{samples, 2}, Table: table}},
			Draw: func(rng *rand.Rand, _ float64, slots []Slot) {
				for i := range slots[0].Rows {
					slots[0].Rows[i] = int32(rng.IntN(table.Len()))
				}
			},
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				x, y := nets.Halves(feeds[0])
				return graph.ReduceAllMean(graph.Square(graph.Sub(net.Apply(s, x), y)))
			},
		}
	}
	heldOut, err := MeanLoss(net.Weights(), objective(100), 2)
	if err != nil {
		t.Fatal(err)
	}
	return Task{Stage: "sine", Weights: net.Weights(), Rate: 0.02, HeldOut: heldOut, Phases: []Phase{
		{Steps: steps / 2, Batch: 32, Objective: objective}, {Steps: steps / 2, Batch: 64, Objective: objective},
	}}
}

func mustFit(ctx context.Context, t *testing.T, trainer *Trainer, task Task) float64 {
	t.Helper()
	score, err := trainer.Fit(ctx, "sine", task)
	if err != nil {
		t.Fatal(err)
	}
	return score
}

func sameWeights(a, b Task) bool {
	return slices.EqualFunc(Snapshot(a.Weights), Snapshot(b.Weights), slices.Equal)
}

func TestFitLearnsASineOnEachEngine(t *testing.T) {
	for name, device := range map[string]*Device{"tapes": nil, "GoMLX backend": goDevice(t)} {
		if mse := mustFit(t.Context(), t, &Trainer{Device: device}, sineTask(t, 400)); mse > 2e-4 {
			t.Errorf("%s: mean squared error %g; the mean alone has 0.5", name, mse)
		}
	}
}

func TestResultDependsOnTheSeedAndNotOnTheCores(t *testing.T) {
	train := func(seed uint64, cores int) Task {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		task := sineTask(t, 60)
		mustFit(t.Context(), t, &Trainer{Seed: seed}, task)
		return task
	}
	if !sameWeights(train(1, 1), train(1, 3)) {
		t.Error("one core and three give different weights")
	}
	if sameWeights(train(1, 2), train(2, 2)) {
		t.Error("two seeds give the same weights")
	}
}

func TestResumedTrainingEndsLikeAnUnbrokenOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	// train runs three tasks, and is interrupted at the given checkpoint.
	train := func(journal *Journal, stopAt int) Task {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		trainer, task := &Trainer{Journal: journal}, sineTask(t, 100)
		heldOut := task.HeldOut
		task.HeldOut = func() float64 {
			if stopAt--; stopAt == 0 {
				stop()
			}
			return heldOut()
		}
		for _, key := range []string{"a", "b", "c"} {
			if _, err := trainer.Fit(ctx, key, task); err != nil {
				t.Fatal(err)
			}
		}
		return task
	}
	unbroken := train(nil, -1)
	if sameWeights(unbroken, train(NewJournal(path, "sine"), 30)) {
		t.Fatal("the interrupted training ran to its end")
	}
	if _, err := OpenJournal(path, "cosine"); err == nil {
		t.Error("opened the journal of another training")
	}
	journal, err := OpenJournal(path, "sine")
	if err != nil {
		t.Fatal(err)
	}
	if !sameWeights(unbroken, train(journal, -1)) {
		t.Error("the resumed training ends with other weights")
	}
}

func TestFitKeepsTheBestCheckpoint(t *testing.T) {
	task := sineTask(t, 40)
	var best [][]float32
	calls := 0.0
	task.HeldOut = func() float64 {
		if calls++; calls == 5 {
			best = Snapshot(task.Weights)
		}
		return math.Abs(calls - 5)
	}
	if score := mustFit(t.Context(), t, &Trainer{}, task); score != 0 || !slices.EqualFunc(best, Snapshot(task.Weights), slices.Equal) {
		t.Errorf("score %v, and the weights are not those of the fifth checkpoint", score)
	}
}

func TestLossThatIsNeverFiniteIsAnError(t *testing.T) {
	task := sineTask(t, 40)
	task.Weights[0].Values[0] = float32(math.NaN())
	if _, err := (&Trainer{}).Fit(t.Context(), "sine", task); err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("got %v, want an error that names NaN", err)
	}
}

func TestOneGradientOfNaNDoesNotEndTraining(t *testing.T) {
	const steps = 400
	// Steps count from 1, and a checkpoint follows the second of these.
	for _, spoiled := range []int{steps/checkpoints - 1, steps / checkpoints} {
		task, draws := sineTask(t, steps), 0
		o := task.Phases[0].Objective(32)
		faulty := Objective{
			Feeds: append(o.Feeds, Feed{Shape: []int{1}}),
			Draw: func(rng *rand.Rand, progress float64, slots []Slot) {
				o.Draw(rng, progress, slots)
				draws++
				slots[1].Values[0] = float32(min(1, max(draws-spoiled, spoiled-draws)))
			},
			// The root of 0 has no slope.
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				return graph.Sqrt(graph.Mul(o.Loss(s, feeds), graph.Reshape(feeds[1])))
			},
		}
		task.Phases[0].Shards, task.Phases[0].Objective = 1, func(int) Objective { return faulty }
		if mse := mustFit(t.Context(), t, &Trainer{}, task); mse > 1e-3 {
			t.Errorf("after NaN at step %d, the mean squared error is %g", spoiled, mse)
		}
	}
}

func TestIteratedBasisFindsEigenvectors(t *testing.T) {
	covariance := &nets.Weight{Shape: []int{2, 2}, Values: []float32{2, 1, 1, 2}}
	basis := &nets.Weight{Shape: []int{2, 2}, Values: []float32{1, 0, 0, 1}}
	for range 20 {
		iterateBasis(basis, covariance)
	}
	const r = math.Sqrt2 / 2
	if d := relativeDistance(basis.Values, []float32{r, r, -r, r}); d > 1e-6 {
		t.Errorf("basis %v is %g from the diagonals", basis.Values, d)
	}
}
