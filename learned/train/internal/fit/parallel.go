package fit

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls job with each of 0 to n−1, on all cores, and returns when all are done.
func Parallel(n int, job func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
