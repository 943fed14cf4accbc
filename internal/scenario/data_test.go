package scenario

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/internal/recording"
)

// writeFiles makes logs of 70 rows in a folder whose name looks like a pattern.
func writeFiles(t *testing.T, names ...string) (folder string, paths []string) {
	folder = filepath.Join(t.TempDir(), "rig [2]")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	log := []byte("t,x,u\n")
	for i := range 70 {
		log = fmt.Appendf(log, "%v,%v,%v\n", float64(i)/10, math.Sin(float64(i)/5), math.Cos(float64(i)))
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
		if err := os.WriteFile(paths[len(paths)-1], log, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder, paths
}

func TestDataPathsAreRelativeToTheScenario(t *testing.T) {
	folder, paths := writeFiles(t, "a.csv", "b[1].csv", "c.csv")
	t.Chdir(filepath.Dir(folder))
	text := "[data]\nfiles = ['*.csv']\ntest = ['c.csv']\ninputs = ['u']"
	s := mustParse(t, filepath.Join("rig [2]", "rig.toml"), text, "data.time=1")
	s = mustParse(t, "elsewhere.toml", string(s.Text()))
	if !slices.Equal(s.Data.Files, paths[:2]) || !slices.Equal(s.TestFiles, paths[2:]) || s.Data.Time != "1" || s.Data.Inputs[0] != "u" {
		t.Errorf("data %+v, test %v", s.Data, s.TestFiles)
	}
	s, err := ForRecordings(paths[1:2], recording.Options{Rate: 5}, []string{"data.inputs=u,v", "train.seed=3"})
	if err != nil || !slices.Equal(s.Data.Files, paths[1:2]) || s.Data.Rate != 5 || len(s.Data.Inputs) != 2 || s.Train.Seed != 3 {
		t.Errorf("got %+v and error %v", s, err)
	}
}

func TestThousandsOfRecordingsSurviveInText(t *testing.T) {
	s, err := ForRecordings(slices.Repeat([]string{"bench_rig_shot_2024_03_14_0001.csv"}, 2000), recording.Options{TimeUnit: "ms"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if data := mustParse(t, "stored", string(s.Text())).Data; len(data.Files) != 2000 || data.TimeUnit != "ms" {
		t.Errorf("got %d files in %q", len(data.Files), data.TimeUnit)
	}
}

func TestRecordingsSplitApartFromTheirTest(t *testing.T) {
	folder, _ := writeFiles(t, "a.csv", "b.csv", "c.csv")
	name, text := filepath.Join(folder, "rig.toml"), "[data]\nfiles = ['*.csv']\ntest = ['c.csv']\ninputs = ['u']\nto = 35"
	test, err := mustParse(t, name, text).Test()
	if err != nil || test.Len() != 70 || len(test.Inputs) != 1 {
		t.Errorf("the test has %d rows and inputs %v (error %v)", test.Len(), test.Inputs, err)
	}
	if data := split(t, mustParse(t, name, text)); data.Train.Len() != 60 || data.Validation.Len() != 10 {
		t.Errorf("%d rows to train on and %d to validate on", data.Train.Len(), data.Validation.Len())
	}
	_, err = mustParse(t, name, "data.files = ['*.tsv']").Split()
	wantError(t, err, "*.tsv")
}

func TestNoRecordingIsReadTwice(t *testing.T) {
	folder, _ := writeFiles(t, "a.csv", "b.csv", "c.csv")
	name := filepath.Join(folder, "rig.toml")
	data := split(t, mustParse(t, name, "[data]\nfiles = ['.', 'a.csv']\ntest = ['c.csv']"))
	if rows := data.Train.Len() + data.Validation.Len(); rows != 140 {
		t.Errorf("training has %d rows, want those of a.csv and b.csv", rows)
	}
	_, err := mustParse(t, name, "[data]\nfiles = ['a.csv']\ntest = ['.']").Split()
	wantError(t, err, "nothing to train on")
}

func TestAShortTestIsReadByTheTrainingRangesAndReported(t *testing.T) {
	folder, paths := writeFiles(t, "a.csv", "c.csv")
	if err := os.WriteFile(paths[1], []byte("t,x,u\n0,0.1,0\n0.1,65535,0\n0.2,0.3,0\n0.3,0.4,0\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s := mustParse(t, filepath.Join(folder, "rig.toml"), "[data]\nfiles = ['*.csv']\ntest = ['c.csv']\ninputs = ['u']")
	test, err := s.Test()
	if err != nil || !math.IsNaN(test.Runs[0].Outputs.Values[1]) || !strings.Contains(strings.Join(s.TestReport.Lines, "\n"), "65535") {
		t.Errorf("got %v, reported as %q (%v)", test, s.TestReport.Lines, err)
	}
}
