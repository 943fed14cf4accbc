// Package words words the numbers in messages.
package words

import "fmt"

// Count is n with its noun, such as "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
