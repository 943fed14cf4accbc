package recording

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// Report says how recordings were read.
type Report struct {
	// Lines are for the user to read, on standard error.
	Lines []string
	// Layout is that of the last table read.
	Layout Layout
}

// note is something that a user should know about one or more files.
type note struct {
	text  string
	paths []string
}

func (r *reader) note(path, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	i := slices.IndexFunc(r.notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i, r.notes = len(r.notes), append(r.notes, note{text: text})
	}
	r.notes[i].paths = append(r.notes[i].paths, path)
}

// maxListed is how many notes or outputs get a line each.
const maxListed = 12

func (r *reader) noteLines() []string {
	var lines []string
	for i, n := range r.notes {
		if i == maxListed {
			return append(lines, "  and "+words.Count(len(r.notes)-i, "more note"))
		}
		lines = append(lines, "  "+andOthers(n.paths[0], len(n.paths))+": "+n.text)
	}
	return lines
}

func andOthers(path string, count int) string {
	if count == 1 {
		return path
	}
	return fmt.Sprintf("%s and %d more", path, count-1)
}

func howOften(n int) string {
	if n == 1 {
		return "once"
	}
	return words.Count(n, "time")
}

// summary is the first line of a report. noun is "row" or "frame".
func summary(set dataset.Set, path string, files int, noun string) string {
	line := andOthers(path, files) + ": " + words.Count(set.Len(), noun)
	if len(set.Runs) > 1 {
		line += " in " + words.Count(len(set.Runs), "run")
	}
	if interval := usualInterval(set); interval > 0 {
		line += ", " + pace(interval)
		if longest := longestStep(set); longest > pauseFactor*interval {
			line += fmt.Sprintf(", and up to %.4g s apart", longest)
		}
	} else if set.Runs[0].Times == nil {
		line += ", in no order"
	}
	return line
}

func longestStep(set dataset.Set) float64 {
	longest := 0.0
	for _, run := range set.Runs {
		for i := 1; i < len(run.Times); i++ {
			longest = max(longest, run.Times[i]-run.Times[i-1])
		}
	}
	return longest
}

// usualInterval is set's Interval from a sample of each run, which spares sorting millions of steps.
func usualInterval(set dataset.Set) float64 {
	var starts []dataset.Run
	for _, run := range set.Runs {
		starts = append(starts, dataset.Run{Times: run.Times[:min(len(run.Times), 10_000)]})
	}
	return set.With(starts).Interval()
}

// pace puts the seconds between rows into words, to four digits.
func pace(interval float64) string {
	plain := func(v float64) string {
		v, _ = strconv.ParseFloat(fmt.Sprintf("%.4g", v), 64)
		return formatNumber(v)
	}
	if interval > 1.001 {
		return "one every " + plain(interval) + " s"
	}
	return plain(1/interval) + " a second"
}

// tableLines says what became of each column.
func (r *reader) tableLines(set dataset.Set, tables []*table) []string {
	first := tables[0]
	var rows [][2]string
	if set.TimeName != "" {
		rows = append(rows, [2]string{set.TimeName, first.clock.String()})
	} else if first.time >= 0 {
		rows = append(rows, [2]string{first.Columns[first.time].Name, "time, not used"})
	}
	gaps := countGaps(set)
	if n := len(set.Outputs); n > maxListed {
		rows = append(rows, [2]string{set.Outputs[0].Name + " … " + set.Outputs[n-1].Name, describeMany(set.Outputs, gaps)})
	} else {
		for k, column := range set.Outputs {
			rows = append(rows, [2]string{column.Name, describeOutput(column) + gapCount(gaps[k]) + first.readFrom(first.outputs[k], column)})
		}
	}
	for _, f := range set.Fields {
		rows = append(rows, [2]string{f.Name, "field, " + sheet.ShapeText(f.Shape)})
	}
	for k, j := range first.inputs {
		column := set.Inputs[first.inputPlace(k)]
		rows = append(rows, [2]string{column.Name, r.describeInput(set, column, k) + first.readFrom(j, column)})
	}
	width := 0
	for _, row := range rows {
		width = max(width, len([]rune(row[0])))
	}
	lines := []string{summary(set, first.Path, len(tables), "row")}
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", width, row[0], row[1]))
	}
	return append(lines, skippedLines(tables)...)
}

// readFrom names column j where it stands in for a column of another name.
func (t *table) readFrom(j int, column dataset.Column) string {
	if name := t.Columns[j].Name; fold(name) != fold(column.Name) {
		return ", read from " + name
	}
	return ""
}

func countGaps(set dataset.Set) []int {
	gaps := make([]int, len(set.Outputs))
	for _, run := range set.Runs {
		for i, v := range run.Outputs.Values {
			if math.IsNaN(v) {
				gaps[i%len(gaps)]++
			}
		}
	}
	return gaps
}

func gapCount(gaps int) string {
	if gaps == 0 {
		return ""
	}
	return ", " + words.Count(gaps, "gap")
}

func inUnit(c dataset.Column) string {
	if c.Unit == "" {
		return ""
	}
	return " in " + c.Unit
}

func describeOutput(c dataset.Column) string {
	role := "output" + inUnit(c)
	switch c.Period {
	case 0:
	case 2 * math.Pi:
		role += ", angle in radians"
	case 360:
		role += ", angle in degrees"
	default:
		role += ", angle with " + formatNumber(c.Period) + " to a turn"
	}
	if c.Wraps {
		role += ", wraps at " + formatNumber(math.Round(1000*(c.WrapLow+c.Period))/1000)
	}
	if c.RateOf != "" {
		role += ", rate of " + c.RateOf
		if c.RateGain != 1 {
			role += fmt.Sprintf(" when multiplied by %.5g", c.RateGain)
		}
	}
	return role
}

// describeInput is of the column that the runs have in place k.
func (r *reader) describeInput(set dataset.Set, c dataset.Column, k int) string {
	if !c.Parameter {
		return "input" + inUnit(c)
	}
	values := rangeOver(set.Runs, k, func(run dataset.Run) dataset.Table { return run.Inputs })
	role := fmt.Sprintf("parameter%s, %.6g", inUnit(c), values.Low)
	if values.High > values.Low {
		role += fmt.Sprintf(" to %.6g", values.High)
	}
	if r.model == nil {
		role += ", kept if it helps"
	}
	return role
}

func describeMany(outputs []dataset.Column, gaps []int) string {
	var angles, rates, total int
	for k, c := range outputs {
		if total += gaps[k]; c.RateOf != "" {
			rates++
		} else if c.Period != 0 {
			angles++
		}
	}
	return fmt.Sprintf("%d outputs, with %s and %s", len(outputs), words.Count(angles, "angle"), words.Count(rates, "rate")) + gapCount(total)
}

// skippedLines lists the columns that are not used, by reason.
func skippedLines(tables []*table) []string {
	var reasons []string
	skipped, seen := map[string][]string{}, map[string]bool{}
	for _, t := range tables {
		for j, use := range t.uses() {
			column := t.Columns[j]
			if use.role != unused || seen[fold(column.Name)] || column.Unnamed && len(column.Sample) == 0 {
				continue
			}
			reason := "not asked for"
			if t.guessed && t.index.names[j] != "" {
				reason = t.skipReason(j)
			}
			if skipped[reason] == nil {
				reasons = append(reasons, reason)
			}
			skipped[reason], seen[fold(column.Name)] = append(skipped[reason], column.Name), true
		}
	}
	if reasons == nil {
		return nil
	}
	for i, reason := range reasons {
		reasons[i] = listNames(skipped[reason]) + " (" + reason + ")"
	}
	return []string{"  skipped: " + strings.Join(reasons, "; ")}
}
