package sim

import (
	"fmt"
	"math"
)

// bound is a range that a parameter must lie in. Every bound excludes NaN and infinity.
type bound struct {
	wanted string
	holds  func(float64) bool
}

var (
	finite      = bound{"a finite number", func(float64) bool { return true }}
	positive    = bound{"a positive number", func(v float64) bool { return v > 0 }}
	notNegative = bound{"zero or a positive number", func(v float64) bool { return v >= 0 }}
)

func (b bound) admits(v float64) bool { return math.Abs(v) <= math.MaxFloat64 && b.holds(v) }

func (b bound) check(key string, value float64) error {
	if !b.admits(value) {
		return fmt.Errorf("%s is %v: give %s", key, value, b.wanted)
	}
	return nil
}

// checkList checks a list that needs n values, one for each part.
func (b bound) checkList(key string, values []float64, n int, part string) error {
	if len(values) != n {
		return fmt.Errorf("%s is %v: give one number for each %s, %d in all", key, values, part, n)
	}
	for i, v := range values {
		if err := b.check(fmt.Sprintf("%s of %s %d", key, part, i+1), v); err != nil {
			return err
		}
	}
	return nil
}

// checkOptional is checkList for a list that may be left out.
func (b bound) checkOptional(key string, values []float64, n int, part string) error {
	if len(values) == 0 {
		return nil
	}
	return b.checkList(key, values, n, part)
}

// orZero is element i of a list that may be left out.
func orZero(values []float64, i int) float64 {
	if i < len(values) {
		return values[i]
	}
	return 0
}
