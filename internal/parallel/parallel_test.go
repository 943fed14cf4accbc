package parallel

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestSpansCoverEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, n := range []int{0, 1, 7, 8, 100} {
		visits := make([]int, n)
		Spans(n, 7, func(from, to int) {
			For(to-from, func(i int) { visits[from+i]++ })
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("visits to %d: %v", n, visits)
		}
	}
}

func TestScratchIsLentToOneJobAtATime(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	With(100, func() *int { return new(int) }, func(own *int, i int) {
		*own = i
		runtime.Gosched()
		if *own != i {
			t.Errorf("job %d shares its scratch with job %d", i, *own)
		}
	})
}

func TestTryGivesTheFirstErrorInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	laterFailed := make(chan struct{})
	err := Try(100, func(i int) error {
		switch i {
		case 3:
			<-laterFailed
		case 5:
			defer close(laterFailed)
		default:
			return nil
		}
		return fmt.Errorf("job %d", i)
	})
	if fmt.Sprint(err) != "job 3" {
		t.Errorf("got %v", err)
	}
}

func TestNoJobIsLostAsWorkersLingerAndLeave(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var done atomic.Int64
	const loops = 300
	for loop := range loops {
		For(3, func(int) { For(5, func(int) { done.Add(1) }) })
		if got := done.Load(); got != 15*int64(loop+1) {
			t.Fatalf("%d jobs are done after loop %d", got, loop)
		}
		time.Sleep(Linger * time.Duration(loop%4) / 2)
	}
}
