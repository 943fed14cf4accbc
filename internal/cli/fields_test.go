package cli

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doppel/doppel/internal/recording/array"
)

func TestFields(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/fields", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"json": checkJSON, "cell": checkCell, "waves": writeWaves,
	}})
}

// waves FOLDER writes a file for each of 60 times, with a wave that crosses a 4×6 grid and its height at a corner.
// The second cell is a wall.
func writeWaves(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o777))
	for k := range 60 {
		time, cells := 0.1*float64(k), make([]float64, 24)
		for c := range cells {
			cells[c] = 300 + math.Sin(float64(c%6)+float64(c/6)/2-3*time)
		}
		cells[1] = math.NaN()
		var file bytes.Buffer
		ts.Check(array.WriteNPZ(&file, array.Held("t", []float64{time}), array.Held("gauge", []float64{cells[0] - 300}), array.Held("heat", cells, 4, 6)))
		ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("%s/step_%d.npz", args[0], k)), file.Bytes(), 0o666))
	}
}
