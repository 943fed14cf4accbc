package sheet

import (
	"iter"
	"slices"
	"strings"
)

// A serial monitor or terminal can put the time at which it received each line in front of it:
//
//	10:00:00.020 -> 20,0.300
//	[2024-01-31 10:00:00.020] 20,0.300

// stampName is what the column of those times is called.
const stampName = "received"

// cutStamp splits off what may be such a time. The stamp is empty if there is none.
func cutStamp(text string) (stamp, rest string) {
	end := "->"
	inner, bracketed := strings.CutPrefix(text, "[")
	if bracketed {
		end = "]"
	}
	stamp, rest, found := strings.Cut(inner, end)
	if stamp = strings.TrimSpace(stamp); !found || stamp == "" || !isDigit(stamp[0]) {
		return "", text
	}
	return stamp, strings.TrimSpace(rest)
}

// withoutStamps takes the times off the head's lines, if most of its data have them.
func withoutStamps(head []string) (stamped bool, bare []string) {
	sample := lastData(head)
	if 2*countFunc(sample, func(text string) bool {
		stamp, rest := cutStamp(text)
		return isValue(stamp) && hasDigit(rest)
	}) <= len(sample) {
		return false, head
	}
	for _, text := range head {
		_, rest := cutStamp(text)
		bare = append(bare, rest)
	}
	return true, bare
}

// stampsAsCells makes each line's time its first cell. bare is the head without them.
func stampsAsCells(lines iter.Seq2[line, error], bare []string, separator byte) iter.Seq2[line, error] {
	width := 0
	for _, text := range lastData(bare) {
		if cells, _ := split(nil, text, separator); slices.ContainsFunc(cells, isValue) {
			width = max(width, filled(cells))
		}
	}
	return func(yield func(line, error) bool) {
		var cells []string
		for line, err := range lines {
			stamp, rest := cutStamp(line.text)
			cells, _ = split(cells[:0], rest, separator)
			_, remark := comment(rest)
			switch data := slices.ContainsFunc(cells, isValue); {
			case remark || !data && filled(cells) != width:
				line.text = rest
			case !data && countFunc(cells, IsGap) < len(cells):
				line.text = stampName + string(separator) + rest
			default:
				line.text = `"` + stamp + `"` + string(separator) + rest
			}
			if !yield(line, err) {
				return
			}
		}
	}
}
