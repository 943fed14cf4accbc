package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 4 << 20

// line is a line of text, in UTF-8.
type line struct {
	text string
	// unended says that the file stops with no mark for the end of this line.
	unended bool
}

// fileLines yields the lines of a file of size bytes, whichever of LF, CRLF and CR ends them. It
// unpacks a .gz file.
func fileLines(path string, size int64) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(line{}, err)
			return
		}
		defer file.Close()
		var stream io.Reader = file
		if extension(path) == ".gz" {
			stream = &unpacker{path: path, file: file, size: size}
		}
		var next line
		scanner := bufio.NewScanner(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			advance, text := scanLine(data, atEOF)
			next.unended = advance == len(text)
			return advance, text, nil
		})
		number := 1
		for ; scanner.Scan() && scanner.Err() == nil; number++ {
			if next.text = decode(scanner.Bytes()); !yield(next, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(line{}, fmt.Errorf("%s line %d is longer than the limit of %d MB", path, number, maxLineBytes>>20))
		} else if err != nil {
			yield(line{}, err)
		}
	}
}

// decode reads a line in UTF-8 or Windows-1252. Package charset tells which from the first
// kilobyte that it is shown, so it is shown the part that is not ASCII.
func decode(text []byte) string {
	for i, c := range text {
		if c >= utf8.RuneSelf {
			encoding, _, _ := charset.DetermineEncoding(append(text[i:len(text):len(text)], '\n'), "")
			decoded, _ := encoding.NewDecoder().Bytes(text)
			return string(decoded)
		}
	}
	return string(text)
}

func scanLine(data []byte, atEOF bool) (advance int, text []byte) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end]
	}
	return end + 1, data[:end]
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
