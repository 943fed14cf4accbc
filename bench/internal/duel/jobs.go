package duel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/baseline"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/sim"
)

// DoublePendulum is the bundled scenario of that name.
func DoublePendulum() (*Job, error) {
	s, err := scenario.Load("double-pendulum", nil)
	if err != nil {
		return nil, err
	}
	j := &Job{
		Name: "double pendulum, from pixels", Metric: fmt.Sprint("VPT at ε = ", score.ClipEpsilon), higher: true, script: "pixels.py",
		scoring: score.ClipOptions,
		figures: func(s *score.Scores) []float64 { return []float64{s.Valid.VPT} },
	}
	return j, j.take(s)
}

// Burgers is the bundled scenario, tested as in package baseline.
func Burgers() (*Job, error) {
	s, err := scenario.Load("burgers", nil)
	if err != nil {
		return nil, err
	}
	j := &Job{
		Name: "Burgers' equation", Metric: "relative L1 error", script: "burgers.py",
		scoring: fromOneRow,
		figures: func(s *score.Scores) []float64 { return []float64{float64(*s.RelativeL1)} },
	}
	if err := j.take(s); err != nil {
		return nil, err
	}
	system := s.Simulation.System.(*sim.Burgers)
	j.test.Runs = make([]dataset.Run, baseline.Alphas)
	for step := range 1 + baseline.Steps {
		t := float64(step) * baseline.Interval
		fields := baseline.Solution(system, t)
		for i := range j.test.Runs {
			run := &j.test.Runs[i]
			run.Times = append(run.Times, t)
			run.Outputs = dataset.Table{Columns: system.Points, Values: append(run.Outputs.Values, fields.RawRowView(i)...)}
		}
	}
	return j, nil
}

const measuredScenario = `
[data]
files = ["train_*.csv"]
test = ["test_*.csv"]
`

// MeasuredPendulum is a double pendulum measured at 1 kHz. Its folder has train_*.csv and
// test_*.csv, with the columns t, theta1, theta2, omega1 and omega2.
func MeasuredPendulum(folder string) (*Job, error) {
	if _, err := os.Stat(folder); err != nil {
		return nil, err
	}
	s, err := scenario.Parse(filepath.Join(folder, "measured.toml"), []byte(measuredScenario), nil)
	if err != nil {
		return nil, err
	}
	angles := []string{"theta1", "theta2"}
	const stride = "20"
	j := &Job{
		Name: "double pendulum, measured", Metric: "RMSE of " + strings.Join(angles, " / "), script: "states.py", args: []string{folder, stride},
		scoring: fromOneRow,
		figures: func(s *score.Scores) []float64 {
			return []float64{float64(s.RMSE[angles[0]]), float64(s.RMSE[angles[1]])}
		},
	}
	return j, j.take(s)
}

func fromOneRow(learned.Info) score.Options { return score.Options{History: 1} }

// take gives the job a scenario's model and data.
func (j *Job) take(s *scenario.Scenario) (err error) {
	j.model = s.Model
	if j.data, err = s.Split(); err == nil {
		j.test, err = s.Test()
	}
	return err
}
