package recording

import (
	"math"
	"slices"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

const (
	// Any value that lies farFactor ranges beyond all others of its column may be a code, and one that
	// loggers are known to use may be so from codeFactor ranges.
	farFactor, codeFactor = 10, 1.5
	// Fewer values than rangeRows say too little about a column's range.
	rangeRows = 50
)

// sureCode reports whether v is a value that loggers write for a failure, and that no quantity
// would leap to: −999, −9999.9 and the like, or the largest number of an instrument or a float32.
func sureCode(v float64) bool { return v <= -999 && nines(-v) || math.Abs(v) >= 9e36 }

// likelyCode reports whether v is a value that loggers write for a failure, but that could also be a
// full scale: nines, an end of an integer's range, or a DS18B20's 85.
func likelyCode(v float64) bool {
	size := math.Abs(v)
	if size != math.Trunc(size) || size < 85 {
		return nines(size)
	}
	return nines(size) || v == 85 || slices.ContainsFunc([]float64{1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32}, func(end float64) bool {
		return size == end || size == end-1
	})
}

// nines reports whether v is 99, 999 and so on, with or without more nines after the point.
func nines(v float64) bool {
	if !(v >= 99) {
		return false
	}
	short := math.Pow10(int(math.Ceil(math.Log10(v)))) - v
	return slices.ContainsFunc([]float64{1, 0.1, 0.01, 0.001}, func(last float64) bool { return math.Abs(short/last-1) < 1e-2 })
}

// signal is one output or input of a loaded table.
type signal struct {
	values dataset.Table
	k      int
	name   string
	input  bool
	// trained is the range that a model saw. It is nil if that is not known.
	trained *Range
	// own is the range of its values.
	own Range
}

func (s signal) at(i int) float64 { return s.values.Values[i*s.values.Columns+s.k] }

// likelyCode leaves out an input of 99 or 255, which is more likely full power.
func (s signal) likelyCode(v float64) bool { return likelyCode(v) && !(s.input && 0 < v && v <= 256) }

// signals lists a table's inputs, then its outputs.
func (r *reader) signals(t *table) []signal {
	var signals []signal
	add := func(values dataset.Table, columns []int, input bool, trained []Range) {
		for k, j := range columns {
			s := signal{values: values, k: k, name: t.Columns[j].Name, input: input}
			if s.own.Low, s.own.High = columnRange(values, k); input {
				k = t.inputPlace(k)
			}
			if k < len(trained) && !math.IsInf(trained[k].High, 0) {
				s.trained = &trained[k]
			}
			signals = append(signals, s)
		}
	}
	var model Expected
	if r.model != nil {
		model = *r.model
	}
	add(t.run.Inputs, t.inputs, true, model.InputRanges)
	add(t.run.Outputs, t.outputs, false, model.OutputRanges)
	return signals
}

// dropCodes makes gaps of the values, such as −9999, that a logger writes when a sensor fails.
// One of them would set its column's scale, and leave the real motion too small to learn or score.
func (r *reader) dropCodes(t *table) {
	signals := r.signals(t)
	codes := make([][]int, len(signals))
	drop := func() {
		for c, s := range signals {
			if rows := codes[c]; len(rows) > 0 && r.Codes != nil {
				r.note(t.Path, "made gaps of %s in %s", words.Count(len(rows), "code"), s.name)
			} else if len(rows) > 0 {
				r.note(t.Path, "made gaps of %s far beyond all others in %s, such as %s (--codes none keeps them)", words.Count(len(rows), "value"), s.name, formatNumber(s.at(rows[0])))
			}
			for _, i := range codes[c] {
				s.values.Row(i)[s.k] = math.NaN()
			}
			if len(codes[c]) > 0 {
				signals[c].own.Low, signals[c].own.High = columnRange(s.values, s.k)
			}
		}
	}
	named, _ := parseCodes(r.Codes)
	for c, s := range signals {
		if r.Codes != nil {
			codes[c] = s.rowsWhere(func(v float64) bool { return slices.Contains(named, v) })
		} else {
			codes[c] = s.farCodes(sureCode)
		}
	}
	if drop(); r.Codes != nil || !r.needsTimes() {
		return
	}
	for c, s := range signals {
		codes[c] = nil
		if rows := s.suspects(); len(rows) > 0 && !s.real(episodesOf(rows), signals) {
			codes[c] = rows
		}
	}
	drop()
}

func (s signal) rowsWhere(match func(v float64) bool) []int {
	var rows []int
	for i := range s.values.Len() {
		if match(s.at(i)) {
			rows = append(rows, i)
		}
	}
	return rows
}

// farCodes lists the rows that hold a code and are well beyond the other values, and those of training.
func (s signal) farCodes(isCode func(v float64) bool) []int {
	if !isCode(s.own.Low) && !isCode(s.own.High) {
		return nil
	}
	low, high := math.Inf(1), math.Inf(-1)
	if s.trained != nil {
		low, high = s.trained.Low, s.trained.High
	}
	for i := range s.values.Len() {
		if v := s.at(i); !isCode(v) && !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return s.rowsWhere(func(v float64) bool {
		// Without a range to go by, 255 beside 0 is a switch.
		return isCode(v) && (low < high || sureCode(v)) && max(low-v, v-high) > max(codeFactor*(high-low), math.Abs(v)/4)
	})
}

// suspects lists the rows whose values may be codes.
func (s signal) suspects() []int {
	rows := s.farValues()
	if s.trained != nil || s.values.Len() >= rangeRows {
		rows = append(rows, s.farCodes(s.likelyCode)...)
		// Many sensors give 0 for a reading that they miss. But a run may start from it, and a machine stop at it.
		zeros := s.farCodes(func(v float64) bool { return v == 0 && !s.input })
		if !slices.ContainsFunc(episodesOf(zeros), func(e episode) bool { return e.from == 0 || e.to-e.from > briefRows }) {
			rows = append(rows, zeros...)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// bulk is the range of training, or else of the middle four fifths of the values. It is empty if they are too few.
func (s signal) bulk() (low, high float64) {
	var sample []float64
	for i := 0; i < s.values.Len(); i += s.values.Len()/1000 | 1 {
		if v := s.at(i); !math.IsNaN(v) {
			sample = append(sample, v)
		}
	}
	slices.Sort(sample)
	n := len(sample)
	switch {
	case s.trained != nil && n > 0:
		// A recording that lies wholly elsewhere is not made of codes.
		return min(s.trained.Low, sample[n/2]), max(s.trained.High, sample[(n-1)/2])
	case n < rangeRows:
		return 0, 0
	}
	return sample[n/10], sample[n*9/10]
}

// farValues lists the rows that are far beyond all others. A code stands alone or repeats itself,
// so there are none if the column moves while it is out there.
func (s signal) farValues() []int {
	low, high := s.bulk()
	if !(low < high) {
		return nil
	}
	// The range grows until the next value is far from it.
	for width := 0.0; high-low > width; {
		width = high - low
		least, most := low-farFactor*width, high+farFactor*width
		if least <= s.own.Low && s.own.High <= most {
			return nil
		}
		for i := range s.values.Len() {
			if v := s.at(i); least <= v && v <= most {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	rows := s.rowsWhere(func(v float64) bool {
		// An input that is turned down or off, however steady it was, has not failed.
		return (v < low || v > high) && (!s.input || math.Abs(v) > farFactor*max(-low, high))
	})
	for m := 1; m < len(rows); m++ {
		if rows[m] == rows[m-1]+1 && s.at(rows[m]) != s.at(rows[m-1]) {
			return nil
		}
	}
	return rows
}
