package sheet

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// longLayout is the use of each column in a long table, which has a row for each reading of each
// sensor where a wide table has a column for each sensor:
//
//	t,sensor,value
//	0,x,0.3
//	0,v,0
type longLayout struct {
	time, unit int // −1 where there is none
	// labels together name the sensor. values differ by sensor, and shared are the same for all.
	labels, values, shared []int
	// inBlocks says that all of one sensor's rows may come before the next one's.
	inBlocks bool
}

var (
	labelName = regexp.MustCompile(`(?i)^_?((sensor|channel|signal|variable|tag|topic|metric|quantity|parameter|field|measurement|key|device|node|probe|particle|marker|entity)([ _]?(id|name|no))?|name|id)$`)
	valueName = regexp.MustCompile(`(?i)^_?(value|val|reading|wert)$`)
	unitName  = regexp.MustCompile(`(?i)^_?units?$`)
)

// longHead is the first rows of a table that may be long.
type longHead struct {
	*Sheet
	cells   [][]string  // by column
	numbers [][]float64 // by column, with NaN for all else
	time    int
}

// findLong recognises a long table by its first rows. A column of labels is not enough, since it
// could be a mode or a remark. The labels must also take turns, or be called a sensor's; and the
// rows of each must follow on from each other better than from the rows between them, or share
// their times with those. Labels that were asked for as columns need no more proof.
func (s *Sheet) findLong(hints Hints) (l longLayout, ok bool) {
	l.time, l.unit = s.findOrder(hints), slices.IndexFunc(s.Columns, func(c Column) bool { return c.Kind == Text && unitName.MatchString(c.Name) })
	var candidates []int
	for j, c := range s.Columns {
		if j != l.time && j != l.unit && c.Dense && !hints.IsWanted(c.Name) && !valueName.MatchString(c.Name) && (c.Kind == Text || c.Kind == Numeric && labelName.MatchString(c.Name)) {
			candidates = append(candidates, j)
		}
	}
	if len(candidates) == 0 || len(s.Columns) > maxLongColumns {
		return l, false
	}
	h := s.readLongHead(l.time)
	for _, j := range candidates {
		labels, text := h.cells[j], s.Columns[j].Kind == Text
		asked := text && slices.ContainsFunc(labels, hints.IsWanted) && !slices.ContainsFunc(s.Columns, func(c Column) bool { return slices.Contains(labels, c.Name) })
		if asked && !inBlocks(labels) || (takeTurns(labels) || text && labelName.MatchString(s.Columns[j].Name)) && (h.mostlySmoother(labels, j) || text && h.shareTimes(labels)) {
			l.labels = []int{j}
			break
		}
	}
	named := slices.IndexFunc(s.Columns, func(c Column) bool { return valueName.MatchString(c.Name) })
	if l.labels == nil {
		// The first rows may all be one sensor's. Only names tell, and widen checks the rest.
		k := slices.IndexFunc(candidates, func(j int) bool { return s.Columns[j].Kind == Text && labelName.MatchString(s.Columns[j].Name) })
		if k < 0 || named < 0 || l.time < 0 {
			return l, false
		}
		l.labels, l.inBlocks = candidates[k:k+1:k+1], true
	}
	// A second label, such as the device, may tell apart sensors that the first does not.
	for _, j := range candidates {
		more := append(slices.Clone(l.labels), j)
		if slices.Sort(more); distinct(h.labels(more)) > distinct(h.labels(l.labels)) && takeTurns(h.labels(more)) {
			l.labels = more
		}
	}
	labels := h.labels(l.labels)
	for j, c := range s.Columns {
		switch {
		case j == l.time || j == l.unit || slices.Contains(l.labels, j) || h.counts(j):
		case j == named, c.Kind == Numeric && !hints.IsTime(c.Name) && (h.smoother(labels, j) || named < 0 && !h.sameForAll(labels, j)):
			l.values = append(l.values, j)
		default:
			l.shared = append(l.shared, j)
		}
	}
	return l, len(l.values) > 0
}

// maxLongColumns is the most that a long table has. It bounds the search for labels.
const maxLongColumns = 64

// findOrder finds the column that says when each row was read, or −1.
func (s *Sheet) findOrder(hints Hints) int {
	best, bestRank := -1, 0
	for j, c := range s.Columns {
		rank := 0
		switch {
		case len(c.Sample) == 0 || c.Kind == Text:
		case c.Kind != Numeric && strings.Contains(c.Sample[0], ":"):
			rank = 3
		case c.Kind == Numeric && hints.IsTime(c.Name):
			rank = 2
		case c.Kind == Date, j == 0 && !s.HasHeader:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = j, rank
		}
	}
	return best
}

func (s *Sheet) readLongHead(time int) longHead {
	h := longHead{s, make([][]string, len(s.Columns)), make([][]float64, len(s.Columns)), time}
	for row, err := range s.rows {
		if err != nil || len(h.cells[0]) == headRows {
			break
		}
		for j := range s.Columns {
			v, ok := s.Value(row, j)
			if !ok {
				v = math.NaN()
			}
			h.cells[j], h.numbers[j] = append(h.cells[j], row.Cell(j)), append(h.numbers[j], v)
		}
	}
	return h
}

// labels joins the cells of some columns, row by row.
func (h longHead) labels(columns []int) []string {
	labels := slices.Clone(h.cells[columns[0]])
	for _, j := range columns[1:] {
		for i := range labels {
			labels[i] += " " + h.cells[j][i]
		}
	}
	return labels
}

// inBlocks reports whether labels repeat, but never come back after another.
func inBlocks(labels []string) bool {
	return len(labels) > distinct(labels) && len(slices.Compact(slices.Clone(labels))) == distinct(labels)
}

func distinct(labels []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(labels))))
}

// takeTurns reports whether several labels each come back steadily, and all but one of them a row at a time.
func takeTurns(labels []string) bool {
	starts, rows := map[string][]int{}, map[string]int{}
	for i, label := range labels {
		if rows[label]++; i == 0 || label != labels[i-1] {
			starts[label] = append(starts[label], i)
		}
	}
	lingering, steady := 0, 0
	for label, at := range starts {
		if 4*rows[label] > 5*len(at) {
			lingering++
		}
		var waits []int
		for k := 1; k < len(at); k++ {
			waits = append(waits, at[k]-at[k-1])
		}
		if slices.Sort(waits); len(waits) > 1 && waits[len(waits)*9/10] <= 2*waits[len(waits)/10] {
			steady++
		}
	}
	return steady > 1 && 2*steady > len(starts) && lingering < 2
}

// smoother reports whether column j, where the label changes, is much nearer to the last value
// with the new label than to the row above.
func (h longHead) smoother(labels []string, j int) bool {
	var within, across float64
	last, x := map[string]float64{}, h.numbers[j]
	for i, label := range labels {
		if before, seen := last[label]; seen && label != labels[i-1] && !math.IsNaN(x[i]+x[i-1]+before) {
			within, across = within+math.Abs(x[i]-before), across+math.Abs(x[i]-x[i-1])
		}
		last[label] = x[i]
	}
	// A column that the label wholly fixes is only the label again, as 0 and 100 for off and on.
	return within > 0 && 2*within < across
}

// mostlySmoother reports whether at least half of the measured columns, other than the label's, are smoother.
func (h longHead) mostlySmoother(labels []string, label int) bool {
	smooth, rough := 0, 0
	for j, c := range h.Columns {
		switch {
		case j == label || j == h.time || c.Kind != Numeric || h.counts(j):
		case h.smoother(labels, j):
			smooth++
		case !h.sameForAll(labels, j):
			rough++
		}
	}
	return smooth > 0 && smooth >= rough
}

// shareTimes reports whether many rows have the time of the row above, and never its label too.
func (h longHead) shareTimes(labels []string) bool {
	if h.time < 0 {
		return false
	}
	times, shared := h.cells[h.time], 0
	for i := 1; i < len(labels); i++ {
		if times[i] == times[i-1] {
			if shared++; labels[i] == labels[i-1] {
				return false
			}
		}
	}
	return shared > 1 && 20*shared > len(labels)
}

// sameForAll reports whether column j keeps its value at half or more of the changes of label.
func (h longHead) sameForAll(labels []string, j int) bool {
	changes, kept := 0, 0
	for i := 1; i < len(labels); i++ {
		if labels[i] != labels[i-1] {
			if changes++; h.cells[j][i] == h.cells[j][i-1] {
				kept++
			}
		}
	}
	return changes > 0 && 2*kept >= changes
}

// counts reports whether column j numbers the rows.
func (h longHead) counts(j int) bool {
	for i, v := range h.numbers[j] {
		if v != h.numbers[j][0]+float64(i) {
			return false
		}
	}
	return !valueName.MatchString(h.Columns[j].Name)
}
