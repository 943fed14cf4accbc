package recipe

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// descend runs two tasks that draw a weight from a random start towards random numbers, and gives
// where it ends. scored is called at each checkpoint.
func descend(j *Job, scored func()) (float32, error) {
	w := nets.Normal(j.Rand, 1, 1)
	objective := func(int) fit.Objective {
		return fit.Objective{
			Feeds: []fit.Feed{{Shape: []int{1}}},
			Draw:  func(rng *rand.Rand, _ float64, slots []fit.Slot) { slots[0].Values[0] = 5 + rng.Float32() },
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				return nets.MeanSquare(graph.Sub(s.Node(w), feeds[0]))
			},
		}
	}
	for range 2 {
		_, err := j.Fit(fit.Task{
			Stage: "descending", Cost: 1, Weights: []*nets.Weight{w}, Rate: 0.01, Phases: []fit.Phase{{Steps: 40, Batch: 2, Objective: objective}},
			HeldOut: func() float64 { scored(); return -float64(w.Values[0]) },
		})
		if err != nil {
			return 0, err
		}
	}
	return w.Values[0], nil
}

func TestASubJobsResultComesFromItsKeyAlone(t *testing.T) {
	// train runs a sub-job for each letter, and is stopped at the given checkpoint.
	train := func(keys string, cores int, journal *fit.Journal, stopAt int32) (ends [3]float32, checkpoints int32) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		j := NewJob(ctx, dataset.Split{}, &fit.Trainer{Journal: journal}, Watchers{})
		var subs []*Job
		for _, key := range keys {
			subs = append(subs, j.Sub(string(key)))
		}
		var count atomic.Int32
		if err := j.SideBySide(subs, func(i int, sub *Job) (err error) {
			ends[keys[i]-'a'], err = descend(sub, func() {
				if count.Add(1) == stopAt {
					stop()
				}
			})
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return ends, count.Load()
	}
	want, all := train("abc", 1, nil, -1)
	if want[0] == want[1] {
		t.Error("two keys gave one result")
	}
	if got, _ := train("cab", 3, nil, -1); got != want {
		t.Errorf("another order on three cores gives %v, want %v", got, want)
	}
	path := filepath.Join(t.TempDir(), "journal")
	if got, _ := train("abc", 3, fit.NewJournal(path, ""), all/2); got == want {
		t.Fatal("the stopped training ran to its end")
	}
	journal, err := fit.OpenJournal(path, "")
	if err != nil {
		t.Fatal(err)
	}
	if got, rest := train("cba", 2, journal, -1); got != want || rest > all-all/2 {
		t.Errorf("resuming gives %v after %d more of %d checkpoints, want %v", got, rest, all, want)
	}
}

func TestAKeyThatIsUsedAgainIsNotAnsweredByTheJournal(t *testing.T) {
	j := NewJob(t.Context(), dataset.Split{}, &fit.Trainer{Journal: fit.NewJournal(filepath.Join(t.TempDir(), "journal"), "")}, Watchers{})
	for i := range 2 {
		trained := false
		if _, err := descend(j.Sub("a"), func() { trained = true }); err != nil || !trained {
			t.Errorf("sub-job %d was not trained, with the error %v", i, err)
		}
	}
}

func TestAnErrorStopsTheOtherSubJobs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	j, failure := NewJob(t.Context(), dataset.Split{}, &fit.Trainer{}, Watchers{}), errors.New("failed")
	err := j.SideBySide([]*Job{j.Sub("waits"), j.Sub("fails"), j.Sub("is never begun")}, func(i int, sub *Job) error {
		switch i {
		case 1:
			return failure
		case 2:
			t.Error("a sub-job began after the error")
		}
		<-sub.Context.Done()
		return sub.Context.Err()
	})
	if err != failure || j.Context.Err() != nil {
		t.Errorf("the error is %v, and that of the job's context %v", err, j.Context.Err())
	}
}

func TestProgressKeepsToSharesAndNeverFalls(t *testing.T) {
	var got []float64
	j := NewJob(t.Context(), dataset.Split{}, &fit.Trainer{}, Watchers{Progress: func(p Progress) { got = append(got, p.Done) }})
	first, second := j.Sub("first").Share(0.5), j.Sub("second").Share(0.25)
	for _, step := range []func(){
		func() { first.Expect(2); first.Spend(1) },
		func() { first.Expect(8) },
		func() { first.Sub("part").Spend(4) },
		second.Finish,
		func() { first.Spend(100) },
	} {
		step()
		j.Announce("working")
	}
	if want := []float64{0.25, 0.25, 0.375, 0.625, 0.75}; !slices.Equal(got, want) {
		t.Errorf("the progress is %v, want %v", got, want)
	}
}

func TestOnlyNotesThatArePassedOnAreShown(t *testing.T) {
	var shown []string
	j := NewJob(t.Context(), dataset.Split{}, &fit.Trainer{}, Watchers{Progress: func(p Progress) { shown = append(shown, p.Note) }})
	winner, loser := j.Sub("winner"), j.Sub("loser")
	winner.On(dataset.Split{}).Note("won")
	loser.Note("lost")
	j.Note("judged")
	winner.PassNotes()
	if !slices.Equal(shown, []string{"judged", "won"}) || !slices.Equal(loser.Notes(), []string{"lost"}) {
		t.Errorf("%q were shown, and the loser holds %q", shown, loser.Notes())
	}
}
