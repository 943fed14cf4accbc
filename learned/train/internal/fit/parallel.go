package fit

import "github.com/doppel/doppel/internal/parallel"

// Parallel calls job with each of 0 to n−1, on all cores, and returns when all are done.
func Parallel(n int, job func(i int)) { parallel.For(n, job) }
