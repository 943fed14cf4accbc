package scenario

import (
	"image"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/sim"
)

const example = `[system]                 # or [data], naming recordings
kind = "chain"
lengths = [0.205, 0.179]
widths = [0.038, 0.038]
masses = [0.262, 0.110]
joint_damping = [0, 0]

[runs]
count = 1080
frames = 60
rate = 60                # frames a second, whole or not
seed = 0
start = [0, 0, 0, 0]     # positions, then rates
spread = [3.1416, 3.1416, 6, 10]   # uniform, ± around start; default 0

[render]                 # leave out to work on states
size = 128

[model]                  # this table and [train] are optional
`

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want one with %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("error %q, want one line with %q", err, part)
		}
	}
}

func mustParse(t *testing.T, name, text string, sets ...string) *Scenario {
	t.Helper()
	s, err := Parse(name, []byte(text), sets)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	want := mustParse(t, "rig.toml", example).Simulation
	windows := strings.ReplaceAll(example, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{windows, "\ufeff" + windows, wide, strings.ReplaceAll(example, "±", "\xb1")} {
		got := mustParse(t, "rig.toml", text).Simulation
		if !reflect.DeepEqual(got.System, want.System) || !reflect.DeepEqual(got.Runs, want.Runs) {
			t.Errorf("%q reads differently", text[:20])
		}
	}
	_, err := Parse("rig.toml", []byte("\ufeff"+strings.Replace(windows, "frames =", "frame =", 1)), nil)
	wantError(t, err, "rig.toml line 10:")
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for _, c := range [][4]string{
		{"masses", "mases", "line 5:", `unknown key "mases" in [system]: the nearest known key is "masses"`},
		{"masses", "Masses", "line 5:", `nearest known key is "masses"`},
		{"widths", "stiffness", "line 4:", `system.stiffness for kind "elastic"`},
		{"size", "frames", "line 17:", "runs.frames"},
		{"[render]", "[rendre]", "line 16:", `nearest known key is "render"`},
		{"[model]", "[modle.x]", "line 19:", `nearest known key is "model"`},
		{"[model]", "[[model]]", "line 19:", "must be one table"},
		{"[model]", "[data]", "line 19:", "not both"},
		{"[model]", "[train]\nefort = 2", "line 20:", `"effort"`},
		{"[model]", "[train]\nseed = 1\neffort = -2", "line 21:", "effort is -2"},
		{`"chain"`, `"chian"`, "line 2:", "chain, elastic"},
		{`"chain"`, `3`, "line 2:", "needs a kind"},
		{`"chain"`, `chain`, "line 2:", "expected value"},
		{"0.110", "-0.110", "line 5:", "masses of link 2 is -0.11"},
		{", 0.110", "", "line 5:", "one number for each link"},
		{"masses = [0.262, 0.110]", "", "line 1:", "masses"},
		{"0.179", "nan", "line 3:", "system.lengths is [0.205, nan]: give finite numbers"},
		{"rate = 60", "rate = inf", "line 11:", "finite"},
		{"rate = 60", "rate = 0", "line 11:", "give frames per second"},
		{"rate = 60", `rate = "60"`, "line 11:", `runs.rate is "60": give a number`},
		{"count = 1080", "count = 10.0", "line 9:", "runs.count is 10.0: give a whole number"},
		{"count = 1080", "count = 1000000000", "line 9:", "from 1 to 100000"},
		{"frames = 60", "frames = 1000000", "line 9:", "over the limit"},
		{"[0, 0, 0, 0]", "[0, 0]", "line 13:", "theta1, theta2, omega1, omega2"},
		{"seed = 0", "max = { raech = 1 }", "line 12:", `"reach"`},
		{"seed = 0", "max.raech = 1", "line 12:", `"reach"`},
		{"seed = 0", "max = 1", "line 12:", "a table"},
		{"size = 128", "size = 100000", "line 17:", "from 8 to 4096"},
		{"size = 128", `colours = ["#102030"]`, "line 17:", "takes 2"},
		{"size = 128", `background = "red"`, "line 17:", `a colour such as "#000000"`},
	} {
		_, err := Parse("rig.toml", []byte(strings.Replace(example, c[0], c[1], 1)), nil)
		wantError(t, err, "rig.toml "+c[2], c[3])
	}
	_, err := Parse("rig.toml", nil, nil)
	wantError(t, err, "neither a [system]")
	huge := filepath.Join(t.TempDir(), "rig.toml")
	if err := os.WriteFile(huge, make([]byte, maxFileSize+1), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err = Load(huge, nil)
	wantError(t, err, "over the limit")
	for _, level := range []string{"a.", `"a" . `, "a={", "[[[[[[[[[[[[[["} {
		_, err = Parse("rig.toml", []byte(strings.Repeat(level, 5000)), nil)
		wantError(t, err, "rig.toml is not a scenario")
	}
	_, err = Load("no-such", nil)
	wantError(t, err, "no-such", "double-pendulum")
}

func TestOverridesSurviveInText(t *testing.T) {
	s := mustParse(t, "rig.toml", example, "runs.count=5", "runs.count = 7", "runs.rate=29.97", "system.lengths=1,2",
		"system.masses=[3, 4]", "render.colours=#102030,#405060", "render.background=#ffffff", "train.device=cpu", "runs.max.reach=.9e1")
	for _, s := range []*Scenario{s, mustParse(t, "copy.toml", string(s.Text()))} {
		runs, chain := s.Simulation.Runs, s.Simulation.System.(*sim.Chain)
		if runs.Count != 7 || runs.Rate != 29.97 || runs.Max["reach"] != 9 || s.Train.Device != "cpu" ||
			!slices.Equal(chain.Lengths, []float64{1, 2}) || !slices.Equal(chain.Masses, []float64{3, 4}) {
			t.Errorf("got %+v, %+v and %+v", runs, chain, s.Train)
		}
	}
	if load(t, "arm", "render=false").Simulation.Rendered() || !load(t, "driven-pendulum", "render.size=64").Simulation.Rendered() {
		t.Error("overrides do not turn rendering off and on")
	}
}

func TestMistakenOverridesAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"runs.cuont=3":     `nearest known key is "count"`,
		"count=3":          "runs.count",
		"run.count=3":      `nearest known key is "runs"`,
		"runs.count=many":  "give a whole number",
		"runs.count=0":     "count is 0",
		"runs.count.x=1":   "not a table",
		"runs.count":       "give a key and a value",
		"runs.rate=nan":    "finite",
		"runs.max.raech=1": `"reach"`,
	} {
		_, err := Parse("rig.toml", []byte(example), []string{set})
		wantError(t, err, "--set", set, want)
	}
}

func TestStarterWorksWithItsOptionalKeys(t *testing.T) {
	simulate(t, mustParse(t, "new.toml", Starter), Training, 1)
	uncommented := regexp.MustCompile(`(?m)^# (\w+ = |\[data\])`).ReplaceAllString(Starter, "$1")
	system, data, _ := strings.Cut(uncommented, "\n[data]")
	simulate(t, mustParse(t, "new.toml", system), Training, 1)
	mustParse(t, "new.toml", "[data]"+data)
}

// FuzzParse asks that any text gives a one-line error, or a scenario that survives its own Text and can be drawn.
func FuzzParse(f *testing.F) {
	for _, name := range assets.Scenarios() {
		text, _ := assets.Scenario(name)
		f.Add(text, "runs.seed=1")
	}
	f.Add([]byte(example), "render.colours=#102030,#405060")
	f.Add([]byte("[data]\nfiles = ['a.csv']\nrename = { a = 'b' }"), "data.inputs=u")
	f.Fuzz(func(t *testing.T, text []byte, set string) {
		if strings.Contains(set, "/") || slices.Contains(text, '/') && slices.Contains(text, '*') {
			t.Skip("a pattern that could search the whole disk")
		}
		s, err := Parse("fuzz.toml", text, strings.Fields(set))
		if err != nil {
			wantError(t, err, "")
			return
		}
		if _, err := Parse("fuzz.toml", s.Text(), nil); err != nil {
			t.Fatalf("%v, in\n%s", err, s.Text())
		}
		if s.Simulation == nil || len(s.Simulation.Columns()) > 8 {
			return
		}
		s.Simulation.Runs.Frames = 1
		if run, err := s.Simulation.Run(Training, 0); err == nil && s.Simulation.Rendered() {
			if scene, err := s.Simulation.Scene(); err == nil {
				scene.Draw(image.NewRGBA(image.Rect(0, 0, 32, 32)), run.Outputs.Row(0))
			}
		}
	})
}
