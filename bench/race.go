package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// Bursts are short, so that few are interrupted, and rivals take turns, so that both meet the same
// clock speed and the same neighbours.
const burstSeconds = 1e-3

// contestant makes one call to warm the caches and then n more, and gives the seconds that each of those took.
type contestant func(n int) (float64, error)

// match is one of our calls beside ONNX Runtime's, of whose time it may take a target share.
type match struct {
	target, allocations float64
	ours, theirs        contestant
	// These have the seconds for a call in each round.
	ourTimes, theirTimes []float64
}

// newMatch is for a call in Go, each burst of which begins with restart.
func newMatch(target float64, theirs contestant, restart, call func() error) *match {
	// Any error shows again in the race.
	_ = restart()
	allocations := testing.AllocsPerRun(20, func() { _ = call() })
	return &match{target: target, allocations: allocations, ours: inGo(restart, call), theirs: theirs}
}

// ratio is our time over theirs, or nothing if the match was not raced.
func (m *match) ratio() string {
	if m.ourTimes == nil {
		return ""
	}
	ratio := undisturbed(m.ourTimes) / undisturbed(m.theirTimes)
	return judged(fmt.Sprintf("%.3f", ratio), ratio <= m.target)
}

func judged(figure string, met bool) string {
	if met {
		return figure
	}
	return figure + ", **missed**"
}

func race(matches []*match, rounds int) error {
	for range rounds {
		for _, m := range matches {
			if err := errors.Join(burst(m.ours, &m.ourTimes), burst(m.theirs, &m.theirTimes)); err != nil {
				return err
			}
		}
	}
	return nil
}

// burst adds one time to a contestant's times.
func burst(c contestant, times *[]float64) error {
	calls := 1
	if len(*times) > 0 {
		calls += int(burstSeconds / slices.Min(*times))
	}
	seconds, err := c(calls)
	*times = append(*times, seconds)
	return err
}

func inGo(restart, call func() error) contestant {
	return func(n int) (float64, error) {
		if err := restart(); err != nil {
			return 0, err
		}
		err := call()
		start := time.Now()
		for i := 0; i < n && err == nil; i++ {
			err = call()
		}
		return time.Since(start).Seconds() / float64(n), err
	}
}

// timeSlow is the seconds for a call that takes a millisecond or so.
func timeSlow(call func() error) (float64, error) {
	var times []float64
	for range 50 {
		start := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start).Seconds())
	}
	return undisturbed(times), nil
}

// undisturbed is the first decile of some times. Other programs only ever add to a time, and the
// least of all would reward luck.
func undisturbed(times []float64) float64 { return quantile(0.1, times) }

func quantile(p float64, values []float64) float64 {
	return slices.Sorted(slices.Values(values))[int(p*float64(len(values)))]
}
