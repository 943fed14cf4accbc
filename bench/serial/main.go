// Serial runs a doppel command under a runtime trace, and says how much of its work would leave
// other cores idle, and where. It needs only one core to do so.
//
//	go run ./bench/serial train log.csv --inputs u -o model.doppel
//
// The command is given more processors than the machine may have. The trace then tells how many
// goroutines could run at each moment, the process's CPU clock how much work was done, and a profile
// where. The serial share is the part of the work that was done while no other goroutine could run.
//
// The speed-ups leave out the memory's bandwidth and the cost of waking a core. With fewer cores than
// jobs, a loop of n jobs that is shorter than the system's time slice, a few milliseconds, may show up to
// 1/n of its work as serial however it is balanced. Neither the garbage collector's own goroutines nor
// other programs, such as ffmpeg, are counted.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/doppel/doppel/bench/internal/duel"
	"github.com/doppel/doppel/internal/cli"
	"github.com/doppel/doppel/internal/parallel"
)

// processors is the most goroutines that the command is to run at once.
const processors = 16

// The CPU clock is written into the trace so often, and under this name.
const clockInterval, clockCategory = 20 * time.Millisecond, "CPU seconds"

// startCategory names the mark of the goroutine that runs the command.
const startCategory = "start"

func main() {
	least := flag.Float64("least", 1, "list the functions with this `percentage` of the time on 8 cores")
	profile := flag.String("profile", "", "also write the CPU profile to this `file`")
	flag.Parse()
	if err := run(flag.Args(), *least/100, *profile); err != nil {
		fmt.Fprintln(os.Stderr, "serial:", err)
		os.Exit(1)
	}
}

func run(args []string, least float64, profilePath string) error {
	if len(args) == 0 {
		return errors.New("give a doppel command, as in: serial train double-pendulum -o model.doppel")
	}
	var status int
	var profile bytes.Buffer
	all, err := measure(&profile, func() { status = cli.Main("", args) })
	if err != nil {
		return err
	}
	if status != 0 {
		return fmt.Errorf("the command ended with status %d", status)
	}
	all.print(os.Stdout, least)
	if profilePath == "" {
		return nil
	}
	return os.WriteFile(profilePath, profile.Bytes(), 0o666)
}

// measure traces a command, and writes its CPU profile.
func measure(profile io.Writer, command func()) (*call, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
	// A goroutine that lingers would be counted as at work.
	parallel.Linger = 0
	var events bytes.Buffer
	if err := pprof.StartCPUProfile(profile); err != nil {
		return nil, err
	}
	stop := make(chan struct{})
	defer close(stop)
	go func() {
		for tick := time.Tick(clockInterval); ; logClock() {
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	err := trace.Start(&events)
	if err == nil {
		logClock()
		trace.Log(context.Background(), startCategory, "")
		command()
		logClock()
		trace.Stop()
	}
	pprof.StopCPUProfile()
	if err != nil {
		return nil, err
	}
	return read(events.Bytes())
}

func logClock() { trace.Log(context.Background(), clockCategory, fmt.Sprint(duel.CPUTime())) }
