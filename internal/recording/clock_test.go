package recording

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/doppel/doppel/learned/dataset"
)

// tableOf is the text of a table of n rows. NaN is a blank cell.
func tableOf(header string, n int, row func(i float64) []float64) string {
	lines := []string{header}
	for i := range n {
		var cells []string
		for _, v := range row(float64(i)) {
			cells = append(cells, formatNumber(v))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n") + "\n"
}

func readRows(t *testing.T, header string, n int, o Options, row func(i float64) []float64) (dataset.Set, Report) {
	t.Helper()
	set, report, err := readText(t, tableOf(header, n, row), o)
	if err != nil {
		t.Fatalf("%s: %v", header, err)
	}
	return set, report
}

func wantRuns(t *testing.T, name string, set dataset.Set, want ...int) {
	t.Helper()
	var lengths []int
	for _, run := range set.Runs {
		lengths = append(lengths, run.Len())
	}
	if !slices.Equal(lengths, want) {
		t.Errorf("%s: runs of %v rows, want %v", name, lengths, want)
	}
}

func sway(i float64) float64 { return math.Sin(i / 20) }

// TestEachRowGetsItsTrueTime reads one swing, 600 rows a step apart, under clocks of many kinds.
func TestEachRowGetsItsTrueTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shuffled := random.Perm(600)
	for name, c := range map[string]struct {
		header string
		stamp  func(i float64) float64
		order  func(i float64) float64
		// The times may be off by slack steps.
		step, slack float64
		note        string
	}{
		"16 bits of ms":     {header: "millis", stamp: func(i float64) float64 { return math.Mod(62000+20*i, 65536) }, step: 0.02, note: "falls back by 65.536 s once"},
		"32 bits of µs":     {header: "micros", stamp: func(i float64) float64 { return math.Mod(4294000000+5000*i, 1<<32) }, step: 0.005},
		"signed":            {header: "millis", stamp: func(i float64) float64 { return float64(int16(int(30000 + 250*i))) }, step: 0.25, note: "3 times"},
		"ms written as s":   {header: "time", stamp: func(i float64) float64 { return math.Mod(62000+20*i, 65536) / 1000 }, step: 0.02},
		"seconds of a dial": {header: "seconds", stamp: func(i float64) float64 { return math.Mod(17+i/2, 60) }, step: 0.5},
		"seconds of a day":  {header: "time", stamp: func(i float64) float64 { return math.Mod(86000+7*i, 86400) }, step: 7},
		"coarse":            {header: "millis", stamp: func(i float64) float64 { return math.Floor(0.4 * i) }, step: 0.0004, slack: 0.1, note: "spread evenly"},
		"slightly coarse":   {header: "millis", stamp: func(i float64) float64 { return math.Floor(0.9 * i) }, step: 0.0009, slack: 1},
		"whole seconds":     {header: "time", stamp: func(i float64) float64 { return math.Floor(1700000000.73 + i/100) }, step: 0.01, slack: 0.01},
		"coarse and wraps":  {header: "millis", stamp: func(i float64) float64 { return math.Mod(math.Floor(65400+i/2), 65536) }, step: 0.0005},
		"a stamp a block":   {header: "time", stamp: func(i float64) float64 { return i / 10 * math.Mod(1, float64(2-min(2, 2*(int(i)%10)))) }, step: 0.1},
		"in bursts":         {header: "time", stamp: func(i float64) float64 { return 0.32*math.Floor(i/32) + 1e-5*math.Mod(i, 32) }, step: 0.01, slack: 0.01, note: "bursts"},
		"jitter":            {header: "time", stamp: func(i float64) float64 { return i + 0.7*math.Sin(i*i) }, step: 1, slack: 1, note: "jitter"},
		"rounded":           {header: "millis", stamp: func(i float64) float64 { return math.Floor(2.5 * i) }, step: 0.0025, slack: 0.2, note: "rounded"},
		"digits run out": {header: "time", stamp: func(i float64) float64 {
			return math.Floor((600+i)/max(1, 4*math.Floor(i/400))) * max(1, 4*math.Floor(i/400))
		}, step: 1},
		"wraps to its start": {header: "millis", stamp: func(i float64) float64 { return math.Mod(128*i, 65536) }, step: 0.128},
		"hhmmss":             {header: "time", stamp: func(i float64) float64 { return hhmmss(86100 + i) }, step: 1, note: "as hhmmss"},
		"hhmmss by minutes":  {header: "time", stamp: func(i float64) float64 { return hhmmss(36000 + 60*i) }, step: 60},
		"steps of 50":        {header: "time", stamp: func(i float64) float64 { return 50 * i }, step: 50},
		"newest first":       {header: "t", order: func(i float64) float64 { return 599 - i }, step: 1, note: "read from the bottom"},
		"shuffled":           {header: "t", order: func(i float64) float64 { return float64(shuffled[int(i)]) }, step: 1, note: "sorted"},
		"late packets": {header: "t", step: 1, note: "sorted 24 rows", order: func(i float64) float64 {
			return i + map[int]float64{7: 1, 8: -1}[int(i)%50]
		}},
	} {
		set, report := readRows(t, c.header+",x", 600, Options{}, func(i float64) []float64 {
			if c.order != nil {
				return []float64{c.order(i), sway(c.order(i))}
			}
			return []float64{c.stamp(i), sway(i)}
		})
		wantRuns(t, name, set, 600)
		wantReport(t, report, c.note)
		run := set.Runs[0]
		for i, time := range run.Times {
			if off := (time-run.Times[0])/c.step - float64(i); math.Abs(off) > c.slack+1e-6 || run.Outputs.Values[i] != sway(float64(i)) {
				t.Errorf("%s: row %d is off by %v steps, with the value %v", name, i, off, run.Outputs.Values[i])
				break
			}
		}
	}
}

func hhmmss(seconds float64) float64 {
	s := int(seconds) % 86400
	return float64(s/3600*10000 + s/60%60*100 + s%60)
}

func TestRunsInOneFile(t *testing.T) {
	ring := func(i float64) float64 { return math.Exp(-i/200) * math.Cos(i/7) * (1 + i/1000) }
	for name, c := range map[string]struct {
		header string
		row    func(i float64) []float64
		o      Options
		runs   []int
	}{
		"a restart":                 {header: "t,x", row: func(i float64) []float64 { return []float64{math.Mod(i, 350) / 50, ring(math.Mod(i, 350))} }, runs: []int{350, 250}},
		"a restart after 256 ticks": {header: "t,x", row: func(i float64) []float64 { return []float64{math.Mod(i, 256), ring(math.Mod(i, 256))} }, runs: []int{256, 256, 88}},
		"noisy runs of 2 s":         {header: "t,x", row: func(i float64) []float64 { return []float64{math.Mod(i, 200) / 100, math.Sin(i * i)} }, runs: []int{200, 200, 200}},
		"newest first, numbered":    {header: "id,time,x", row: func(i float64) []float64 { return []float64{900 - i, 60 - i/10, sway(i)} }, runs: []int{600}},
		"a step's timer":            {header: "Test_Time(s),Step_Time(s),x", row: func(i float64) []float64 { return []float64{i / 2, math.Mod(i, 450) / 2, sway(i)} }, runs: []int{600}},
		"a reboot":                  {header: "millis,x", row: func(i float64) []float64 { return []float64{20*math.Mod(i+300, 700) + 13, sway(i)} }, runs: []int{400, 200}},
		"pairs of rows":             {header: "t,x", row: func(i float64) []float64 { return []float64{math.Mod(i, 2), math.Sin(i * i)} }, runs: slices.Repeat([]int{2}, 300)},
		"a setting for each run": {header: "t,x,gain", runs: []int{300, 300}, row: func(i float64) []float64 {
			return []float64{math.Mod(i, 300) / 7, ring(math.Mod(i, 300)), math.Floor(i/300) / 2}
		}},
		"labels on one clock": {header: "trial,t,x", row: func(i float64) []float64 { return []float64{math.Floor(i / 200), i, ring(math.Mod(i, 200))} }, runs: []int{200, 200, 200}},
		"labels and no clock": {header: "run,x", row: func(i float64) []float64 { return []float64{math.Floor(i / 400), sway(i)} }, o: Options{Rate: 5}, runs: []int{400, 200}},
		"a corrupt stamp":     {header: "t,x", row: func(i float64) []float64 { return []float64{i + map[float64]float64{99: 1e5}[i], sway(i)} }, runs: []int{99, 500}},
		"a row written twice": {header: "t,x", row: func(i float64) []float64 { i -= min(1, math.Floor(i/100)); return []float64{i, sway(i)} }, runs: []int{599}},
		"fast, then slow":     {header: "t,x", row: func(i float64) []float64 { return []float64{max(i/100, 5*(i-569)+5.69), sway(i)} }, runs: []int{600}},
		"over many decades":   {header: "t,x", row: func(i float64) []float64 { return []float64{math.Pow(10, i/10-30), sway(i)} }, runs: []int{600}},
		"true bursts":         {header: "t,x", row: func(i float64) []float64 { i += 1000 * math.Floor(i/60); return []float64{i, sway(i)} }, runs: slices.Repeat([]int{60}, 10)},
	} {
		set, _ := readRows(t, c.header, 600, c.o, c.row)
		if wantRuns(t, name, set, c.runs...); len(set.Outputs) != 1 {
			t.Errorf("%s: the outputs are %v", name, set.Outputs)
		}
	}
}

func TestWhatIsLeftOutIsCounted(t *testing.T) {
	_, report := readRows(t, "t,x", 100, Options{}, func(i float64) []float64 {
		return []float64{i + 1000*min(2, max(0, i-49)), sway(i)}
	})
	wantReport(t, report, "99 rows in 2 runs", "2 pauses, of 2002 s in all", "left out 1 row with no other near it")
}

func TestUnevenTimesThatAreTrueStay(t *testing.T) {
	for name, row := range map[string]func(i float64) []float64{
		"each third row dropped": func(i float64) []float64 { return []float64{math.Floor(1.5 * i), sway(math.Floor(1.5 * i))} },
		"a solver's own steps":   func(i float64) []float64 { return []float64{i + 4.99*math.Sin(i/5), sway(i)} },
	} {
		set, _ := readRows(t, "t,x", 600, Options{}, row)
		if wantRuns(t, name, set, 600); set.Runs[0].Times[101] != row(101)[0] {
			t.Errorf("%s: the times were changed", name)
		}
	}
}

func TestEventsKeepTheirTimes(t *testing.T) {
	// Each tenth row is the state after a bounce, at the time of the row before.
	set, report := readRows(t, "time,height,speed", 200, Options{}, func(i float64) []float64 {
		time := i - math.Floor((i+1)/10)
		return []float64{time, sway(time), math.Cos(i)}
	})
	if run := set.Runs[0]; run.Len() != 180 || run.Times[100] != 100 || run.Outputs.Row(8)[1] != math.Cos(9) {
		t.Errorf("read %v", run)
	}
	wantReport(t, report, "merged 20 rows")
}

func TestInterleavedRunsAreNotSpread(t *testing.T) {
	_, _, err := readText(t, tableOf("t,cart,x", 600, func(i float64) []float64 {
		return []float64{math.Floor(i / 3), math.Mod(i, 3), sway(i/3 + 30*math.Mod(i, 3))}
	}), Options{})
	wantError(t, err, "different runs or sensors")
}

func TestSummerTime(t *testing.T) {
	for name, c := range map[string]struct {
		start time.Time
		shift time.Duration
		runs  []int
	}{
		"ends":   {time.Date(2024, 10, 27, 3, 0, 0, 0, time.UTC), -time.Hour, []int{100}},
		"begins": {time.Date(2024, 3, 31, 2, 0, 0, 0, time.UTC), time.Hour, []int{50, 50}},
	} {
		text := "time,x\n"
		for i := range 100 {
			at := c.start.Add(time.Duration(i-50)*10*time.Minute + c.shift*time.Duration(i/50))
			text += fmt.Sprintf("%s,%v\n", at.Format(time.DateTime), sway(float64(i)))
		}
		set, _, err := readText(t, text, Options{})
		if wantRuns(t, name, set, c.runs...); err != nil || set.Runs[0].Times[set.Runs[0].Len()-1]-set.Runs[0].Times[0] != 600*float64(c.runs[0]-1) {
			t.Errorf("%s: got %v, %v", name, set.Runs, err)
		}
	}
}

func TestCompactDaysAndTimes(t *testing.T) {
	set, report, err := readText(t, "date,time,x\n20240130,235958,1\n20240131,235959,4\n", Options{})
	if err != nil || !near(set.Runs[0].Times, []float64{86398, 2*86400 - 1}) {
		t.Fatalf("got %v, %v", set.Runs, err)
	}
	if got := forecast(t, report.Layout, Sample{Time: 2 * 86400, Outputs: []float64{7}}); got != "date,time,x\n20240201,000000,7\n" {
		t.Errorf("continued as %q", got)
	}
	_, report, _ = readText(t, "time,x\n202401311055,1\n202401311056,4\n", Options{})
	if got := forecast(t, report.Layout, Sample{Time: 90, Outputs: []float64{7}}); got != "time,x\n20240131105630,7\n" {
		t.Errorf("continued between minutes as %q", got)
	}
}

func TestOneRowIsReadInTheFormOfTraining(t *testing.T) {
	set, _ := readRows(t, "time,x", 100, Options{}, func(i float64) []float64 { return []float64{hhmmss(36000 + i), sway(i)} })
	model := Expected{TimeName: set.TimeName, TimeForm: set.TimeForm, Outputs: set.Outputs, Interval: 1}
	set, report, err := ReadFor([]string{save(t, filepath.Join(t.TempDir(), "start.csv"), "time,x\n105959,1\n")}, Options{}, model)
	if err != nil {
		t.Fatal(err)
	}
	if got := forecast(t, report.Layout, Sample{Time: set.Runs[0].Times[0] + 1, Outputs: []float64{7}}); got != "time,x\n110000,7\n" {
		t.Errorf("continued as %q", got)
	}
}

func TestForecastFollowsTheLastStampOfAWrappedClock(t *testing.T) {
	set, report := readRows(t, "millis,x", 300, Options{}, func(i float64) []float64 { return []float64{math.Mod(62000+20*i, 65536), sway(i)} })
	if got := forecast(t, report.Layout, Sample{Time: set.Runs[0].Times[299] + 0.02, Outputs: []float64{7}}); got != "millis,x\n2464,7\n" {
		t.Errorf("continued as %q", got)
	}
	drive := save(t, filepath.Join(t.TempDir(), "drive.csv"), "millis,u\n65500,1\n65520,2\n4,3\n24,1\n")
	times, _, _, err := ReadDrive(drive, Options{}, Expected{TimeName: "millis", Inputs: columnsNamed([]string{"u"}), Interval: 0.02}, report.Layout)
	if err != nil || !near(times, []float64{65.5, 65.52, 65.54, 65.56}) {
		t.Errorf("the drive is at %v, %v", times, err)
	}
}

func TestEachColumnIsOnItsOwnClock(t *testing.T) {
	// a and b are straight lines in time, so that interpolation is exact.
	a, b := func(time float64) float64 { return 3 + time/7 }, func(time float64) float64 { return 5 - time/3 }
	pairs := func(second func(i float64) float64) func(i float64) []float64 {
		return func(i float64) []float64 { return []float64{i / 10, a(i / 10), second(i), b(second(i))} }
	}
	slower := func(i float64) float64 { return i / 5 }
	for name, c := range map[string]struct {
		header   string
		row      func(i float64) []float64
		readings int
		note     string
	}{
		"slower":     {"Time (s),a,Time 2 (s),b", pairs(slower), 50, "left out 50 readings beyond"},
		"faster":     {"time,a,time,b", pairs(func(i float64) float64 { return i / 20 }), 50, ""},
		"later":      {"t1,a,t2,b", pairs(func(i float64) float64 { return i/10 + 1.03 }), 89, ""},
		"the same":   {"Time,a,Time.1,b", pairs(func(i float64) float64 { return i / 10 }), 100, ""},
		"ends early": {"gyro_time,a,gps_time,b", pairs(func(i float64) float64 { return i/2 + 0*math.Sqrt(19-i) }), 20, ""},
		"named":      {"a_time,b_time,a,b", func(i float64) []float64 { return []float64{i / 10, slower(i), a(i / 10), b(slower(i))} }, 50, ""},
		"after":      {"a,time1,b,time2", func(i float64) []float64 { return []float64{a(i / 10), i / 10, b(slower(i)), slower(i)} }, 50, ""},
		"an uptime":  {"time,a,uptime_ms,b", func(i float64) []float64 { return []float64{i / 10, a(i / 10), 5000 + 100*i, b(i / 10)} }, 100, ""},
	} {
		set, report := readRows(t, c.header, 100, Options{}, c.row)
		wantReport(t, report, c.note)
		run, readings := set.Runs[0], 0
		for i, time := range run.Times {
			if row := run.Outputs.Row(i); !math.IsNaN(row[1]) {
				if readings++; !near(row, []float64{a(time), b(time)}) {
					t.Errorf("%s: at %v s the row is %v", name, time, row)
					break
				}
			}
		}
		if readings != c.readings {
			t.Errorf("%s: b has %d readings, want %d", name, readings, c.readings)
		}
	}
	set, _ := readRows(t, "time,a,time2,b", 100, Options{Inputs: []string{"b"}}, pairs(slower))
	if inputs := set.Runs[0].Inputs.Values; !near(inputs[10:13], []float64{b(1), b(1), b(1.2)}) {
		t.Errorf("as an input, b is %v", inputs[10:13])
	}
	text := tableOf("t,a,cpu_time,b", 100, pairs(slower))
	_, _, err := readText(t, text, Options{})
	wantError(t, err, `give --time "t"`)
	if set, _, err = readText(t, text, Options{Time: "t"}); err != nil || gapsIn(set) != 0 {
		t.Errorf("with --time: %d gaps, %v", gapsIn(set), err)
	}
}

func TestRowNumbersShowDroppedRows(t *testing.T) {
	set, report, err := readText(t, "sample,x\n1,5\n2,3\n3,8\n6,1\n7,2\n", Options{Rate: 2})
	if err != nil || !near(set.Runs[0].Times, []float64{0, 0.5, 1, 2.5, 3}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
	wantReport(t, report, "2 dropped rows")
}

func TestMeasurementsAreToldFromBookkeeping(t *testing.T) {
	set, _ := readRows(t, "t,I,N,count,seq,uptime,n", 600, Options{}, func(i float64) []float64 {
		return []float64{i / 10, 1 - math.Exp(-i/200), math.Round(math.Exp(i / 60)), math.Round(i * i / 70), math.Mod(i, 256), math.Mod(100*i, 1<<15), 10 * i}
	})
	if got := strings.Join(namesOf(set.Outputs), " "); got != "I N count" {
		t.Errorf("the outputs are %s", got)
	}
}

func TestUnitsAreCompared(t *testing.T) {
	dir := t.TempDir()
	log := func(name, header string) string {
		return save(t, filepath.Join(dir, name), header+"\n0,20,1\n1,21,3\n2,25,2\n")
	}
	o := Options{Inputs: []string{"heater"}}
	bare, watts := log("bare.csv", "t,temp,heater"), log("watts.csv", "t,temp,heater\ns,°C,W")
	set, _, err := Read([]string{bare, watts, log("spelled.csv", "t,temp,heater\ns,degC,[w]")}, o)
	if err != nil || set.Inputs[0].Unit != "W" || set.Outputs[0].Unit != "°C" {
		t.Fatalf("got %v, %v", set, err)
	}
	kilowatts := log("kilowatts.csv", "t,temp,heater\ns,°C,kW")
	_, _, err = Read([]string{bare, watts, kilowatts}, o)
	wantError(t, err, `kilowatts.csv has "heater" in kW, but `+watts+" has it in W")

	model := Expected{Outputs: set.Outputs, Inputs: set.Inputs, Interval: 1}
	_, _, err = ReadFor([]string{kilowatts}, Options{}, model)
	wantError(t, err, "in kW, but the model has it in W")
	_, _, _, err = ReadDrive(kilowatts, Options{}, model, Layout{})
	wantError(t, err, "in kW, but the model has it in W")
	_, _, err = ReadFor([]string{log("kelvin.csv", "t,temp,heater\ns,K,W")}, Options{}, model)
	wantError(t, err, "in K, but the model has it in °C")
	_, _, err = ReadFor([]string{log("named.csv", "t,temp,power (kW)")}, Options{Inputs: []string{"power"}}, model)
	wantError(t, err, "in kW, but the model has it in W")
	if _, _, err = ReadFor([]string{log("remark.csv", "t,temp,power (left)"), bare}, Options{Rename: map[string]string{"power": "heater"}}, model); err != nil {
		t.Error(err)
	}
	if sameUnit("mW", "MW") || !sameUnit("N m", "N·m") || !sameUnit("deg C", "℃") || !sameUnit("RPM", "rpm") || !sameUnit("m/s^2", "m/s²") {
		t.Error("spellings are compared wrongly")
	}
}

func TestAnUnstatedUnitOfTimeIsChecked(t *testing.T) {
	dir := t.TempDir()
	log := func(name string, start, step float64) string {
		return save(t, filepath.Join(dir, name), tableOf("timestamp,x", 10, func(i float64) []float64 { return []float64{start + step*i, sway(i)} }))
	}
	// Nanoseconds since boot pass for Unix time in ms for a while.
	_, _, err := Read([]string{log("early.csv", 2e12, 1e7), log("late.csv", 7e12, 1e7)}, Options{})
	wantError(t, err, "give --time-unit")
	_, _, err = ReadFor([]string{log("ms.csv", 0, 20)}, Options{}, Expected{Outputs: columnsNamed([]string{"x"}), Interval: 0.02})
	wantError(t, err, "one every 20 s, and the model at 50 a second")
}

func TestInputsFromBeforeATrigger(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clip")
	saveFrames(t, dir, 3)
	save(t, dir+".csv", "t,u\n-2,1\n-1,3\n0,5\n1,7\n2,9\n")
	set, _, err := Read([]string{dir}, Options{Inputs: []string{"u"}, Rate: 1})
	if err != nil || !near(set.Runs[0].Inputs.Values, []float64{5, 7, 9}) {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}

// TestEveryRowIsUsedOrCounted reads tables whose clocks and sensors do all manner of things.
func TestEveryRowIsUsedOrCounted(t *testing.T) {
	path, counted := filepath.Join(t.TempDir(), "log.csv"), regexp.MustCompile(`(?:left out|merged) (\d+) row`)
	rapid.Check(t, func(draw *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(draw, "seed"), 0))
		oneOf := func(values ...float64) float64 { return values[random.IntN(len(values))] }
		headers := []string{"time,x,run,y,u", "t,x,time2,y,u", "millis,x,y_time,y,u", "time,x,cpu_time,y,u", "x2,x,sample,y,u"}
		header, n := headers[random.IntN(len(headers))], int(oneOf(1, 2, 3, 5, 60, 300))
		rare, odd := oneOf(0, 0.01, 0.1, 0.6), []float64{oneOf(0, -1.5, 1e-3, 500, -64, 2), oneOf(0, -1.5, 1e-3, 500, -64, 2)}
		sometimes := func(usual float64, others ...float64) float64 {
			if random.Float64() < rare {
				return oneOf(others...)
			}
			return usual
		}
		var first, second float64
		pace := oneOf(1, 1, 0.4, 2.5, -1)
		save(t, path, tableOf(header, n, func(i float64) []float64 {
			first, second = first+sometimes(pace, odd...), second+sometimes(2, odd[0], 2)
			return []float64{math.Floor(first), sway(i), second, sometimes(sway(3*i), math.NaN(), -9999, 65535, 0), sometimes(sway(2*i), math.NaN(), -9999, 4000)}
		}))
		set, report, err := Read([]string{path}, Options{Inputs: []string{"u"}, Rate: oneOf(0, 10)})
		if err != nil {
			wantError(t, err, "log.csv")
			return
		}
		checkRuns(t, set, report)
		rows := set.Len()
		for _, m := range counted.FindAllStringSubmatch(strings.Join(report.Lines, "\n"), -1) {
			count, _ := strconv.Atoi(m[1])
			rows += count
		}
		if rows != n {
			draw.Errorf("%d of %d rows are accounted for: %q", rows, n, report.Lines)
		}
	})
}

func TestAClockOfNoStatedUnit(t *testing.T) {
	for _, c := range []struct {
		header            string
		start, step, gain float64 // v is gain times the change in x for each count
		want              string
	}{
		{"t,x,v", 0, 20, 1000, `"v" would be the rate of "x" if it were in ms: if it is, give --time-unit ms`},
		{"t,x,v", 0, 1, 1000, "give --time-unit ms"},
		{"t,x,v", 0, 20, 1, `"t" states no unit and is read in s`},
		{"t,x,v", 0, 0.02, 1, ""},
		{"t (s),x,v", 0, 20, 1000, ""},
		{"t,x,v", 1.7e9, 20, 1, ""},
	} {
		_, report := readRows(t, c.header, 300, Options{}, func(i float64) []float64 {
			return []float64{c.start + c.step*i, sway(i) + math.Sin(i/7), c.gain * (math.Cos(i/20)/20 + math.Cos(i/7)/7) / c.step}
		})
		if wantReport(t, report, c.want); c.want == "" && strings.Contains(strings.Join(report.Lines, ""), "--time-unit") {
			t.Errorf("%+v: the unit is doubted: %q", c, report.Lines)
		}
	}
}
