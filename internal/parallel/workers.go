package parallel

import (
	"sync"
	"sync/atomic"
	"time"
)

// Linger is how long a goroutine stays awake with nothing to do. A step of gradient descent is two loops of a
// millisecond or less, and a core that has gone to sleep between them takes a tenth of that to wake. A tool that
// counts the goroutines at work sets it to 0, before any loop has run.
var Linger = 150 * time.Microsecond

var (
	// idle counts the workers that linger, less those for which a job is on its way through handed.
	idle   atomic.Int64
	handed = make(chan func(), 64)
)

// together runs work on so many goroutines, the caller's among them, and returns when all are done.
func together(count int, work func()) {
	var others sync.WaitGroup
	var left atomic.Int64
	job := func() {
		work()
		left.Add(-1)
		others.Done()
	}
	for range count - 1 {
		others.Add(1)
		left.Add(1)
		if takeIdle() {
			handed <- job
		} else {
			go serve(job)
		}
	}
	work()
	lingerUntil(func() bool { return left.Load() == 0 })
	others.Wait()
}

// serve runs a job, and any that are then handed to it.
func serve(job func()) {
	arrived := func() bool {
		select {
		case job = <-handed:
			return true
		default:
			return false
		}
	}
	for {
		job()
		if idle.Add(1); lingerUntil(arrived) {
			continue
		}
		if takeIdle() {
			return
		}
		job = <-handed
	}
}

// takeIdle counts one idle worker less, if there is any.
func takeIdle() bool {
	for n := idle.Load(); n > 0; n = idle.Load() {
		if idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// lingerUntil reports whether done came true in time.
func lingerUntil(done func() bool) bool {
	for since := time.Now(); !done(); {
		if time.Since(since) >= Linger {
			return false
		}
	}
	return true
}
