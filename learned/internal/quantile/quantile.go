// Package quantile picks a value by its rank, in linear time. No value may be NaN.
package quantile

import (
	"cmp"
	"math"
	"slices"
)

// Of is the value that a share, under 1, of the values lie below. It is NaN for no values.
func Of(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return InPlace(slices.Clone(values), share)
}

// InPlace is [Of] for one value or more, which it reorders.
func InPlace[T cmp.Ordered](values []T, share float64) T {
	return Nth(values, int(share*float64(len(values))))
}

// Nth reorders values, and returns the one that sorting would put at k. It is Hoare's selection.
func Nth[T cmp.Ordered](values []T, k int) T {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for pivot < values[j] {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return values[k]
}
