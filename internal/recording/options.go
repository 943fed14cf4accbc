package recording

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
)

// Options say what the files cannot tell, and override what they seem to. They are a
// scenario's [data] table and the command line's flags. The zero value works everything out.
type Options struct {
	// Files names the recordings of a scenario. Read takes its paths as an argument instead.
	Files []string `toml:"files,omitempty" kong:"-"`
	// Except names recordings that are left out, even from a folder that is read.
	Except []string `toml:"-" kong:"-"`

	Inputs     []string          `toml:"inputs,omitempty" placeholder:"COLUMN" help:"Columns that drive the system, such as a torque."`
	Outputs    []string          `toml:"outputs,omitempty" placeholder:"COLUMN" help:"Columns to learn (default: every other measured column)."`
	Rename     map[string]string `toml:"rename,omitempty" mapsep:"," placeholder:"OLD=NEW" help:"Read the file's column OLD as NEW."`
	Time       string            `toml:"time,omitempty" placeholder:"COLUMN" help:"The time column, or none (default: found by name)."`
	TimeUnit   string            `toml:"time_unit,omitempty" placeholder:"UNIT" help:"Unit of the time column: ns, us, ms, s, min, h or d; or its form, such as hhmmss."`
	Rate       float64           `toml:"rate,omitzero" placeholder:"HZ" help:"Rows a second, for a table with no time; or the true frames a second."`
	Unordered  bool              `toml:"unordered,omitempty" help:"The rows or pictures are samples in no order, with no time."`
	From       int               `toml:"from,omitzero" placeholder:"N" help:"First row or frame to read, counted from 0."`
	To         int               `toml:"to,omitzero" placeholder:"N" help:"Stop before this row or frame: --to 1000 reads 0 to 999."`
	Angles     []string          `toml:"angles,omitempty" placeholder:"COLUMN[=UNIT]" help:"The angles, in rad, deg, turn or a number of counts a turn; or none (default: found from the data)."`
	Rates      []string          `toml:"rates,omitempty" placeholder:"RATE=POSITION" help:"Which column is the rate of which; or none (default: found from the data)."`
	Parameters []string          `toml:"parameters,omitempty" placeholder:"COLUMN" help:"The constant columns that may be parameters; or none (default: any that differ between runs)."`
	Codes      []string          `toml:"codes,omitempty" placeholder:"NUMBER" help:"The values that mean a failed sensor, as in --codes=-9999; or none (default: found from the data)."`
	Decimal    string            `toml:"decimal,omitempty" placeholder:"point|comma" help:"The decimal mark, where a file leaves it in doubt."`
	Dates      string            `toml:"dates,omitempty" placeholder:"dmy|mdy|ymd" help:"The order of day, month and year, where a file leaves it in doubt."`
}

// none, as the time column or the only angle, rate, parameter or code, turns its detection off.
const none = "none"

// Check reports the first setting that cannot be used.
func (o Options) Check() error {
	switch {
	case !(o.Rate >= 0) || math.IsInf(o.Rate, 0):
		return fmt.Errorf("rate is %v: give rows or frames a second", o.Rate)
	case o.From < 0 || o.To < 0:
		return fmt.Errorf("from and to count rows or frames from 0, and cannot be negative")
	case o.To != 0 && o.To <= o.From:
		return fmt.Errorf("to is %d and from is %d: that leaves nothing to read", o.To, o.From)
	case o.Unordered && (o.Rate != 0 || len(o.Inputs) > 0):
		return fmt.Errorf("unordered samples have no rate and no inputs")
	case !slices.Contains([]string{"", "point", "comma"}, strings.ToLower(o.Decimal)):
		return fmt.Errorf("decimal is %q: give point or comma", o.Decimal)
	case !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, strings.ToLower(o.Dates)):
		return fmt.Errorf("dates is %q: give dmy, mdy or ymd", o.Dates)
	}
	if _, ok := sheet.ParseUnit(o.TimeUnit); !ok && o.TimeUnit != "" && !sheet.IsCompactForm(o.TimeUnit) {
		return fmt.Errorf("time unit is %q: give ns, us, ms, s, min, h or d, or a form such as hhmmss", o.TimeUnit)
	}
	if _, err := parseCodes(o.Codes); err != nil {
		return err
	}
	for _, name := range o.Inputs {
		if slices.Contains(o.Outputs, name) {
			return fmt.Errorf("column %q cannot be both an input and an output", name)
		}
	}
	for _, entry := range declared(o.Angles) {
		if _, _, err := parseAngle(entry); err != nil {
			return err
		}
	}
	for _, entry := range declared(o.Rates) {
		if !strings.Contains(entry, "=") {
			return fmt.Errorf("rates has %q: give RATE=POSITION, as in omega=theta", entry)
		}
	}
	return nil
}

// declared is a list of angles, rates, parameters or codes, without the word that stands for an empty one.
func declared(list []string) []string {
	if len(list) == 1 && strings.EqualFold(list[0], none) {
		return nil
	}
	return list
}

func parseCodes(list []string) ([]float64, error) {
	var codes []float64
	for _, entry := range declared(list) {
		code, err := strconv.ParseFloat(strings.TrimSpace(entry), 64)
		if err != nil {
			return nil, fmt.Errorf("codes has %q: give numbers, or none", entry)
		}
		codes = append(codes, code)
	}
	return codes, nil
}

func decimalMark(name string) byte {
	return map[string]byte{"point": '.', "comma": ','}[strings.ToLower(name)]
}

// bounds applies From and To to a recording of n rows or frames.
func (o Options) bounds(path string, n int) (from, to int, err error) {
	if o.From >= n {
		return 0, 0, fmt.Errorf("%s has a length of %d, so there is no row or frame from %d on", path, n, o.From)
	}
	if o.To != 0 {
		n = min(n, o.To)
	}
	return o.From, n, nil
}
