package duel

import "time"

var start = time.Now()

// WallTime is the seconds since the process began.
func WallTime() float64 { return time.Since(start).Seconds() }
