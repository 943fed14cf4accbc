package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// scope is a Block or a Loop of WebAssembly: it opens before line start and closes before line end. A jump to its
// label goes to the end of a Block, or to the start of a Loop.
type scope struct {
	label      string
	loop       bool
	start, end int
}

// structure rewrites the latest function, whose labels and jumps WebAssembly has no way to say, with nested scopes.
// No jump may enter a loop but at its start.
func (l *listing) structure() {
	text := l.text.String()
	begin := strings.LastIndex(text, "\nTEXT ") + 1
	lines := slices.Collect(strings.Lines(text[begin:]))
	l.text.Reset()
	l.text.WriteString(text[:begin])

	scopes := findScopes(lines)
	var open []scope
	for i := 0; ; i++ {
		for ; len(open) > 0 && open[len(open)-1].end == i; open = open[:len(open)-1] {
			l.emit("End")
		}
		if i == len(lines) {
			return
		}
		for _, s := range slices.Backward(scopes) {
			if s.start == i {
				l.emit(map[bool]string{false: "Block", true: "Loop"}[s.loop])
				open = append(open, s)
			}
		}
		if mnemonic, to := jumpOf(lines[i]); to != "" {
			back := slices.Index(lines, to+":\n") < i
			depth := len(open) - 1 - slices.IndexFunc(open, func(s scope) bool { return s.label == to && s.loop == back })
			l.emit(mnemonic, immediate(depth))
		} else if !strings.HasSuffix(lines[i], ":\n") {
			fmt.Fprint(&l.text, lines[i])
		}
	}
}

func jumpOf(line string) (mnemonic, to string) {
	if words := strings.Fields(line); len(words) == 2 && strings.HasPrefix(words[0], "Br") {
		return words[0], words[1]
	}
	return "", ""
}

// findScopes returns the scopes in the order of their ends. A Block begins before the condition of its first jump,
// or earlier still if it must enclose a scope that it would otherwise cross.
func findScopes(lines []string) (scopes []scope) {
	for i, line := range lines {
		mnemonic, to := jumpOf(line)
		if to == "" {
			continue
		}
		at := slices.Index(lines, to+":\n")
		s := scope{to, true, at, i + 1}
		if at > i {
			if s = (scope{to, false, i, at}); mnemonic == "BrIf" {
				s.start--
			}
		}
		if j := slices.IndexFunc(scopes, func(old scope) bool { return old.label == to && old.loop == s.loop }); j >= 0 {
			scopes[j].end = s.end
		} else {
			scopes = append(scopes, s)
		}
	}
	slices.SortStableFunc(scopes, func(a, b scope) int { return cmp.Or(a.end-b.end, b.start-a.start) })
	for i := range scopes {
		for _, inner := range slices.Backward(scopes[:i]) {
			if s := &scopes[i]; inner.start < s.start && s.start < inner.end {
				s.start = inner.start
			}
		}
	}
	return scopes
}
