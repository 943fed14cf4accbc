package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// work is CPU seconds, by the number of goroutines that could run at the time.
type work [processors + 1]float64

// call is a function, as reached by one path, and all that it calls.
type call struct {
	work
	callees map[string]*call
}

// add counts work that was done at the end of path.
func (c *call) add(path []string, done *work) {
	for width, seconds := range done {
		c.work[width] += seconds
	}
	if len(path) == 0 {
		return
	}
	if c.callees == nil {
		c.callees = map[string]*call{}
	}
	if c.callees[path[0]] == nil {
		c.callees[path[0]] = &call{}
	}
	c.callees[path[0]].add(path[1:], done)
}

// seconds is how long the call would take on some cores: Σ work / min(width, cores).
func (c *call) seconds(cores int) float64 {
	sum := 0.0
	for width := 1; width <= processors; width++ {
		sum += c.work[width] / float64(min(width, cores))
	}
	return sum
}

// serial is the CPU time during which nothing else could run.
func (c *call) serial() float64 { return c.work[1] }

// print gives the totals, and the calls that take at least a share of the time on 8 cores.
func (c *call) print(w io.Writer, least float64) {
	total := c.seconds(1)
	fmt.Fprintf(w, "%8s %8s %8s  (seconds)\n", "work", "serial", "8 cores")
	c.printCallees(w, 0, least*c.seconds(8))
	serial := map[string]float64{}
	c.sumSerial(serial, nil)
	names := slices.Sorted(maps.Keys(serial))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(serial[b], serial[a]) })
	fmt.Fprintf(w, "\n%17s  (seconds, with its callees, wherever it is called)\n", "serial")
	for _, name := range names {
		if serial[name] >= least*c.seconds(8) {
			fmt.Fprintf(w, "%17.2f  %s\n", serial[name], name)
		}
	}
	fmt.Fprintf(w, "serial share %.1f%% of %.1f CPU s; speed-up %.2f on 2 cores, %.1f on 8, %.1f on 16\n",
		100*c.serial()/total, total, total/c.seconds(2), total/c.seconds(8), total/c.seconds(16))
}

// sumSerial adds the serial time of each function that c calls, unless that is among its callers.
func (c *call) sumSerial(sums map[string]float64, callers []string) {
	for name, callee := range c.callees {
		if !slices.Contains(callers, name) {
			sums[name] += callee.serial()
		}
		callee.sumSerial(sums, append(callers, name))
	}
}

// through passes over the calls that leave nearly all their time to one other. It gives the first that does not, with its name.
func (c *call) through(name string, leastSeconds float64) (*call, string) {
	for inner, callee := range c.callees {
		if callee.seconds(8) > max(0.8*c.seconds(8), c.seconds(8)-leastSeconds) {
			return callee.through(inner, leastSeconds)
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
		last, innermost := callee.through(name, leastSeconds)
		if innermost != name {
			name += " … " + innermost
		}
		fmt.Fprintf(w, "%8.2f %8.2f %8.2f  %s%s\n", callee.seconds(1), callee.serial(), callee.seconds(8), strings.Repeat(" ", depth), name)
		last.printCallees(w, depth+1, leastSeconds)
	}
}
