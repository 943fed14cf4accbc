package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestFamilyScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/family", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"json": checkJSON, "cell": checkCell, "lag": writeLag},
	})
}

// lag FILE K PUSH RIG writes the exact motion of ẋ = −Kx + u from x = 1, at 10 rows a second. u is drawn
// within ±PUSH for each row. The constant columns are rig, which is RIG, and k.
func writeLag(ts *testscript.TestScript, _ bool, args []string) {
	const rows, dt = 40, 0.1
	x, k, push := 1.0, number(ts, args[1]), number(ts, args[2])
	random := rand.New(rand.NewPCG(math.Float64bits(k), uint64(number(ts, args[3]))))
	text := []byte("time,rig,k,x,u\n")
	for i := range rows {
		u := push * (2*random.Float64() - 1)
		text = fmt.Appendf(text, "%.1f,%s,%v,%v,%v\n", float64(i)*dt, args[3], k, x, u+0)
		x = u/k + (x-u/k)*math.Exp(-k*dt)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}
