package recording

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// swingRow is row i of a log of x and v in swingRows rows, half a second apart.
func swingRow(i int) (t, x, v float64) {
	return float64(i) / 2, math.Round(300*math.Cos(float64(i)/9)+1000) / 1000, math.Round(-700*math.Sin(float64(i)/7)) / 1000
}

const swingRows = 60

// swingLines writes each row by a format, in which [1] is t, [2] x, [3] v and [4] the time of day.
func swingLines(format string) string {
	var text strings.Builder
	for i := range swingRows {
		t, x, v := swingRow(i)
		fmt.Fprintf(&text, format+"%.0[4]s\n", t, x, v, fmt.Sprintf("10:00:%06.3f", t))
	}
	return text.String()
}

// layouts all hold that log. The key ends in the names that its columns get.
var layouts = map[string]string{
	"channel numbers over units: 1|2": "x-axis,1,2\nsecond,Volt,Volt\n" + swingLines("%+E,%+E,%+E"),
	"settings above: a|b": "Measurement\t\nSeparator\tTab\nTime\t10:00:00.25\n***End***\t\n\t\nChannels\t2\t\t\nSamples\t60\t60\t\nX0\t0.0\t0.0\t\nDelta_X\t0.5\t0.5\t\n***End***\t\t\t\n" +
		"X_Value\ta\tb\tComment\n" + swingLines("%v\t%v\t%v"),
	"settings beside: column5|column6":           strings.Replace(strings.Replace(swingLines(",,,%v,%v,%v,"), ",,,", "Record Length,60,,", 1), "\n,,,", "\nSource,CH1,,", 3),
	"stamps and arrows: column2|column3":         swingLines("%[4]s -> %[2]v,%[3]v"),
	"stamps and a second clock: column3|column4": swingLines("%[4]s -> %[1]ve3,%[2]v,%[3]v"),
	"stamps and a header: x|v":                   "09:59:58.000 -> Starting\n09:59:59.000 -> x v\n" + swingLines("%[4]s -> %[2]v %[3]v"),
	"stamps in brackets: x|v":                    swingLines("[2024-01-31 %[4]s] x=%[2]v v=%[3]v"),
	"pairs: x|v":                                 swingLines("t:%v,x:%v,v:%v"),
	"pairs after a greeting: x|v":                "Ready!\nfirmware: 2\n" + swingLines("t: %v\tx: %v\tv: %v"),
	"pairs with units: Pos x|v":                  swingLines("Time = %v s  Pos x = %vmm  v = %v m/s"),
	"pairs with decimal commas: x|v":             strings.ReplaceAll(swingLines("t=%v;x=%v;v=%v"), ".", ","),
	"a pair on each line: x|v":                   swingLines("t: %v\nx: %v\nv: %v\n"),
	"JSON lines: x|v":                            swingLines(`{"t": %v, "x": %v, "v": %v, "mode": "a, b"}`),
	"long: x|v":                                  "t,sensor,value\n" + swingLines("%[1]v,x,%[2]v\n%[1]v,v,%[3]v"),
	"long under a row of gaps: x|v":              "t,sensor,value\n-,,-\n" + swingLines("%[1]v,x,%[2]v\n%[1]v,v,%[3]v"),
	"long with any names: x|v":                   "t;what;level;unit\n" + strings.ReplaceAll(swingLines("%[1]v;x;%[2]v;m\n%[1]v;v;%[3]v;m/s"), ".", ","),
	"long with no header: x|v":                   swingLines("%[1]v x %[2]v\n%[1]v v %[3]v"),
	"long and read in turn: x|v":                 "time,what,level\n" + swingLines("%.1[1]f0,x,%[2]v\n%.1[1]f9,v,%[3]v"),
	"long by number: channel 1|channel 2":        "when,channel,volts\n" + swingLines("%[4]s,1,%[2]v\n%[4]s,2,%[3]v"),
	"long in blocks: x|v":                        "t,variable,value\n" + swingLines("%[1]v,x,%[2]v") + swingLines("%[1]v,v,%[3]v"),
	"long pairs: x|v":                            swingLines("t=%[1]v sensor=x value=%[2]v\nt=%[1]v sensor=v value=%[3]v"),
	"Windows-1252: T (°C)|Länge":                 "t,T (\xb0C),L\xe4nge\n" + swingLines("%v,%v,%v"),
	"Windows-1252 late: x|é":                     strings.Repeat("# remark\n", 500) + "t,x,\xe9\n" + swingLines("%v,%v,%v"),
	"UTF-8 late: x|é":                            strings.Repeat("# remark\n", 500) + "t,x,é\n" + swingLines("%v,%v,%v"),
}

func TestAHeaderThatComesAgain(t *testing.T) {
	part := func(header string, from float64) string {
		return tableOf(header, 60, func(i float64) []float64 { return []float64{hhmmss(36000 + from + i), sway(from + i)} })
	}
	const header = "Rig 2\ntime,x\n-,mm"
	for _, c := range []struct {
		name, text string
		options    Options
		runs       []int
	}{
		{"joined files", part(header, 0) + "\ufeff" + part(header, 60), Options{}, []int{120}},
		{"a restart", part(header, 0) + part(header, 0), Options{}, []int{60, 60}},
		{"no clock", part(header, 0) + part(header, 60), Options{Time: "none", Rate: 1, Outputs: []string{"x"}}, []int{60, 60}},
	} {
		set, report, err := readText(t, c.text, c.options)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		wantRuns(t, c.name, set, c.runs...)
		wantReport(t, report, "repeats its header once", "1 a second")
	}
	_, _, err := readText(t, part(header, 0)+part("time,x\n-,cm", 60), Options{})
	wantError(t, err, `"cm" is not a number`)
}

func TestACaptureThatBeginsWithinALine(t *testing.T) {
	set, report, err := readText(t, "99,-0.041\n"+swingLines("%v,%v,%v"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantRuns(t, "the capture", set, swingRows)
	wantReport(t, report, "left out line 1, which has too few cells")
}

func TestLayoutsOfOneLog(t *testing.T) {
	var times, values []float64
	for i := range swingRows {
		t, x, v := swingRow(i)
		times, values = append(times, t), append(values, x, v)
	}
	for name, text := range layouts {
		for _, text := range []string{text, strings.TrimSpace(text)} {
			set, _, err := readText(t, text, Options{})
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			run, names := set.Runs[0], strings.Join(namesOf(set.Outputs), "|")
			since := slices.Clone(run.Times)
			for i := range since {
				since[i] -= run.Times[0]
			}
			if !strings.HasSuffix(name, ": "+names) || !near(since, times) || !near(run.Outputs.Values, values) {
				t.Errorf("%s: read %s as %v at %v", name, names, run.Outputs.Values, run.Times)
			}
		}
	}
}

func TestMicrosecondsInWindows1252(t *testing.T) {
	set, _, err := readText(t, "Time (\xb5s),x\n0,1\n20000,3\n", Options{})
	if err != nil || set.TimeName != "Time (µs)" || set.Interval() != 0.02 {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestLongTableWithTwoLabelsAndRates(t *testing.T) {
	text := "t,device,sensor,value,heater\n"
	for i := range 40 {
		text += fmt.Sprintf("%[1]d,A,temp,%[2]d,%[4]d\n%[1]d,B,temp,%[3]d,%[4]d\n", i, 20+i%7, 50+i%5, i/8%2)
		if i%2 == 0 {
			text += fmt.Sprintf("%d,A,flow,%d,%d\n", i, 900+i%3, i/8%2)
		}
	}
	set, report, err := readText(t, text, Options{Inputs: []string{"heater"}})
	if err != nil {
		t.Fatal(err)
	}
	wantReport(t, report, `a column for each: "A temp", "B temp", "A flow"`)
	if run := set.Runs[0]; run.Len() != 40 || !near(run.Outputs.Values[:9], []float64{20, 50, 900, 21, 51, math.NaN(), 22, 52, 902}) || run.Inputs.Values[8] != 1 {
		t.Errorf("read %v", run)
	}
}

func TestOneSweepStartsAModel(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "start.csv"), "t,what,level\n0,v,2\n0,x,1\n")
	set, _, err := ReadFor([]string{path}, Options{}, Expected{Outputs: columnsNamed([]string{"x", "v"}), Interval: 1})
	if err != nil || !slices.Equal(set.Runs[0].Outputs.Values, []float64{1, 2}) {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestLabelsThatAreNotSensors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for header, label := range map[string]func(i int) string{
		"t,mode,value":   func(i int) string { return []string{"heat", "cool"}[i/10%2] },
		"t,name,value":   func(i int) string { return []string{"first", "second"}[i/30] },
		"t,sensor,value": func(int) string { return "A" },
		"t,side,x":       func(i int) string { return []string{"left", "right"}[i%2] },
		"t,tag,x":        func(int) string { return []string{"ok", "check"}[random.IntN(2)] },
		"t,signal,x":     func(i int) string { return fmt.Sprint(i % 2) },
	} {
		text := header + "\n"
		for i := range swingRows {
			t, x, _ := swingRow(i)
			text += fmt.Sprintf("%v,%s,%v\n", t, label(i), x)
		}
		if set, _, err := readText(t, text, Options{}); err != nil || set.Len() != swingRows || !strings.HasSuffix(header, ","+set.Outputs[len(set.Outputs)-1].Name) {
			t.Errorf("%s: read %d rows of %v, %v", header, set.Len(), set.Outputs, err)
		}
	}
}

func TestFaultsInLayouts(t *testing.T) {
	pairs, long := swingLines("t:%v,x:%v mm,v:%v"), layouts["long: x|v"]
	for text, want := range map[string]string{
		pairs + "reset\n" + pairs:        "line 61 is not name:value pairs",
		pairs + "t:30,x:1 m,v:1\n":       `line 61, column 2 ("x"): "1" is followed by "m"`,
		pairs + "t:30,x:1 mm,v:1,v:2\n":  "second value of that name",
		long + "30,x,oops\n30,v,1\n":     `line 122, column 2 ("x"): "oops" is not a number`,
		long + "30,,1\n31,x,1\n31,v,1\n": "line 122, column 2",
	} {
		_, _, err := readText(t, text, Options{})
		wantError(t, err, want)
	}
}

func TestLastLineWithNoEnd(t *testing.T) {
	for _, c := range []struct {
		above, last string
		cut         bool
	}{
		{"-0.537652 -0.544519 -0.549833 -0.553629", "-0", true},
		{"-0.537652 -0.544519 -0.549833 -0.553629", "-0.5", true},
		{"-0.537652 -0.544519 -0.549833 -0.553629", "-", true},
		{"-0.537652 -0.544519 -0.549833 -0.553629", "", true},
		{"-0.537652 -0.544519 -0.549833 -0.553629", "-0.556", false},
		{"-0.537652 -0.544519 -0.549833 -0.553629", "NaN", false},
		{"21.50 21.75 22.00 22.25", "22.5", true},
		{"21.50 21.75 22.00 22.25", "22.50", false},
		{"21.5 21.75 22 22.25", "22.5", false},
		{"21.5 21.75 22 22.25", "2", true},
		{"1.25e-05 1.31e-05 1.37e-05 1.41e-05", "1.44", true},
		{"1.25e-05 1.3e-05 1.37e-05 1.41e-05", "1.44e-0", true},
		{"1.25e-05 1.3e-05 1.37e-05 1.41e-05", "1.44e", true},
		{"1.25e-05 1.3e-05 1.37e-05 1.41e-05", "1.5e-05", false},
		{"-0.731272 -0.731272 -0.731272 0.175161 0.175161 0.175161 0.175161 0.175161 0.175161", "0", true},
		{"1012 1015 1019 1021", "10", true},
		{"100 100 101 100", "0", false},
		{"100 100 101 100", "50", false},
		{"12.25 11.51 10.74 10.01", "9.27", false},
	} {
		text, pairs := "t,x\n", ""
		for i, cell := range append(strings.Fields(c.above), c.last) {
			text, pairs = text+fmt.Sprintf("%d,%s\n", i, cell), pairs+fmt.Sprintf("t:%d x:%s\n", i, cell)
		}
		for _, text := range []string{text, pairs} {
			s, err := new(reader).openSheet(save(t, filepath.Join(t.TempDir(), "log.csv"), strings.TrimSuffix(text, "\n")))
			if err != nil {
				t.Fatal(err)
			}
			rows := 0
			for range s.Rows() {
				rows++
			}
			if (s.CutLine != 0) != c.cut || (rows == len(strings.Fields(c.above))) != c.cut {
				t.Errorf("%q: %d rows, and line %d is cut", text, rows, s.CutLine)
			}
		}
	}
}

func TestDriveOfOneColumnWithAUnit(t *testing.T) {
	for text, name := range map[string]string{"force\nN\n1\n2\n": "force", "force\n[N]\n1\n2\n": "force", "Drive\nV\n1\n2\n": "V"} {
		model := Expected{Inputs: columnsNamed([]string{name}), Interval: 1}
		_, inputs, _, err := ReadDrive(save(t, filepath.Join(t.TempDir(), "drive.csv"), text), Options{}, model, Layout{})
		if err != nil || !slices.Equal(inputs.Values, []float64{1, 2}) {
			t.Errorf("%q: got %v, %v", text, inputs, err)
		}
	}
}

// FuzzLayouts reads text in any layout, and files in any other form, through to a set.
func FuzzLayouts(f *testing.F) {
	extensions := []string{".csv", ".mat", ".npy"}
	for _, text := range layouts {
		lines := strings.SplitAfter(strings.ReplaceAll(text, "# remark\n", ""), "\n")
		f.Add(strings.Join(lines[:16], ""), uint8(0))
	}
	f.Add(fixtureBytes(f, "field.mat"), uint8(1))
	f.Add(fixtureBytes(f, "log-records.npy"), uint8(2))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, form uint8) {
		readWhatever(t, save(t, filepath.Join(dir, "log"+extensions[int(form)%len(extensions)]), text))
	})
}

// readWhatever checks that a file gives one line of error or whole rows.
func readWhatever(t *testing.T, path string) {
	set, _, err := Read([]string{path}, Options{Rate: 1})
	if err != nil {
		wantError(t, err, filepath.Base(path))
	}
	for _, run := range set.Runs {
		if run.Len() == 0 || len(run.Times) != run.Len() || run.Outputs.Columns != len(set.Outputs) {
			t.Fatalf("malformed run %v", run)
		}
	}
}
