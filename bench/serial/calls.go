package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// sampleSeconds is the CPU time that a sample of Go's profiler stands for.
const sampleSeconds = 0.01

// call is a function, as reached by one path, and all that it calls.
type call struct {
	// samples counts the work by the number of goroutines that could run beside it, itself included.
	samples [processors + 1]float64
	callees map[string]*call
}

// add counts a sample that was taken at the end of path, while width goroutines could run.
func (c *call) add(path []string, width int) {
	c.samples[min(width, processors)]++
	if len(path) == 0 {
		return
	}
	if c.callees == nil {
		c.callees = map[string]*call{}
	}
	if c.callees[path[0]] == nil {
		c.callees[path[0]] = &call{}
	}
	c.callees[path[0]].add(path[1:], width)
}

// seconds is how long the call would take on some cores: Σ work / min(width, cores).
func (c *call) seconds(cores int) float64 {
	sum := 0.0
	for width := 1; width <= processors; width++ {
		sum += c.samples[width] / float64(min(width, cores))
	}
	return sum * sampleSeconds
}

// serial is the CPU time during which nothing else could run.
func (c *call) serial() float64 { return c.samples[1] * sampleSeconds }

// print gives the totals, and the calls that take at least a share of the time on 8 cores.
func (c *call) print(w io.Writer, least float64) {
	work := c.seconds(1)
	fmt.Fprintf(w, "%8s %8s %8s  (seconds)\n", "work", "serial", "8 cores")
	c.printCallees(w, 0, least*c.seconds(8))
	fmt.Fprintf(w, "serial share %.1f%% of %.1f CPU s; speed-up %.2f on 2 cores, %.1f on 8, %.1f on 16\n",
		100*c.serial()/work, work, work/c.seconds(2), work/c.seconds(8), work/c.seconds(16))
}

// through passes over the calls that leave nearly all their time to one other. It gives the first that does not, with its name.
func (c *call) through(name string) (*call, string) {
	for inner, callee := range c.callees {
		if callee.seconds(8) > 0.9*c.seconds(8) {
			return callee.through(inner)
		}
	}
	return c, name
}

func (c *call) printCallees(w io.Writer, depth int, leastSeconds float64) {
	names := slices.Sorted(maps.Keys(c.callees))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(c.callees[b].seconds(8), c.callees[a].seconds(8)) })
	for _, name := range names {
		callee := c.callees[name]
		if callee.seconds(8) < leastSeconds {
			return
		}
		last, innermost := callee.through(name)
		if innermost != name {
			name += " … " + innermost
		}
		fmt.Fprintf(w, "%8.2f %8.2f %8.2f  %s%s\n", callee.seconds(1), callee.serial(), callee.seconds(8), strings.Repeat(" ", depth), name)
		last.printCallees(w, depth+1, leastSeconds)
	}
}
