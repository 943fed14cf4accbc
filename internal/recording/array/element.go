package array

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"codeberg.org/sbinet/npyio/npy/float16"
)

// element is the form in which a number is stored.
type element struct {
	// kind is 'f', 'i' or 'u', for a float, a signed integer or an unsigned one.
	kind  byte
	size  int // in bytes
	order binary.ByteOrder
}

func (e element) known() bool {
	return (e.kind == 'f' || e.kind == 'i' || e.kind == 'u') && (e.size == 2 || e.size == 4 || e.size == 8 || e.size == 1 && e.kind != 'f')
}

func (e element) unsigned(b []byte) uint64 {
	switch e.size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(e.order.Uint16(b))
	case 4:
		return uint64(e.order.Uint32(b))
	}
	return e.order.Uint64(b)
}

func (e element) signed(b []byte) int64 {
	spare := 64 - 8*e.size
	return int64(e.unsigned(b)) << spare >> spare
}

func (e element) number(b []byte) float64 {
	switch {
	case e.kind == 'i':
		return float64(e.signed(b))
	case e.kind == 'u':
		return float64(e.unsigned(b))
	case e.size == 2:
		return float64(float16.Float16Frombits(e.order.Uint16(b)).Float32())
	case e.size == 4:
		return float64(math.Float32frombits(e.order.Uint32(b)))
	}
	return math.Float64frombits(e.order.Uint64(b))
}

// decode fills dst from the elements at the start of b.
func (e element) decode(dst []float64, b []byte) {
	switch usual := e.kind == 'f' && e.order == binary.LittleEndian; {
	case usual && e.size == 4:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:])))
		}
	case usual && e.size == 8:
		for i := range dst {
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
		}
	default:
		for i := range dst {
			dst[i] = e.number(b[i*e.size:])
		}
	}
}

func (e element) text(b []byte) string {
	switch e.kind {
	case 'i':
		return strconv.FormatInt(e.signed(b), 10)
	case 'u':
		return strconv.FormatUint(e.unsigned(b), 10)
	}
	return Spell(e.number(b), max(32, 8*e.size))
}

// setNumbers gives a the elements that begin every step bytes in data.
func (a *Array) setNumbers(e element, data []byte, step int) {
	a.Number = func(i int) float64 { return e.number(data[i*step:]) }
	a.Text = func(i int) string { return e.text(data[i*step:]) }
}

// setGaps makes some of a's elements missing.
func (a *Array) setGaps(missing func(i int) bool) {
	number, text := a.Number, a.Text
	a.Text = func(i int) string {
		if missing(i) {
			return ""
		}
		return text(i)
	}
	if number == nil {
		return
	}
	a.Number = func(i int) float64 {
		if missing(i) {
			return math.NaN()
		}
		return number(i)
	}
}

// The layouts in which instants are spelled.
const (
	dateAndTime = "2006-01-02 15:04:05.999999999"
	timeOfDay   = "15:04:05.999999999"
)

// ticks are the units in which NumPy and Parquet count time.
var ticks = map[string]time.Duration{
	"D": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second,
	"ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
}

// instant is n ticks after 1970 began.
func instant(n int64, tick time.Duration) time.Time {
	if tick >= time.Second {
		return time.Unix(n*int64(tick/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / tick)
	return time.Unix(n/perSecond, n%perSecond*int64(tick)).UTC()
}
