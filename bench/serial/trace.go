package main

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

const module = "github.com/doppel/doppel/"

// goroutines is what a trace has told so far.
type goroutines struct {
	// origins has the calls that led to each of the program's goroutines. The runtime's are not in it.
	origins map[trace.GoID][]string
	// ready holds those of them that are running or could be.
	ready map[trace.GoID]bool
}

// read gathers a trace's CPU samples into a tree of calls.
func read(events io.Reader) (*call, error) {
	reader, err := trace.NewReader(events)
	if err != nil {
		return nil, err
	}
	all, g := &call{}, goroutines{map[trace.GoID][]string{}, map[trace.GoID]bool{}}
	for {
		event, err := reader.ReadEvent()
		switch {
		case err == io.EOF:
			return all, nil
		case err != nil:
			return nil, err
		case event.Kind() == trace.EventStateTransition:
			g.follow(event)
		case event.Kind() == trace.EventStackSample:
			if id := event.Goroutine(); g.origins[id] != nil {
				width := len(g.ready)
				if !g.ready[id] { // It is in a system call.
					width++
				}
				all.add(g.path(event), width)
			}
		}
	}
}

// follow notes a goroutine's change of state.
func (g goroutines) follow(event trace.Event) {
	change := event.StateTransition()
	if change.Resource.Kind != trace.ResourceGoroutine {
		return
	}
	id := change.Resource.Goroutine()
	from, to := change.Goroutine()
	const mainGoroutine = 1
	if id == mainGoroutine {
		g.origins[id] = []string{}
	} else if from == trace.GoNotExist && !ofTheRuntime(change.Stack) {
		g.origins[id] = g.path(event)
	}
	delete(g.ready, id)
	if to == trace.GoNotExist {
		delete(g.origins, id)
	} else if g.origins[id] != nil && (to == trace.GoRunning || to == trace.GoRunnable) {
		g.ready[id] = true
	}
}

// ofTheRuntime reports whether a goroutine that starts with this stack is the runtime's own.
func ofTheRuntime(start trace.Stack) bool {
	for frame := range start.Frames() {
		return strings.HasPrefix(frame.Func, "runtime.") || strings.HasPrefix(frame.Func, "runtime/")
	}
	return true
}

// path lists doppel's functions that led to an event, outermost first, through the start of its
// goroutine. It leaves out the parallel loop, and function literals, which count as their callers.
func (g goroutines) path(event trace.Event) []string {
	path := append([]string{}, g.origins[event.Goroutine()]...)
	for _, frame := range slices.Backward(slices.Collect(event.Stack().Frames())) {
		name := frame.Func[strings.LastIndex(frame.Func, "/")+1:]
		if strings.HasPrefix(frame.Func, module) && !strings.HasPrefix(name, "parallel.") && !strings.Contains(name, ".func") && !strings.Contains(name, "-range") {
			path = append(path, name)
		}
	}
	return path
}
