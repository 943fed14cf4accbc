package recording

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func save(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func readText(t testing.TB, text string, o Options) (dataset.Set, Report, error) {
	return Read([]string{save(t, filepath.Join(t.TempDir(), "log.csv"), text)}, o)
}

func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.Abs(x-y) <= 1e-12*(1+math.Abs(y)) || math.IsNaN(x) && math.IsNaN(y)
	})
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, part)
	}
}

func wantReport(t *testing.T, report Report, parts ...string) {
	t.Helper()
	text := strings.Join(report.Lines, "\n")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("the report lacks %q:\n%s", part, text)
		}
	}
}

const (
	plainRows  = "0,1234.5,-2\n0.5,7,0.25\n1,-3,9\n"
	plainTable = "t,x,y\n" + plainRows
)

func utf16(text string) string {
	out := "\xff\xfe"
	for _, c := range text {
		out += string(c) + "\x00"
	}
	return out
}

// forms are all the same table.
var forms = map[string]string{
	"plain":               plainTable,
	"byte-order mark":     "\ufeff" + plainTable,
	"UTF-16":              utf16(plainTable),
	"CRLF":                strings.ReplaceAll(plainTable, "\n", "\r\n"),
	"CR":                  strings.ReplaceAll(plainTable, "\n", "\r"),
	"no last newline":     strings.TrimSpace(plainTable),
	"tabs":                strings.ReplaceAll(plainTable, ",", "\t"),
	"bars":                strings.ReplaceAll(plainTable, ",", " | "),
	"spaces after commas": strings.ReplaceAll(plainTable, ",", ", "),
	"trailing commas":     strings.ReplaceAll(plainTable, "\n", ",\n"),
	"trailing in rows":    "t,x,y\n" + strings.ReplaceAll(plainRows, "\n", ",\n"),
	"aligned":             "  t       x     y\n  0  1234.5    -2\n0.5       7  0.25\n  1      -3     9\n",
	"decimal commas":      "t;x;y\n0;1234,5;-2\n0,5;7;0,25\n1;-3;9\n",
	"quoted commas":       "t,x,y\n0,\"1234,5\",-2\n\"0,5\",7,\"0,25\"\n1,-3,9\n",
	"thousands points":    "t;x;y\n0;1.234,5;-2\n0,5;7;0,25\n1;-3;9\n",
	"thousands spaces":    "t;x;y\n0;1\u00a0234,5;-2\n0,5;7;0,25\n1;-3;9\n",
	"thousands commas":    "t,x,y\n0,\"1,234.5\",-2\n0.5,7,0.25\n1,-3,9\n",
	"minus sign":          strings.ReplaceAll(plainTable, "-", "−"),
	"capitals":            strings.ToUpper(plainTable),
	"title":               "Rig \"B\n\n" + plainTable,
	"open quote in title": "\"Rig B\n" + plainTable,
	"padded title":        "Rig 2,,\n,,\n" + plainTable + ",,\n",
	"details":             "Rate,2\nSaved,2024-01-02\nGains,1,2\n" + plainTable,
	"separator line":      "sep=,\n" + plainTable,
	"comments":            "# one\nt,x,y\n0,1234.5,-2\n# 1,2,3\n0.5,7,0.25\n \n1,-3,9\n",
	"header as comment":   "# made by numpy\n# t x y\n" + strings.ReplaceAll(plainRows, ",", " "),
	"units":               "t,x,y\ns,mm,m/s\n" + plainRows,
	"milliseconds row":    "t,x,y\n[ms],,\n0,1234.5,-2\n500,7,0.25\n1000,-3,9\n",
	"groups":              ",cart,\n" + plainTable,
	"ruled":               "t,x,y\n-----,---,---\n" + plainRows,
	"pandas index":        ",t,x,y\n0,0,1234.5,-2\n1,0.5,7,0.25\n2,1,-3,9\n",
	"bookkeeping":         "Frame,t,mode,x,gain,y,note\n7,0,\"a,\nb\",1234.5,2,-2,\n8,0.5,b,7,2,0.25,hit\n10,1,c,-3,2,9,\n",
	"two clocks":          "logged,t,x,y\n10:00:00,0,1234.5,-2\n10:00:00,0.5,7,0.25\n10:00:01,1,-3,9\n",
	"footer":              plainTable + "End of log\n",
	"markdown":            "| t | x | y |\n|---|--:|---|\n| 0 | 1234.5 | -2 |\n| 0.5 | 7 | 0.25 |\n| 1 | -3 | 9 |\n",
	"cut last line":       plainTable + "1.5,3",
	"row with no time":    plainTable + ",5,5\n",
}

func TestFormsOfOneTable(t *testing.T) {
	for name, text := range forms {
		set, _, err := readText(t, text, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		run, names := set.Runs[0], fold(strings.Join(namesOf(set.Outputs), " "))
		if names != "x y" || !near(run.Times, []float64{0, 0.5, 1}) || !near(run.Outputs.Values, []float64{1234.5, -2, 7, 0.25, -3, 9}) {
			t.Errorf("%s: read %s as %v at %v", name, names, run.Outputs.Values, run.Times)
		}
	}
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		plainRows:                 "column2|column3",
		"t,0.0,0.1\n" + plainRows: "0.0|0.1",
		"t (s)  x [m]  y\n" + strings.ReplaceAll(plainRows, ",", " "): "x [m]|y",
		"t,T,x\n" + plainRows:                       "T|x",
		",A,B\nt,x,x\n" + plainRows:                 "A x|B x",
		"t,\"a, \"\"b\"\"\",\"é\nf\"\n" + plainRows: `a, "b"|é f`,
	} {
		set, _, err := readText(t, text, Options{})
		if got := strings.Join(namesOf(set.Outputs), "|"); err != nil || got != want || set.Len() != 3 {
			t.Errorf("%q: got %q in %d rows, %v; want %q", text, got, set.Len(), err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text, want string
		o          Options
	}{
		{text: "", want: "log.csv is empty"},
		{text: "t,x\n", want: "no rows of numbers"},
		{text: "t,x\n0,1\n1,oops\n2,3\n", want: `log.csv line 3, column 2 ("x"): "oops" is not a number`},
		{text: "t,x\n0,about 1\n1,2\n2,3\n", want: "line 2, column 2"},
		{text: "t,x\n0,(1)\n1,(2)\n2,(5)\n3,3\n", want: "line 2, column 2"},
		{text: "t,x\n0,1\n1,inf\n2,3\n", want: "line 3, column 2"},
		{text: "t,x\n0,1\n1,0x10\n2,3\n", want: "line 3, column 2"},
		{text: "x,t\n1,0\n#DIV/0!,1\n3,2\n", want: "line 3, column 1"},
		{text: plainTable + "Total,5,6\n", want: "line 5, column 1"},
		{text: "t,x\n0,1\n\n0,2\n1,3\n", want: `line 4, column 1 ("t"): "0" repeats the time on line 2`},
		{text: "t,x\n20.5,1\n22,2\n21.1,3\n21.9,1\n20.4,4\n", want: "is before the time on line 3"},
		{text: "time,x\n1058,1\n1059,2\n1100,3\n1101,1\n1102,4\n", want: "--time-unit hhmmss or --time-unit hhmm"},
		{text: "time,x\n24-01-30,1\n24-01-31,2\n", want: "--dates dmy or --dates ymd"},
		{text: "T,x\n20,1\n21.5,5\n22,2\n22.2,7\n", want: "has no time column"},
		{text: plainTable, want: "give numbers, or none", o: Options{Codes: []string{"x"}}},
		{text: plainTable + "2,1\n3,1,1\n", want: "line 5 has 2 cells"},
		{text: plainTable + "2,1,5,1\n", want: "line 5 has 4 cells"},
		{text: "t,x,\n0,1,\n1,2,5,\n2,3,\n3,1,\n", want: "line 3 has 4 cells"},
		{text: "t,x\n0,0,1,5\n0,5,2,5\n1,0,3,7\n", want: "4 cells under 2 names"},
		{text: plainTable + "2,\"1,1\n", want: "line 5 opens a quote"},
		{text: "t;x\n0;1.234\n1;2.345\n", want: "--decimal"},
		{text: "t\tx\n0\t1,234\n1\t2,345\n", want: "--decimal"},
		{text: "x\n1,5\n2,25\n", want: "--decimal comma", o: Options{Rate: 1}},
		{text: "time,x\n01/02/2024 23:59,1\n02/02/2024 00:00,2\n", want: "--dates"},
		{text: "time,x\n10:01,1\n10:02,2\n", want: "--time-unit"},
		{text: "time,x\n45293.4166666667,1\n45293.4166782407,2\n", want: "--time-unit d"},
		{text: "time (ticks),x\n0,1\n1,5\n", want: "no unit of time"},
		{text: "time (ms),x\n1700000000.00,1\n1700000000.01,5\n", want: "looks like Unix time in s"},
		{text: "time (s),x\n1700000000000,1\n1700000000010,5\n", want: "looks like Unix time in ms"},
		{text: "t cart position\n0 1\n1 5\n", want: "3 words above 2 columns"},
		{text: "x,y\n1,2\n5,1\n", want: "--rate"},
		{text: "t,x,x\n" + plainRows, want: "both called"},
		{text: plainTable, want: `no column "u", only "t", "x", "y"`, o: Options{Inputs: []string{"u"}}},
		{text: plainTable, want: `no column "z" to rename`, o: Options{Rename: map[string]string{"z": "x"}}},
		{text: plainTable, want: "has a length of 3,", o: Options{From: 3}},
		{text: plainTable, want: "--angles x=deg", o: Options{Angles: []string{"x"}}},
		{text: strings.Repeat("1,", 30_000) + "1\n", want: "the limit is 20000"},
	} {
		_, _, err := readText(t, c.text, c.o)
		wantError(t, err, c.want)
	}
}

func TestOptionsSettleDoubt(t *testing.T) {
	for mark, want := range map[string]float64{"point": 1.234, "comma": 1234} {
		set, _, err := readText(t, "t;x\n0;1.234\n1;2.345\n", Options{Decimal: mark})
		if err != nil || set.Runs[0].Outputs.Values[0] != want {
			t.Errorf("decimal %s: got %v, %v", mark, set.Runs, err)
		}
	}
}

func TestDecimalMarkFoundLate(t *testing.T) {
	text := "t;x\n"
	for i := range 1000 {
		text += fmt.Sprintf("%d;%d\n", i, i%3)
	}
	set, _, err := readText(t, text+"1000;1,500\n1001;0,5\n", Options{From: 1000})
	if err != nil || !near(set.Runs[0].Outputs.Values, []float64{1.5, 0.5}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}

func TestTimeIsReadAndContinued(t *testing.T) {
	for _, c := range []struct {
		name, first, second, third string
		step                       float64
		o                          Options
	}{
		{name: "t", first: "0.1", second: "0.2", third: "0.3", step: 0.1},
		{name: "Time (ms)", first: "0", second: "20", third: "40", step: 0.02},
		{name: "t_us", first: "1200000000", second: "1200001000", third: "1200002000", step: 1e-3},
		{name: "elapsedMs", first: "5", second: "10", third: "15", step: 5e-3},
		{name: "millis", first: "5", second: "10", third: "15", step: 5e-3},
		{name: "t/min", first: "1", second: "2", third: "3", step: 60},
		{name: "timestamp", first: "1700000000.999998", second: "1700000000.999999", third: "1700000001", step: 1e-6},
		{name: "timestamp", first: "1700000000000", second: "1700000000010", third: "1700000000020", step: 0.01},
		{name: "header.stamp", first: "1700000000000000001", second: "1700000000000000004", third: "1700000000000000007", step: 3e-9},
		{name: "when", first: "2024-01-31T23:59:59.500Z", second: "2024-01-31T23:59:59.750Z", third: "2024-02-01T00:00:00.000Z", step: 0.25},
		{name: "when", first: "2024-03-31 01:59:59+01:00", second: "2024-03-31 03:00:00+02:00", third: "2024-03-31 03:00:01+02:00", step: 1},
		{name: "when", first: "31.01.2024 10:00", second: "31.01.2024 10:01", third: "31.01.2024 10:02", step: 60},
		{name: "when", first: "1/12/2024 11:59:59 PM", second: "1/13/2024 12:00:00 AM", third: "1/13/2024 12:00:01 AM", step: 1},
		{name: "date", first: "30 Jan 2024", second: "31 Jan 2024", third: "01 Feb 2024", step: 86400},
		{name: "date", first: "01/02/2024", second: "02/02/2024", third: "03/02/2024", step: 86400, o: Options{Dates: "dmy"}},
		{name: "clock", first: "23:59:59.5", second: "00:00:00", third: "00:00:00.5", step: 0.5},
		{name: "timestamp", first: "202401312358", second: "202401312359", third: "202402010000", step: 60},
		{name: "timestamp", first: "202401311000", second: "202401311100", third: "202401311200", step: 3600},
		{name: "time", first: "20240131105959", second: "20240131110000", third: "20240131110001", step: 1},
		{name: "time", first: "20240131105959.50", second: "20240131105959.75", third: "20240131110000.00", step: 0.25},
		{name: "time", first: "20240131105959500", second: "20240131105959750", third: "20240131110000000", step: 0.25},
		{name: "time", first: "2024013122", second: "2024013123", third: "2024020100", step: 3600},
		{name: "date", first: "20240228", second: "20240229", third: "20240301", step: 86400},
		{name: "when", first: "20240131T105958Z", second: "20240131T105959Z", third: "20240131T110000Z", step: 1},
		{name: "when", first: "20240131_1058", second: "20240131_1059", third: "20240131_1100", step: 60},
		{name: "when", first: "20240131 105958", second: "20240131 105959", third: "20240131 110000", step: 1},
		{name: "utc", first: "095958.0", second: "095959.0", third: "100000.0", step: 1},
		{name: "Time (hhmmss)", first: "235800", second: "235900", third: "000000", step: 60},
		{name: "time", first: "1058", second: "1059", third: "1100", step: 60, o: Options{TimeUnit: "hhmm"}},
		{name: "time", first: "20240131", second: "20240132", third: "20240133", step: 1},
		{name: "time", first: "20240130", second: "20240131", third: "20240132", step: 1, o: Options{TimeUnit: "s"}},
		{name: "date", first: "24-01-30", second: "24-01-31", third: "24-02-01", step: 86400, o: Options{Dates: "ymd"}},
		{name: "day", first: "45293", second: "45293.25", third: "45293.5", step: 21600, o: Options{TimeUnit: "d"}},
	} {
		set, report, err := readText(t, fmt.Sprintf("x,%s\n1,%s\n5,%s\n", c.name, c.first, c.second), c.o)
		if err != nil {
			t.Errorf("%s: %v", c.first, err)
			continue
		}
		times := set.Runs[0].Times
		if step := times[1] - times[0]; math.Abs(step/c.step-1) > 1e-9 {
			t.Errorf("%s: the step is %v s, want %v", c.first, step, c.step)
		}
		want := fmt.Sprintf("x,%s\n7,%s\n", c.name, c.third)
		if got := forecast(t, report.Layout, Sample{Time: times[1] + c.step, Outputs: []float64{7}}); got != want {
			t.Errorf("continued as %q, want %q", got, want)
		}
	}
}

func TestDateAndTimeInTwoColumns(t *testing.T) {
	set, report, err := readText(t, "Date,Time,x\n2024-01-30,23:59:58,1\n2024-01-31,23:59:59,4\n", Options{})
	if err != nil || !near(set.Runs[0].Times, []float64{86398, 2*86400 - 1}) {
		t.Fatalf("got %v, %v", set.Runs, err)
	}
	if got := forecast(t, report.Layout, Sample{Time: 2 * 86400, Outputs: []float64{7}}); got != "Date,Time,x\n2024-02-01,00:00:00,7\n" {
		t.Errorf("continued as %q", got)
	}
	set, _, err = readText(t, "Date,Time,x\n2024-01-30,11:00,1\n2024-01-30,11:01,4\n", Options{})
	if err != nil || set.Interval() != 60 {
		t.Errorf("with no seconds: got %v, %v", set.Runs, err)
	}
}

func TestForecastDoesNotGuessTheNextDay(t *testing.T) {
	const text = "when,x\n01/03/2024 23:57,1\n01/03/2024 23:58,4\n"
	_, report, _ := readText(t, text, Options{})
	if got := forecast(t, report.Layout, Sample{Time: 120, Outputs: []float64{7}}); got != "when,x\n01/03/2024 23:59,7\n" {
		t.Errorf("continued as %q", got)
	}
	midnight := Sample{Time: 180, Outputs: []float64{7}}
	err := report.Layout.Write(filepath.Join(t.TempDir(), "out.csv"), func(yield func(Sample, error) bool) { yield(midnight, nil) })
	wantError(t, err, "--dates")
	_, report, _ = readText(t, text, Options{Dates: "mdy"})
	if got := forecast(t, report.Layout, midnight); got != "when,x\n01/04/2024 00:00,7\n" {
		t.Errorf("continued as %q", got)
	}
}

func forecast(t *testing.T, l Layout, s Sample) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := l.Write(path, func(yield func(Sample, error) bool) { yield(s, nil) }); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestForecastHasTheRecordingsColumns(t *testing.T) {
	_, report, err := readText(t, "n,u,mode,x,gain,t,\n1,on,a,5,2,0,\n2,off,b,6,2,1,\n", Options{Inputs: []string{"U"}})
	if err != nil {
		t.Fatal(err)
	}
	wantReport(t, report, `"n" (a row number); "mode" (text); "gain" (constant)`)
	if got := forecast(t, report.Layout, Sample{Time: 2, Outputs: []float64{0.1}, Inputs: []float64{1}}); got != "n,u,mode,x,gain,t\n3,1,,0.1,2,2\n" {
		t.Errorf("wrote %q", got)
	}
}

func TestGapsAreNeverZeros(t *testing.T) {
	set, report, err := readText(t, "t,x,u (V)\n0,1,\n1,2,4\n2,,NaN\n3,#N/A,5\n4,3,6\n", Options{Inputs: []string{"u"}})
	if err != nil {
		t.Fatal(err)
	}
	run, gap := set.Runs[0], math.NaN()
	if !near(run.Outputs.Values, []float64{2, gap, gap, 3}) || !near(run.Inputs.Values, []float64{4, 4, 5, 6}) {
		t.Errorf("read %v", run)
	}
	wantReport(t, report, "output, 2 gaps", "1 gap in the input u (V)", "1 row before the inputs begin")
}

func TestPauseEndsARun(t *testing.T) {
	set, _, err := readText(t, "t,x\n0,1\n1,3\n2,1\n6,2\n7,1\n900,4\n901,2\n", Options{})
	if err != nil || len(set.Runs) != 2 || !near(set.Runs[1].Times, []float64{900, 901}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}

func TestRowsWithNoTime(t *testing.T) {
	const text = "T,x\n20,1\n21.5,5\n22,2\n22.2,7\n"
	set, _, err := readText(t, text, Options{Rate: 4, From: 1, To: 3})
	if err != nil || !near(set.Runs[0].Times, []float64{0.25, 0.5}) || !near(set.Runs[0].Outputs.Values, []float64{21.5, 5, 22, 2}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
	if set, _, err = readText(t, "x1,x2\n1,2\n3,1\n", Options{Unordered: true}); err != nil || set.Runs[0].Times != nil || set.Len() != 2 {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}

func TestFieldKeepsItsFixedEnds(t *testing.T) {
	set, _, err := readText(t, "t,u0,u1,u2,u3,u4,u5,u6,u7,u8,nu\n0,0,1,1,1,1,1,1,1,1,5\n1,0,3,3,3,3,3,3,3,3,5\n", Options{})
	if err != nil || len(set.Outputs) != 9 {
		t.Errorf("got %v, %v", set.Outputs, err)
	}
}

func TestDeclaredAnglesAndRates(t *testing.T) {
	set, _, err := readText(t, plainTable, Options{Angles: []string{"X=4096"}, Rates: []string{"Y=x"}})
	if want := []dataset.Column{{Name: "x", Period: 4096}, {Name: "y", RateOf: "x", RateGain: 1}}; err != nil || !slices.Equal(set.Outputs, want) {
		t.Errorf("got %v, %v", set.Outputs, err)
	}
	const text = "t,yaw,y\ns,deg,m\n" + plainRows
	found, _, _ := readText(t, text, Options{})
	denied, _, _ := readText(t, text, Options{Angles: []string{"none"}})
	if found.Outputs[0] != (dataset.Column{Name: "yaw", Unit: "deg", Period: 360}) || denied.Outputs[0].Period != 0 {
		t.Errorf("found %v, and with none %v", found.Outputs, denied.Outputs)
	}
}

func FuzzTable(f *testing.F) {
	for _, text := range forms {
		f.Add(text, uint8(0))
	}
	f.Add("date,time,x\n1/13/2024,11:59:59 PM,1\n1/14/2024,12:00:00 AM,2\n", uint8(0))
	f.Add("when,x,y\n2024-01-31T23:59:59.5+01:00,1,2\n2024-02-01T00:00:00+01:00,2,\n", uint8(1))
	f.Add("millis,x,y\n65500,1,2\n65520,2,3\n4,3,4\n4,4,5\n24,5,\n0,1,1\n", uint8(1))
	f.Add("t1,x,t2,y,run\n0,1,0,2,1\n1,2,2,3,1\n2,-9999,4,1,2\n3,1,,,2\n", uint8(1))
	f.Add("date,time,x\n20240131,235959,1\n20240201,0,2\n", uint8(0))
	f.Add("stamp,x\n1700000000.5,1\n1700000001,2\n", uint8(2))
	options := []Options{{}, {Inputs: []string{"y"}}, {Rate: 10, From: 1}, {Unordered: true}, {Decimal: "comma", Dates: "mdy", TimeUnit: "min"}, {Time: "t1", Inputs: []string{"y"}}}
	path := filepath.Join(f.TempDir(), "log.csv")
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		ReadNumbers(save(t, path, text))
		set, report, err := Read([]string{path}, options[int(choice)%len(options)])
		if err != nil {
			wantError(t, err, "log.csv")
			return
		}
		checkRuns(t, set, report)
	})
}

// checkRuns checks what any table that is read must give.
func checkRuns(t *testing.T, set dataset.Set, report Report) {
	t.Helper()
	for _, run := range set.Runs {
		if run.Len() == 0 || run.Outputs.Columns != len(set.Outputs) || len(run.Inputs.Values) != run.Len()*len(set.Inputs) || slices.ContainsFunc(run.Inputs.Values, math.IsNaN) {
			t.Fatalf("malformed run %v", run)
		}
		for i, time := range run.Times {
			if len(run.Times) != run.Len() || math.IsInf(time, 0) || i > 0 && !(time > run.Times[i-1]) {
				t.Fatalf("bad times %v", run.Times)
			}
			if report.Layout.clock != nil {
				report.Layout.clock.Stamp(time)
			}
		}
	}
}

func TestAnEmptyRowIsAGapWhereOnlyItsPlaceTellsTheTime(t *testing.T) {
	gap := math.NaN()
	for text, want := range map[string][]float64{
		"x\n1.5\n7\n\n4\n":                     {1.5, 7, gap, 4},
		"x\n1.5\n7\n\"\"\n\"\"\n4\n":           {1.5, 7, gap, gap, 4},
		"x\r\r\n1.5\r\r\n7\r\r\n\r\r\n4\r\r\n": {1.5, 7, gap, 4},
		"x,y\n1.5,2\n7,3\n,\n4,1\n":            {1.5, 7, gap, 4},
		"x\n\n1.5\n7\n4\n\n\n":                 {1.5, 7, 4},
		"x\n\n1.5\n\n7\n\n4\n":                 {1.5, 7, 4},
		"x\n1.5\n7\n\n# valve opened\n4\n":     {1.5, 7, 4},
		"x,y\n1.5,2\n7,3\n\n4,1\n":             {1.5, 7, 4},
		"time,x\n0,1.5\n0.1,7\n,\n0.2,4\n":     {1.5, 7, 4},
	} {
		o := Options{Outputs: []string{"x"}}
		if !strings.HasPrefix(text, "time") {
			o.Rate = 10
		}
		set, report, err := readText(t, text, o)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if run := set.Runs[0]; !near(run.Outputs.Values, want) || !near(run.Times[run.Len()-1:], []float64{0.1 * float64(len(want)-1)}) {
			t.Errorf("%q: got %v at %v, want %v", text, run.Outputs.Values, run.Times, want)
		}
		if len(want) > 3 {
			wantReport(t, report, "empty row")
		}
	}
}
