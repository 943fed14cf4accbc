package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
)

// console is what a command runs in.
type console struct {
	// ctx is cancelled by the first Ctrl-C.
	ctx context.Context
	// out takes results, and messages takes everything else.
	out, messages io.Writer
}

// say writes a line of messages.
func (c *console) say(format string, args ...any) {
	fmt.Fprintf(c.messages, format+"\n", args...)
}

func (c *console) sayLines(lines []string) {
	for _, line := range lines {
		c.say("%s", line)
	}
}

func (c *console) printJSON(result any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// unlessInterrupted waits for work that cannot be cancelled and changes no file, or for Ctrl-C.
func unlessInterrupted[T any](c *console, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-c.ctx.Done():
		return none, errInterrupted
	}
}
