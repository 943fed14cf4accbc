package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"doppel": func() { os.Exit(Main("1.2.3", os.Args[1:])) },
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			forms, err := filepath.Abs("../recording/testdata/forms")
			env.Setenv("FORMS", forms)
			env.Setenv("LATIN1", "m\xe9sure")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"json": checkJSON, "cell": checkCell, "waitfor": waitFor, "spring": writeSpring, "noise": writeNoise,
		},
	})
}

// json FILE PATH OP VALUE checks a field, such as scores.model.mse, of a JSON file or stdout.
// `same FILE PATH` compares it with another.
func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	test := args[2:]
	if test[0] == "same" {
		test = []string{"=", field(ts, test[1], test[2])}
	}
	compare(ts, field(ts, args[0], args[1]), test)
}

func field(ts *testscript.TestScript, file, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
	for key := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[key]
		case []any:
			value, found = parent[int(number(ts, key))], true
		}
		if !found {
			ts.Fatalf("%s has no %s", file, path)
		}
	}
	return fmt.Sprint(value)
}

// cell FILE LINE COLUMN OP VALUE checks a cell of a CSV file. Lines and columns count from 1.
func checkCell(ts *testscript.TestScript, _ bool, args []string) {
	line := strings.Split(ts.ReadFile(args[0]), "\n")[int(number(ts, args[1]))-1]
	compare(ts, strings.Split(line, ",")[int(number(ts, args[2]))-1], args[3:])
}

// compare takes `= TEXT`, `< NUMBER`, `> NUMBER` or `~ NUMBER TOLERANCE`.
func compare(ts *testscript.TestScript, got string, test []string) {
	var ok bool
	switch test[0] {
	case "=":
		ok = got == test[1]
	case "<":
		ok = number(ts, got) < number(ts, test[1])
	case ">":
		ok = number(ts, got) > number(ts, test[1])
	case "~":
		ok = math.Abs(number(ts, got)-number(ts, test[1])) <= number(ts, test[2])
	}
	if !ok {
		ts.Fatalf("got %s, want %s", got, strings.Join(test, " "))
	}
}

func number(ts *testscript.TestScript, text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	ts.Check(err)
	return x
}

// waitfor FILE waits until a background command has made a file.
func waitFor(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}

// spring FILE ROWS X V PUSH writes the exact motion of ẍ = −9x + u at 20 rows a second, from a
// position and a velocity. u is drawn within ±PUSH for each row.
func writeSpring(ts *testscript.TestScript, _ bool, args []string) {
	const omega, dt = 3, 0.05
	rows, x, v, push := int(number(ts, args[1])), number(ts, args[2]), number(ts, args[3]), number(ts, args[4])
	random := rand.New(rand.NewPCG(math.Float64bits(x), math.Float64bits(v)))
	sin, cos := math.Sincos(omega * dt)
	text := []byte("time,x,v,u\n")
	for i := range rows {
		u := push * (2*random.Float64() - 1)
		text = fmt.Appendf(text, "%.2f,%v,%v,%v\n", float64(i)*dt, x, v, u)
		rest := u / (omega * omega)
		x, v = rest+(x-rest)*cos+v/omega*sin, v*cos-(x-rest)*omega*sin
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}

// noise FILE writes a table that nothing can forecast.
func writeNoise(ts *testscript.TestScript, _ bool, args []string) {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("time,x\n")
	for i := range 2000 {
		text = fmt.Appendf(text, "%d,%v\n", i, random.NormFloat64())
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}
