// Package parallel is the loop that spreads work over the cores.
//
// Which core does a job is left to chance. So for a result that is the same on any number of cores,
// cut the work by its size alone, let each job write to a place of its own, and sum those in order.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls job with each of 0 to n−1, on all cores, and returns when all are done. Jobs begin in
// order, so the longest should come first. Loops may be nested.
func For(n int, job func(i int)) {
	With(n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) { job(i) })
}

// With is [For] with scratch memory. Each goroutine that gets a job calls scratch once, and lends
// the result to each of its jobs.
func With[S any](n int, scratch func() S, job func(own S, i int)) {
	var begun atomic.Int64
	next := func() int { return int(begun.Add(1)) - 1 }
	work := func() {
		i := next()
		if i >= n {
			return
		}
		for own := scratch(); i < n; i = next() {
			job(own, i)
		}
	}
	together(min(n, runtime.GOMAXPROCS(0)), work)
}

// Spans cuts 0 to n−1 into spans of the given length, the last of which may be shorter, and calls
// job with each, on all cores. A span leaves out to.
func Spans(n, length int, job func(from, to int)) {
	For((n+length-1)/length, func(i int) { job(i*length, min(n, (i+1)*length)) })
}

// Try is [For] with jobs that may fail. None begins after one has failed, and the error is that
// of the first in order to fail, as in a plain loop.
func Try(n int, job func(i int) error) error {
	var mutex sync.Mutex
	var failure error
	var first atomic.Int64
	first.Store(int64(n))
	For(n, func(i int) {
		if int64(i) > first.Load() {
			return
		}
		if err := job(i); err != nil {
			mutex.Lock()
			defer mutex.Unlock()
			if int64(i) < first.Load() {
				first.Store(int64(i))
				failure = err
			}
		}
	})
	return failure
}

// Ahead is how many steps of a search to take at once, when the last may prove needless. It is 1 unless
// there are cores to spare. A result must not depend on it.
func Ahead() int {
	const plenty = 4
	if runtime.GOMAXPROCS(0) < plenty {
		return 1
	}
	return 2
}
