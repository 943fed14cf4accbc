package train

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

func knob(name string, value float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return value
}

func debug(args ...any) {
	if os.Getenv("K_DEBUG") != "" {
		var u syscall.Rusage
		syscall.Getrusage(0, &u)
		fmt.Fprintln(os.Stderr, append([]any{"  [cpu", u.Utime.Sec + u.Stime.Sec, "]"}, args...)...)
	}
}
