package cli

import (
	"bufio"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// desktop is an X display that a test has started for itself.
type desktop struct {
	t   *testing.T
	env []string
}

func newDesktop(t *testing.T) desktop {
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed, so the real window is not tested", program)
		}
	}
	// Xvfb finds a free display, and prints its number when it is ready.
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "640x400x24", "-nolisten", "tcp", "-noreset")
	out, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	start(t, server)
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return desktop{t, append(os.Environ(), "DISPLAY=:"+strings.TrimSpace(number))}
}

// start runs a program until the test ends.
func start(t *testing.T, cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// Both fail, harmlessly, if the test has already ended the program.
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
}

func (d desktop) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = d.env
	return cmd
}

func (d desktop) xdotool(format string, args ...any) string {
	out, _ := d.command("xdotool", strings.Fields(fmt.Sprintf(format, args...))...).Output() // its effect is waited for
	return strings.TrimSpace(string(out))
}

// await waits until look sees something that holds want, for as long as a loaded machine may take.
func (d desktop) await(want string, look func() string) {
	d.t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for got := look(); !strings.Contains(got, want); got = look() {
		if time.Now().After(deadline) {
			d.t.Fatalf("waited for %q, and last saw %q", want, got)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// The window's title says what the viewer is doing, so each action's effect can be waited for.
func TestWindowAnswersKeysAndADrag(t *testing.T) {
	d := newDesktop(t)
	view := d.command("doppel", "view", "damped-pendulum", "--size", "640x400")
	view.Dir, view.Stderr = t.TempDir(), os.Stderr
	start(t, view)
	const window = "search --onlyvisible --class doppel "
	title := func() string { return d.xdotool(window + "getwindowname") }
	do := func(action, effect string) {
		t.Helper()
		d.xdotool("%s", action)
		d.await(effect, title)
	}
	d.await("damped-pendulum · run", title)
	d.xdotool(window + "windowfocus --sync")

	do("key space", "paused at")
	do("key r", "paused at 0.03 s")
	do("key t", "tracking")
	// A held arrow repeats, so on a slow machine this may be more than one step.
	d.xdotool("key Right")
	d.await("false", func() string { return fmt.Sprint(strings.Contains(title(), "0.03 s")) })

	// The truth's pane is 151 pixels wide, with the pivot at (84, 118).
	do("mousemove 84 170 mousedown 1", "held")
	do("mousemove 150 118 mouseup 1", "started by you")
	do("key space", "paused at")
	do("key r", "paused at 0.03 s")
	d.xdotool("key p")
	path := filepath.Join(view.Dir, "doppel-001.png")
	d.await("<nil>", func() string {
		_, err := os.Stat(path)
		return fmt.Sprint(err)
	})
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	isLink := func(x, y int) bool {
		r, _, b, _ := picture.At(x, y).RGBA()
		return b > 2*r
	}
	if !isLink(130, 118) || isLink(84, 160) {
		t.Error("the run does not start with the link where it was let go")
	}

	if err := view.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := view.Wait(); err != nil {
		t.Errorf("the viewer ended with %v", err)
	}
}
