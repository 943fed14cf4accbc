package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 4 << 20

// lines yields a file's lines, whichever of LF, CRLF and CR ends them.
func lines(path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield("", err)
			return
		}
		defer file.Close()
		scanner := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
		scanner.Split(scanLine)
		number := 1
		for ; scanner.Scan(); number++ {
			if !yield(scanner.Text(), nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield("", fmt.Errorf("%s line %d is longer than the limit of %d MB", path, number, maxLineBytes>>20))
		} else if err != nil {
			yield("", err)
		}
	}
}

func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// split appends a line's cells to cells, unquoted and trimmed. A space as the separator stands
// for any run of blanks. It reports whether the line ends inside a quoted cell. Package csv
// cannot do this job: it knows no lone CR or aligned columns, and a stray quote in a title
// would swallow the table below it.
func split(cells []string, line string, separator byte) (_ []string, open bool) {
	if separator == ' ' {
		line = strings.ReplaceAll(strings.TrimSpace(line), "\t", " ")
	}
	for {
		line = strings.TrimLeft(line, " ")
		quoted := ""
		if strings.HasPrefix(line, `"`) {
			end := closingQuote(line)
			if end < 0 {
				return append(cells, line), true
			}
			quoted, line = strings.ReplaceAll(line[1:end], `""`, `"`), line[end+1:]
		}
		end := strings.IndexByte(line, separator)
		if end < 0 {
			return append(cells, strings.TrimSpace(quoted+line)), false
		}
		cells, line = append(cells, strings.TrimSpace(quoted+line[:end])), line[end+1:]
	}
}

// closingQuote finds the end of the quoted text that begins s, or −1.
func closingQuote(s string) int {
	for i := 1; i < len(s); i++ {
		if s[i] != '"' {
			continue
		}
		if i+1 == len(s) || s[i+1] != '"' {
			return i
		}
		i++
	}
	return -1
}

// comment returns the text of a line that is a remark, a code fence or a ruled line.
func comment(line string) (text string, ok bool) {
	line = strings.TrimLeft(line, " ")
	if line == "" || !strings.Contains("#%/`-=|", line[:1]) {
		return "", false
	}
	// A row may begin with a spreadsheet's error value.
	for _, value := range []string{"#N/A", "#DIV/0", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"} {
		if strings.HasPrefix(line, value) {
			return "", false
		}
	}
	for _, mark := range []string{"#", "%", "//", "```"} {
		if text, ok := strings.CutPrefix(line, mark); ok {
			return text, true
		}
	}
	return "", strings.Trim(line, "-=+|:,; \t") == "" && (strings.Contains(line, "---") || strings.Contains(line, "==="))
}

func allBlank(cells []string) bool { return filled(cells) == 0 }

// filled is the number of cells up to the last that is not blank.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
