package array

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// ReadParquet reads a Parquet file as an array for each column. A column of lists that all have
// one length has a second axis.
func ReadParquet(file io.ReaderAt, size int64) (arrays []Array, err error) {
	defer Survive(&err)
	if err := checkParquetFooter(file, size); err != nil {
		return nil, err
	}
	f, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, Damaged(err)
	}
	columns := leaves(f.Root())
	if err := checkParquetPages(file, size, f.Metadata(), columns); err != nil {
		return nil, err
	}
	schema, _ := f.Lookup("ARROW:schema")
	units := arrowDurations(schema)
	for _, column := range columns {
		a, err := readParquetColumn(f, column)
		if err != nil {
			return nil, err
		}
		a.Unit = units[a.Name]
		// This is what pandas calls an index that has no name, which for whole numbers only labels the rows.
		if !strings.HasPrefix(a.Name, "__index_level_") || column.Type().Kind() != parquet.Int64 || a.Number == nil || a.Unit != "" {
			arrays = append(arrays, a)
		}
	}
	return arrays, nil
}

func leaves(c *parquet.Column) []*parquet.Column {
	if c.Leaf() {
		return []*parquet.Column{c}
	}
	var found []*parquet.Column
	for _, inner := range c.Columns() {
		found = append(found, leaves(inner)...)
	}
	return found
}

func readParquetColumn(f *parquet.File, column *parquet.Column) (Array, error) {
	path, rows := column.Path(), 0
	if column.MaxRepetitionLevel() > 0 {
		path = path[:1]
	}
	a := Array{Name: strings.ToValidUTF8(strings.Join(path, "."), "?")}
	if column.MaxRepetitionLevel() > 1 {
		a.Unread = "nested lists"
		return a, nil
	}
	var (
		cells         = parquetCells{Type: column.Type()}
		width, ragged = 0, false
	)
	for _, group := range f.RowGroups() {
		if err := eachParquetValue(group.ColumnChunks()[column.Index()], func(v parquet.Value) {
			if v.RepetitionLevel() == 0 {
				ragged = ragged || len(cells.null) != rows*width
				rows++
			}
			if cells.add(v); rows == 1 {
				width++
			}
		}); err != nil {
			return a, Damaged(err)
		}
	}
	switch {
	case int64(rows) != f.NumRows():
		return a, errCut
	case ragged || len(cells.null) != rows*width:
		a.Unread = "lists of different lengths"
	default:
		a.Shape = []int{rows, width}
		cells.set(&a)
	}
	return a, nil
}

func eachParquetValue(chunk parquet.ColumnChunk, visit func(parquet.Value)) error {
	values := parquet.NewColumnChunkValueReader(chunk)
	defer values.Close()
	batch := make([]parquet.Value, 256)
	for {
		n, err := values.ReadValues(batch)
		for _, v := range batch[:n] {
			visit(v)
		}
		if err == io.EOF {
			return nil
		} else if err != nil || n == 0 {
			return cmp.Or(err, io.ErrNoProgress)
		}
	}
}

// parquetCells collects a column: as text if it is stored as bytes, and else in words of 64 bits.
type parquetCells struct {
	parquet.Type
	null  []bool
	words []byte
	texts []string
	last  map[string]string // shares the memory of texts that repeat
}

// julian1970 is the Julian day on which 1970 began.
const julian1970 = 2440588

func (c *parquetCells) add(v parquet.Value) {
	c.null = append(c.null, v.IsNull())
	var word uint64
	switch kind := c.Kind(); {
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		text, seen := c.last[string(v.ByteArray())]
		if !seen {
			if text = string(v.ByteArray()); c.last == nil || len(c.last) > 10_000 {
				c.last = map[string]string{}
			}
			c.last[text] = text
		}
		c.texts = append(c.texts, text)
		return
	case v.IsNull():
	case kind == parquet.Int96:
		// Nanoseconds of the day, and then the Julian day.
		parts := v.Int96()
		word = uint64(parts[0]) + uint64(parts[1])<<32 + uint64(int64(parts[2])-julian1970)*uint64(ticks["D"])
	case kind == parquet.Int32:
		word = uint64(v.Int32())
	default:
		word = v.Uint64()
	}
	c.words = binary.LittleEndian.AppendUint64(c.words, word)
}

// set gives a the cells, by their logical type.
func (c *parquetCells) set(a *Array) {
	e, words, texts, null := element{'i', 8, binary.LittleEndian}, c.words, c.texts, c.null
	stamps := func(tick time.Duration, layout string) {
		a.Text = func(i int) string { return instant(e.signed(words[8*i:]), tick).Format(layout) }
	}
	var logical format.LogicalTypeValue
	if t := c.LogicalType(); t != nil {
		logical = t.Value
	}
	switch t := logical.(type) {
	case *format.DecimalType:
		a.Text = func(i int) string {
			if texts == nil {
				return decimalText(big.NewInt(e.signed(words[8*i:])), t.Scale)
			}
			return decimalText(twosComplement(texts[i]), t.Scale)
		}
		text := a.Text
		a.Number = func(i int) float64 {
			v, _ := strconv.ParseFloat(text(i), 64)
			return v
		}
	case *format.Float16Type:
		a.Unread = "floats of 16 bits"
		return
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			stamps(t.Unit.Value.Duration(), dateAndTime+"Z07:00")
		} else {
			stamps(t.Unit.Value.Duration(), dateAndTime)
		}
	case *format.TimeType:
		stamps(t.Unit.Value.Duration(), timeOfDay)
	case *format.DateType:
		stamps(ticks["D"], time.DateOnly)
	case *format.IntType:
		if !t.IsSigned && t.BitWidth == 64 {
			e.kind = 'u'
		} else if !t.IsSigned {
			e.kind, e.size = 'u', 4
		}
	}
	switch {
	case texts != nil && a.Number == nil:
		a.Text = func(i int) string { return strings.ToValidUTF8(texts[i], "?") }
	case a.Text != nil:
	case c.Kind() == parquet.Int96:
		stamps(time.Nanosecond, dateAndTime)
	case c.Kind() == parquet.Float:
		a.setNumbers(element{'f', 4, e.order}, words, 8)
	case c.Kind() == parquet.Double:
		a.setNumbers(element{'f', 8, e.order}, words, 8)
	default:
		a.setNumbers(e, words, 8)
	}
	if slices.Contains(null, true) {
		a.setGaps(func(i int) bool { return null[i] })
	}
}

// twosComplement reads a signed integer whose highest byte comes first.
func twosComplement(bytes string) *big.Int {
	n := new(big.Int).SetBytes([]byte(bytes))
	if bytes != "" && bytes[0] > math.MaxInt8 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return n
}

// decimalText spells n·10^−scale.
func decimalText(n *big.Int, scale int32) string {
	return n.String() + "e" + strconv.Itoa(-int(scale))
}
