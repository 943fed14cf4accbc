package main

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/exp/trace"
)

const module = "github.com/doppel/doppel/"

// goroutine is the one that runs the command, or one that descends from it. The runtime's are left out.
type goroutine struct {
	// origin has the calls that led to its start, and seen those in which it was last seen.
	origin, seen []string
	// done is its work since then.
	done work
}

// replay shares the CPU time out among the goroutines of a trace, and among their calls.
type replay struct {
	all   call
	known map[trace.GoID]*goroutine
	// ready holds those that are running or could be.
	ready map[trace.GoID]*goroutine
	now   trace.Time
	// offered is the seconds for which they have had cores since the CPU clock was last read, had nothing else run.
	offered, clock float64
	// rates has, for each stretch between two readings, the share of those seconds that the process really got.
	rates    []float64
	readings int
}

// read gathers a trace's work into a tree of calls.
func read(events []byte) (*call, error) {
	// The first pass finds the rates, which the second uses.
	var rates []float64
	var r *replay
	for range 2 {
		r = &replay{known: map[trace.GoID]*goroutine{}, ready: map[trace.GoID]*goroutine{}, rates: rates}
		if err := r.play(events); err != nil {
			return nil, err
		}
		rates = r.rates
	}
	return &r.all, nil
}

func (r *replay) play(events []byte) error {
	reader, err := trace.NewReader(bytes.NewReader(events))
	for err == nil {
		var event trace.Event
		if event, err = reader.ReadEvent(); err != nil {
			break
		}
		r.advance(event.Time())
		switch event.Kind() {
		case trace.EventStateTransition:
			r.follow(event)
		case trace.EventStackSample:
			if g := r.known[event.Goroutine()]; g != nil {
				g.seen = g.path(event.Stack())
				r.settle(g, g.seen)
			}
		case trace.EventLog:
			if id := event.Goroutine(); event.Log().Category == startCategory {
				r.known[id] = &goroutine{}
				r.ready[id] = r.known[id]
			} else if event.Log().Category == clockCategory {
				err = r.readClock(event.Log().Message)
			}
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// advance gives each ready goroutine an equal share of the work up to a time.
func (r *replay) advance(to trace.Time) {
	width := len(r.ready)
	offered := to.Sub(r.now).Seconds() * float64(min(width, runtime.NumCPU(), processors))
	r.now, r.offered = to, r.offered+offered
	if r.readings < len(r.rates) {
		for _, g := range r.ready {
			g.done[min(width, processors)] += offered * r.rates[r.readings] / float64(width)
		}
	}
}

func (r *replay) readClock(reading string) error {
	clock, err := strconv.ParseFloat(reading, 64)
	if r.readings == len(r.rates) {
		// What is over 1 went to the runtime's own goroutines.
		r.rates = append(r.rates, min(1, (clock-r.clock)/max(r.offered, 1e-9)))
	}
	r.readings, r.clock, r.offered = r.readings+1, clock, 0
	return err
}

// settle books a goroutine's work to the calls that it has been in since it was last seen. It is now in path.
func (r *replay) settle(g *goroutine, path []string) {
	shared := 0
	for shared < min(len(path), len(g.seen)) && path[shared] == g.seen[shared] {
		shared++
	}
	r.all.add(path[:shared], &g.done)
	g.seen, g.done = path, work{}
}

// follow notes a goroutine's change of state.
func (r *replay) follow(event trace.Event) {
	change := event.StateTransition()
	if change.Resource.Kind != trace.ResourceGoroutine {
		return
	}
	id, actor := change.Resource.Goroutine(), r.known[event.Goroutine()]
	from, to := change.Goroutine()
	if actor != nil && event.Stack() != trace.NoStack {
		r.settle(actor, actor.path(event.Stack()))
	}
	if from == trace.GoNotExist && actor != nil && !ofTheRuntime(change.Stack) {
		r.known[id] = &goroutine{origin: actor.seen, seen: actor.seen}
	}
	delete(r.ready, id)
	switch g := r.known[id]; {
	case g == nil:
	case to == trace.GoNotExist:
		r.settle(g, g.origin)
		delete(r.known, id)
	case to == trace.GoRunning || to == trace.GoRunnable:
		r.ready[id] = g
	}
}

// ofTheRuntime reports whether a goroutine that starts with this stack is the runtime's own.
func ofTheRuntime(start trace.Stack) bool {
	for frame := range start.Frames() {
		return strings.HasPrefix(frame.Func, "runtime.") || strings.HasPrefix(frame.Func, "runtime/")
	}
	return true
}

// path lists doppel's functions that led to a stack, outermost first, through the start of the
// goroutine. It leaves out the parallel loop, and function literals, which count as their callers.
func (g *goroutine) path(stack trace.Stack) []string {
	path := slices.Clip(g.origin)
	for _, frame := range slices.Backward(slices.Collect(stack.Frames())) {
		name := frame.Func[strings.LastIndex(frame.Func, "/")+1:]
		if strings.HasPrefix(frame.Func, module) && !strings.HasPrefix(name, "parallel.") && !strings.Contains(name, ".func") && !strings.Contains(name, "-range") {
			path = append(path, name)
		}
	}
	return path
}
