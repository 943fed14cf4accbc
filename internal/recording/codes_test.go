package recording

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestGlitchesAreGapsAndMotionIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		odd  map[int]float64
		gaps []int
	}{
		"a sentinel":           {map[int]float64{40: -9999}, []int{40}},
		"a dropout and noise":  {map[int]float64{0: 85, 40: -127, 41: -127, 70: 6553.5}, []int{0, 40, 41, 70}},
		"a code within reach":  {map[int]float64{30: 85, 31: 85}, []int{30, 31}},
		"a code after a knock": {map[int]float64{20: 900, 21: 400, 70: -9999}, []int{70}},
		"a steady beat":        {map[int]float64{10: 700, 35: 710, 60: 690, 85: 700}, nil},
		"missed readings":      {map[int]float64{33: 0, 61: 0}, []int{33, 61}},
		"a stop":               {map[int]float64{33: 0, 34: 0, 35: 0, 36: 0}, nil},
		"a tall peak":          {map[int]float64{40: 35}, nil},
		"a knock":              {map[int]float64{40: 5000, 41: 900, 42: 100}, nil},
	} {
		text := []byte("t,x\n")
		for i := range 100 {
			x, odd := c.odd[i]
			if !odd {
				x = 20 + math.Sin(float64(i)/5)
			}
			text = fmt.Appendf(text, "%d,%v\n", i, x)
		}
		set, report, err := readText(t, string(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var gaps []int
		for i, x := range set.Runs[0].Outputs.Values {
			if math.IsNaN(x) {
				gaps = append(gaps, i)
			}
		}
		if !slices.Equal(gaps, c.gaps) {
			t.Errorf("%s: the gaps are at %v, want %v", name, gaps, c.gaps)
		}
		if len(gaps) > 0 {
			wantReport(t, report, fmt.Sprintf("beyond all others in x, such as %v", c.odd[gaps[0]]))
		}
	}
}

// gapsIn counts the gaps in a set's outputs.
func gapsIn(set dataset.Set) int {
	total := 0
	for _, gaps := range countGaps(set) {
		total += gaps
	}
	return total
}

func TestPulsesThatFollowAnInputAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	flashes := func(at ...float64) func(i float64) float64 {
		return func(i float64) float64 {
			if slices.ContainsFunc(at, func(start float64) bool { return start <= i && i < start+3 }) {
				return 1
			}
			return 0
		}
	}
	driven := Options{Inputs: []string{"flash"}}
	for name, c := range map[string]struct {
		flash, light func(i float64) float64
		o            Options
		gaps         int
	}{
		"at once":            {flashes(20, 150, 420), flashes(21, 151, 421), driven, 0},
		"after a delay":      {flashes(20, 150, 420), flashes(40, 170, 440), driven, 0},
		"only one":           {flashes(150), flashes(151), driven, 0},
		"no input is named":  {flashes(20, 150, 420), flashes(21, 151, 421), Options{}, 0},
		"unrelated":          {flashes(20, 150, 420), flashes(100, 300, 350), driven, 9},
		"kept by the option": {flashes(20), flashes(300), Options{Inputs: driven.Inputs, Codes: []string{"none"}}, 0},
		"named as a code":    {flashes(150), flashes(151), Options{Inputs: driven.Inputs, Codes: []string{"1023"}}, 3},
	} {
		set, _ := readRows(t, "t,adc,flash", 600, c.o, func(i float64) []float64 {
			return []float64{i, min(1023, math.Round(10+2*random.NormFloat64()+2000*c.light(i))), c.flash(i)}
		})
		if got := gapsIn(set); got != c.gaps {
			t.Errorf("%s: %d gaps, want %d", name, got, c.gaps)
		}
	}
}

func TestCodesInInputs(t *testing.T) {
	for name, c := range map[string]struct {
		logged float64 // at row 300
		acts   bool
		steady bool
	}{
		"a sure code":             {logged: -9999},
		"in a steady input":       {logged: -9999, steady: true},
		"an integer's end":        {logged: 65535},
		"any value of no effect":  {logged: 4321},
		"a hammer's blow":         {logged: 200, acts: true},
		"a blow at a full scale":  {logged: 255, acts: true},
		"a steady input let drop": {logged: 0, acts: true, steady: true},
	} {
		x := 0.0
		set, report := readRows(t, "t,x,u", 600, Options{Inputs: []string{"u"}}, func(i float64) []float64 {
			u := 2 + math.Sin(i/9)
			if c.steady {
				u = 2 + math.Sin(i/9)/100
			}
			row := []float64{i, x, u}
			if i == 300 {
				if row[2] = c.logged; c.acts {
					u = c.logged
				}
			}
			x += (u-x)/20 + math.Sin(i/30)/10
			return row
		})
		inputs := set.Runs[0].Inputs.Values
		if want := map[bool]float64{true: c.logged, false: inputs[299]}[c.acts]; inputs[300] != want {
			t.Errorf("%s: read as %v, want %v", name, inputs[300], want)
		}
		if !c.acts {
			wantReport(t, report, "made gaps of 1 value", "1 gap in the input u")
		}
	}
}

func TestAModelsRangesTellCodesInAShortRecording(t *testing.T) {
	model := Expected{
		Outputs: columnsNamed([]string{"x"}), Inputs: columnsNamed([]string{"u"}), Interval: 1,
		OutputRanges: []Range{{0, 1023}}, InputRanges: []Range{{-1, 1}},
	}
	gap := math.NaN()
	for text, want := range map[string][2][]float64{
		"t,x,u\n0,10,1\n1,11,-9999\n":              {{10, 11}, {1, 1}},
		"t,x,u\n0,10,1\n1,65535,32767\n2,12,0\n":   {{10, gap, 12}, {1, 1, 0}},
		"t,x,u\n0,10,1\n1,1023,20\n2,12,0\n":       {{10, 1023, 12}, {1, 20, 0}},
		"t,x,u\n0,50000,1\n1,50001,1\n2,50002,0\n": {{50000, 50001, 50002}, {1, 1, 0}},
	} {
		set, _, err := ReadFor([]string{save(t, filepath.Join(t.TempDir(), "log.csv"), text)}, Options{}, model)
		if err != nil || !near(set.Runs[0].Outputs.Values, want[0]) || !near(set.Runs[0].Inputs.Values, want[1]) {
			t.Errorf("%q: got %v, %v", text, set.Runs, err)
		}
	}
	_, inputs, notes, err := ReadDrive(save(t, filepath.Join(t.TempDir(), "drive.csv"), "u\n0.5\n-9999\n20\n"), Options{}, model, Layout{})
	if err != nil || !near(inputs.Values, []float64{0.5, 0.5, 20}) {
		t.Errorf("the drive is %v, %v", inputs.Values, err)
	}
	wantReport(t, Report{Lines: notes}, "made gaps of 1 value", "1 gap in the input u")
}

func TestAnInputThatIsLostIsNotInvented(t *testing.T) {
	for name, c := range map[string]struct {
		input func(i float64) float64
		runs  []int
	}{
		"lost for long":     {func(i float64) float64 { return math.Sin(i/9) + 0*math.Sqrt((i-99.5)*(i-199.5)) }, []int{100, 100}},
		"failed to the end": {func(i float64) float64 { return map[bool]float64{true: -9999, false: math.Sin(i / 9)}[i >= 200] }, []int{200}},
		"lost briefly":      {func(i float64) float64 { return math.Sin(i/9) + 0*math.Sqrt((i-99.5)*(i-104.5)) }, []int{300}},
		"logged on change":  {func(i float64) float64 { return i + 0*math.Sqrt(-min(i, math.Abs(i-1), math.Abs(i-2), math.Abs(i-90))) }, []int{300}},
	} {
		set, report := readRows(t, "t,x,u", 300, Options{Inputs: []string{"u"}}, func(i float64) []float64 { return []float64{i, math.Sin(i / 5), c.input(i)} })
		if wantRuns(t, name, set, c.runs...); set.Len() < 300 {
			wantReport(t, report, "left out 100 rows where an input is missing")
		}
	}
}

func TestLevelsAreNoCodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, top := range []float64{99, 255, 999} {
		temperature := 20.0
		set, report := readRows(t, "t,temp,lamp,power", 3000, Options{Inputs: []string{"power"}}, func(i float64) []float64 {
			power := 10 * math.Mod(math.Floor(i/300), 3)
			if 1500 <= i && i < 1700 {
				power = top
			}
			temperature += (20 + power/10 - temperature) / 500
			return []float64{i, temperature + 0.3*random.NormFloat64(), 255 * math.Mod(math.Floor(i*i/1e6), 2), power}
		})
		if set.Len() != 3000 || gapsIn(set) != 0 || set.Runs[0].Inputs.Values[1600] != top {
			t.Errorf("with %v: %v", top, report.Lines)
		}
	}
}
