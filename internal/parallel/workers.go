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
	handed = make(chan func() bool, 64)
)

// together runs work on so many goroutines, the caller's among them, and returns when all are done. A job that
// begins only after the caller has finished shows that no core is spare, so nothing lingers for it or after it.
func together(count int, work func()) {
	var others sync.WaitGroup
	var running atomic.Int64
	var finished atomic.Bool
	job := func() (inTime bool) {
		running.Add(1)
		inTime = !finished.Load()
		work()
		running.Add(-1)
		others.Done()
		return inTime
	}
	for range count - 1 {
		if others.Add(1); takeIdle() {
			handed <- job
		} else {
			go serve(job)
		}
	}
	work()
	finished.Store(true)
	lingerUntil(func() bool { return running.Load() == 0 })
	others.Wait()
}

// serve runs a job, and any that are then handed to it.
func serve(job func() (inTime bool)) {
	arrived := func() bool {
		select {
		case job = <-handed:
			return true
		default:
			return false
		}
	}
	for job() {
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
