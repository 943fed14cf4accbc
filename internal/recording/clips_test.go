package recording

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// saveGreys writes a 16-bit image of one pixel for each stem. The i-th has the level (i+1)·step.
func saveGreys(t *testing.T, dir string, step int, stems ...string) string {
	t.Helper()
	os.MkdirAll(dir, 0o777)
	for i, stem := range stems {
		var data bytes.Buffer
		level := (i + 1) * step
		png.Encode(&data, &image.Gray16{Pix: []byte{byte(level >> 8), byte(level)}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)})
		save(t, filepath.Join(dir, stem+".png"), data.String())
	}
	return dir
}

func greysOf(t *testing.T, run dataset.Run) (greys []byte) {
	t.Helper()
	for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		if err != nil {
			t.Fatal(err)
		}
		greys = append(greys, frame.Pix[0])
	}
	return greys
}

func readRuns(t *testing.T, o Options, paths ...string) ([]dataset.Run, Report) {
	t.Helper()
	set, report, err := Read(paths, o)
	if err != nil {
		t.Fatal(err)
	}
	return set.Runs, report
}

func TestFramesNamedByTheirTimes(t *testing.T) {
	dir := saveGreys(t, t.TempDir(), 0x1000, "t_0.0", "t_0.25", "t_0.5", "t_0.75", "t_1.1")
	runs, report := readRuns(t, Options{}, dir)
	if got := greysOf(t, runs[0]); !slices.Equal(got, []byte{16, 32, 48, 64, 80}) || !near(runs[0].Times, []float64{0, .25, .5, .75, 1.1}) {
		t.Errorf("read %v at %v", got, runs[0].Times)
	}
	wantReport(t, report, "read as times in s: t_0.0.png, t_0.25.png, t_0.5.png … t_1.1.png")
	if runs, _ = readRuns(t, Options{Rate: 10}, dir); !near(runs[0].Times, []float64{0, .1, .2, .3, .44}) {
		t.Errorf("at 10 a second the times are %v", runs[0].Times)
	}
	if runs, _ = readRuns(t, Options{TimeUnit: "min"}, dir); !near(runs[0].Times, []float64{0, 15, 30, 45, 66}) {
		t.Errorf("in minutes the times are %v", runs[0].Times)
	}
}

func TestTakesInOneFolderAreRuns(t *testing.T) {
	var stems []string
	for i := range 12 {
		stems = append(stems, fmt.Sprintf("take%d_%d", i/6, i%6))
	}
	runs, report := readRuns(t, Options{From: 2}, saveGreys(t, t.TempDir(), 0x1000, stems...))
	if len(runs) != 2 || runs[0].Len() != 4 || greysOf(t, runs[1])[0] != 7*16 {
		t.Errorf("read %v", runs)
	}
	wantReport(t, report, "its numbering shows 2 runs")
}

func TestDamagedImagesAreLeftOutWithTheirRows(t *testing.T) {
	dir := saveGreys(t, filepath.Join(t.TempDir(), "clip"), 0x1000, "0", "1", "2", "3", "4")
	os.Truncate(filepath.Join(dir, "1.png"), 0)
	os.Truncate(filepath.Join(dir, "3.png"), 45)
	save(t, filepath.Join(dir, "5.heic"), "")
	save(t, dir+".csv", "t,u\n0,5\n1,6\n2,7\n3,8\n4,9\n")
	runs, report := readRuns(t, Options{Inputs: []string{"u"}}, dir)
	if run := runs[0]; !slices.Equal(greysOf(t, run), []byte{16, 48, 80}) || !near(run.Times, []float64{0, 2, 4}) || !near(run.Inputs.Values, []float64{5, 7, 9}) {
		t.Errorf("read %v", run)
	}
	wantReport(t, report, "left out 2 damaged images", "1.png cannot be read", "left out 1 other file, such as 5.heic")
	os.Truncate(filepath.Join(dir, "4.png"), 0)
	_, _, err := Read([]string{dir}, Options{})
	wantError(t, err, "1.png cannot be read as an image")
}

func TestTwelveBitImagesAreNotBlack(t *testing.T) {
	dim, bright := saveGreys(t, t.TempDir(), 1360, "0", "1", "2"), saveGreys(t, t.TempDir(), 0x4000, "0", "1", "2")
	runs, report := readRuns(t, Options{}, dim)
	if got := greysOf(t, runs[0]); !slices.Equal(got, []byte{85, 170, 255}) {
		t.Errorf("read %v", got)
	}
	wantReport(t, report, "only 12 bits")
	if runs, _ = readRuns(t, Options{}, dim, bright); !slices.Equal(greysOf(t, runs[0]), []byte{5, 10, 15}) {
		t.Errorf("beside a brighter recording, read %v", greysOf(t, runs[0]))
	}
}

// film makes a video of 30 frames in a second, of which frame N has the grey level 8N.
func film(t *testing.T, name, args string) (path string, data []byte) {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	path = filepath.Join(t.TempDir(), name)
	words := strings.Fields("-v error -f lavfi -i color=s=32x16:r=30:d=1,format=gbrp,geq=r=8*N:g=8*N:b=8*N " + args)
	if out, err := exec.Command("ffmpeg", append(words, path)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	data, _ = os.ReadFile(path)
	return path, data
}

func TestUndecodableFrameIsLeftOutAndCounted(t *testing.T) {
	path, data := film(t, "webcam.avi", "-c:v mjpeg -q:v 1")
	pictures := bytes.SplitAfter(data, []byte("\xff\xd8\xff"))
	clear(pictures[11][:bytes.Index(pictures[11], []byte("\xff\xd9"))])
	save(t, path, string(data))
	runs, report := readRuns(t, Options{From: 5}, path)
	for i, grey := range greysOf(t, runs[0]) {
		if n := (grey + 4) / 8; n == 10 || !near(runs[0].Times[i:i+1], []float64{float64(n) / 30}) {
			t.Fatalf("frame %d is at %g s", n, runs[0].Times[i])
		}
	}
	wantReport(t, report, "24 frames", "left out 1 frame")
}

func TestPicturesMadeUpAfterDamageAreLeftOut(t *testing.T) {
	path, data := film(t, "a.mp4", "-pix_fmt yuv420p -crf 1 -x264-params keyint=10:scenecut=0:b-adapt=0 -movflags +faststart")
	clear(data[len(data)-420:][:150])
	save(t, path, string(data))
	runs, report := readRuns(t, Options{}, path)
	greys := greysOf(t, runs[0])
	for i, grey := range greys {
		if len(greys) < 10 || !near(runs[0].Times[i:i+1], []float64{float64((grey+4)/8) / 30}) {
			t.Fatalf("read %v at %v", greys, runs[0].Times)
		}
	}
	wantReport(t, report, "left out "+words.Count(30-len(greys), "frame"))
}

func TestFramesCutOffAreCounted(t *testing.T) {
	path, data := film(t, "a.mp4", "-g 1 -pix_fmt yuv420p -movflags +faststart")
	save(t, path, string(data[:len(data)-200]))
	runs, report := readRuns(t, Options{}, path)
	wantReport(t, report, "left out "+words.Count(30-len(greysOf(t, runs[0])), "frame"))
}

func TestOtherStreamsAndMissingRateAreReported(t *testing.T) {
	path, _ := film(t, "stereo.mkv", "-map 0 -map 0 -c:v ffv1")
	_, report := readRuns(t, Options{}, path)
	wantReport(t, report, "has 2 video streams")
	path, _ = film(t, "a.mjpeg", "-pix_fmt yuvj420p")
	_, report = readRuns(t, Options{}, path)
	wantReport(t, report, "has no times")
	if set, _, err := ReadFor([]string{path}, Options{}, Expected{Interval: 0.5}); err != nil || set.Runs[0].Times[1] != 0.5 {
		t.Errorf("got %v, %v", set.Runs, err)
	}
}
