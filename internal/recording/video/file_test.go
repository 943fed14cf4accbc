package video

import (
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func needFFmpeg(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
}

func ffmpeg(t *testing.T, args string, path string) string {
	t.Helper()
	needFFmpeg(t)
	if out, err := exec.Command("ffmpeg", append(strings.Fields("-v error "+args), "file:"+path)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// counter is 60 frames at 30 a second, of which frame N has the grey level 4N.
const counter = "-f lavfi -i color=s=32x16:r=30:d=2,format=gbrp,geq=r=4*N:g=4*N:b=4*N "

func numbersOf(t *testing.T, f dataset.Frames, indices []int) []int {
	t.Helper()
	var numbers []int
	for frame, err := range f.Read(indices) {
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, (int(frame.Pix[1])+2)/4)
	}
	return numbers
}

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestEveryContainerIsFrameExact(t *testing.T) {
	const h264 = "-c:v libx264 -pix_fmt yuv420p -crf 1 -x264-params keyint=10:scenecut=0:b-adapt=0:open-gop=1"
	for name, args := range map[string]string{
		"-a:%d b.mp4": h264, "a.mkv": h264, "a.ts": h264, "a.h264": h264,
		"late.mov": h264 + " -output_ts_offset 100",
		"a.avi":    "-c:v mjpeg -q:v 1",
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			f := open(t, ffmpeg(t, counter+args, name))
			if f.Len() != 60 || f.Times()[59] != 59.0/30 || f.Times()[1] != 1.0/30 {
				t.Fatalf("times are %v", f.Times())
			}
			for _, indices := range [][]int{{1, 9, 10, 11}, {29, 30, 42, 59}, {50}} {
				if got := numbersOf(t, f, indices); !slices.Equal(got, indices) {
					t.Errorf("asked for %v, got %v", indices, got)
				}
			}
		})
	}
}

func TestDroppedFramesKeepTheirTimes(t *testing.T) {
	f := open(t, ffmpeg(t, counter+"-vf select=mod(n\\,7)-1 -c:v ffv1", filepath.Join(t.TempDir(), "a.mkv")))
	for i, n := range numbersOf(t, f, dataset.Range(0, f.Len())) {
		if n%7 == 1 || math.Abs(f.Times()[i]-float64(n)/30) > 1e-12 {
			t.Fatalf("frame %d of the original is at %v s", n, f.Times()[i])
		}
	}
}

func TestUnevenStampsStayUneven(t *testing.T) {
	if got := frameTimes([]int64{100, 133, 175, 200, 241}, 1e-3, 30); math.Abs(got[2]-0.075) > 1e-12 {
		t.Errorf("got %v", got)
	}
}

func TestFramesAreAsAPlayerShowsThem(t *testing.T) {
	// The left half is white, and pixels are twice as wide as high.
	path := ffmpeg(t, "-f lavfi -i color=s=32x16:d=0.1,drawbox=w=16:c=white:t=fill,setsar=2", filepath.Join(t.TempDir(), "a.mov"))
	movie, _ := os.ReadFile(path)
	// A phone held upright turns the track's matrix a quarter turn clockwise.
	matrix := movie[strings.LastIndex(string(movie), "tkhd")+44:]
	copy(matrix, "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00\x00\x00\x00\x00")
	os.WriteFile(path, movie, 0o666)
	f := open(t, path)
	for frame, err := range f.Read([]int{0}) {
		if err != nil || f.Size() != image.Pt(16, 64) || frame.RGBAAt(8, 24).R < 240 || frame.RGBAAt(8, 40).R > 15 {
			t.Errorf("size %v, %v", f.Size(), err)
		}
	}
}

func TestStoppingEarlyLeavesNoProcess(t *testing.T) {
	f := open(t, ffmpeg(t, "-f lavfi -i color=s=320x240:d=1", filepath.Join(t.TempDir(), "a.mp4")))
	for range f.Read(dataset.Range(0, f.Len())) {
		break
	}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		if children, _ := os.ReadFile(list); len(children) > 0 {
			t.Errorf("process %s is left", children)
		}
	}
}

func TestMissingFFmpegIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Open("a.mp4"); err == nil || !strings.Contains(err.Error(), "install ffmpeg") {
		t.Errorf("got %v", err)
	}
}

func TestSeries(t *testing.T) {
	got, err := Series("d", []string{"f10.png", "cover.png", "F2.jpg", "f1.png"})
	if err != nil || !slices.Equal(got, []string{"f1.png", "F2.jpg", "f10.png"}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, names := range [][]string{{"l1.png", "l2.png", "r1.png", "r2.png"}, {"1.png", "01.jpg", "2.png"}} {
		if _, err := Series("d", names); err == nil {
			t.Errorf("%v passed as one series", names)
		}
	}
}
