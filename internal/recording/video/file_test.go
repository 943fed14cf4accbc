package video

import (
	"bytes"
	"encoding/binary"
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
		"b.avi":    h264,
		"a.hevc":   "-c:v libx265 -pix_fmt yuv420p -x265-params log-level=0:lossless=1:pools=1",
		"a.mpg":    "-c:v mpeg2video -q:v 1 -bf 2",
		"a.m2v":    "-c:v mpeg2video -q:v 1",
		// The side data of an interlaced frame is printed beside its stamp.
		"interlaced.mts": "-c:v libx264 -pix_fmt yuv420p -crf 1 -flags +ildct+ilme",
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			f := open(t, ffmpeg(t, counter+args, name))
			if f.Len() != 60 || f.Dropped+len(f.Mended) != 0 || f.Unit != "s" || f.Times[59] != 59.0/30 || f.Times[1] != 1.0/30 {
				t.Fatalf("times are %v", f.Times)
			}
			for _, indices := range [][]int{{1, 9, 10, 11}, {29, 30, 42, 59}, {50}} {
				if got := numbersOf(t, f, indices); !slices.Equal(got, indices) {
					t.Errorf("asked for %v, got %v", indices, got)
				}
			}
			if err := f.Check(21, 25); f.Spoilt != nil || err != nil || f.Damage != "" {
				t.Errorf("frames %v do not decode: %v %s", f.Spoilt, err, f.Damage)
			}
		})
	}
}

func TestDroppedFramesKeepTheirTimes(t *testing.T) {
	f := open(t, ffmpeg(t, counter+"-vf select=mod(n\\,7)-1 -c:v ffv1", filepath.Join(t.TempDir(), "a.mkv")))
	for i, n := range numbersOf(t, f, dataset.Range(0, f.Len())) {
		if n%7 == 1 || math.Abs(f.Times[i]-float64(n)/30) > 1e-12 {
			t.Fatalf("frame %d of the original is at %v s", n, f.Times[i])
		}
	}
	if f.Dropped != 9 {
		t.Errorf("counted %d dropped frames of 9", f.Dropped)
	}
}

func TestUnevenStampsStayUneven(t *testing.T) {
	if got := stampedTiming([]float64{.1, .133, .175, .2, .241}, 1e-3, 30).Times; math.Abs(got[2]-0.075) > 1e-12 {
		t.Errorf("got %v", got)
	}
}

func TestFramesAreAsAPlayerShowsThem(t *testing.T) {
	// The top left quarter is white, and pixels are twice as wide as high.
	path := ffmpeg(t, "-f lavfi -i color=s=32x16:d=0.1,drawbox=w=16:h=8:c=white:t=fill,setsar=2", filepath.Join(t.TempDir(), "a.mov"))
	movie, _ := os.ReadFile(path)
	for name, c := range map[string]struct {
		matrix      [4]int32
		size, white image.Point
	}{
		"clockwise":     {[4]int32{0, 1, -1, 0}, image.Pt(16, 64), image.Pt(12, 16)},
		"anticlockwise": {[4]int32{0, -1, 1, 0}, image.Pt(16, 64), image.Pt(4, 48)},
		"upside down":   {[4]int32{-1, 0, 0, -1}, image.Pt(64, 16), image.Pt(48, 12)},
		"mirrored":      {[4]int32{-1, 0, 0, 1}, image.Pt(64, 16), image.Pt(48, 4)},
	} {
		for k, at := range []int{0, 4, 12, 16} {
			binary.BigEndian.PutUint32(movie[bytes.LastIndex(movie, []byte("tkhd"))+44+at:], uint32(c.matrix[k]<<16))
		}
		os.WriteFile(path, movie, 0o666)
		f := open(t, path)
		for frame, err := range f.Read([]int{0}) {
			if err != nil || f.Size() != c.size || frame.RGBAAt(c.white.X, c.white.Y).R < 240 {
				t.Errorf("%s: size %v, %v", name, f.Size(), err)
			}
		}
	}
}

func TestBareStreamHasItsOwnRateOrNone(t *testing.T) {
	t.Chdir(t.TempDir())
	f := open(t, ffmpeg(t, "-f lavfi -i color=s=32x16:r=60000/1001 -frames:v 5", "short.h264"))
	if f.Unit != "s" || math.Abs(f.Times[4]-4*1001/60000.0) > 1e-12 {
		t.Errorf("times are %v %s", f.Times, f.Unit)
	}
	if f := open(t, ffmpeg(t, counter+"-pix_fmt yuvj420p", "a.mjpeg")); f.Unit != "" || f.Times[59] != 59 {
		t.Errorf("times are %v %s", f.Times, f.Unit)
	}
	if listed, _ := exec.Command("ffmpeg", "-encoders").Output(); bytes.Contains(listed, []byte("libopenh264")) {
		// Like a Raspberry Pi's, this encoder states no rate.
		if f := open(t, ffmpeg(t, counter+"-c:v libopenh264 -pix_fmt yuv420p", "untimed.h264")); f.Unit != "" || f.Len() != 60 {
			t.Errorf("times are %v %s", f.Times, f.Unit)
		}
	}
}

func TestJoinedFilesRestart(t *testing.T) {
	path := ffmpeg(t, counter+"-c:v libx264 -pix_fmt yuv420p -crf 1", filepath.Join(t.TempDir(), "a.ts"))
	part, _ := os.ReadFile(path)
	os.WriteFile(path, slices.Concat(part, part), 0o666)
	f := open(t, path)
	if !slices.Equal(f.Restarts, []int{60}) || f.Len() != 120 || f.Times[119] != 119.0/30 {
		t.Fatalf("restarts at %v of %v", f.Restarts, f.Times)
	}
	if got := numbersOf(t, f, []int{59, 60, 100}); !slices.Equal(got, []int{59, 0, 40}) {
		t.Errorf("read %v", got)
	}
}

func TestTrimmedFileIsNotDamaged(t *testing.T) {
	t.Chdir(t.TempDir())
	ffmpeg(t, counter+"-pix_fmt yuv420p -crf 1 -g 20", "whole.mp4")
	f := open(t, ffmpeg(t, "-ss 0.5 -i whole.mp4 -c copy", "trimmed.mp4"))
	err := f.Check(0, f.Len())
	if got := numbersOf(t, f, []int{0, 44}); !slices.Equal(got, []int{15, 59}) || f.Len() != 45 || f.Spoilt != nil || err != nil || f.Damage != "" {
		t.Errorf("read %v of %d frames, without %v: %v %s", got, f.Len(), f.Spoilt, err, f.Damage)
	}
}

func TestSizeMayChangePartWay(t *testing.T) {
	t.Chdir(t.TempDir())
	small, _ := os.ReadFile(ffmpeg(t, counter+"-pix_fmt yuv420p -crf 1", "a.h264"))
	large, _ := os.ReadFile(ffmpeg(t, counter+"-pix_fmt yuv420p -crf 1 -s 64x32", "b.h264"))
	os.WriteFile("a.h264", slices.Concat(small, large), 0o666)
	if got := numbersOf(t, open(t, "a.h264"), []int{1, 59, 60, 61}); !slices.Equal(got, []int{1, 59, 0, 1}) {
		t.Errorf("read %v", got)
	}
}

func TestColoursFollowTheFilesMatrix(t *testing.T) {
	const orange = "-f lavfi -i color=0xe06020:s=32x16:d=0.1,format=rgb24,scale=out_color_matrix=bt709:out_range="
	for _, span := range []string{"tv", "pc"} {
		args := orange + span + ",format=yuv420p -colorspace bt709 -color_range " + span + " -crf 1"
		for frame, err := range open(t, ffmpeg(t, args, filepath.Join(t.TempDir(), "a.mp4"))).Read([]int{0}) {
			if err != nil {
				t.Fatal(err)
			}
			for c, want := range []int{0xe0, 0x60, 0x20} {
				if off := int(frame.Pix[c]) - want; max(off, -off) > 4 {
					t.Errorf("%s range: the colour is %x", span, frame.Pix[:3])
				}
			}
		}
	}
}

func TestLevelsAreRoundedToTheNearest(t *testing.T) {
	const ramp = "-f lavfi -i color=s=220x16:d=0.1,format=yuv420p,geq=lum=16+X:cb=128:cr=128 -c:v ffv1"
	for frame, err := range open(t, ffmpeg(t, ramp, filepath.Join(t.TempDir(), "a.mkv"))).Read([]int{0}) {
		if err != nil {
			t.Fatal(err)
		}
		for i, level := range frame.Pix[:4*220] {
			if want := float64(i/4) * 255 / 219; i%4 < 3 && math.Abs(float64(level)-want) > 0.55 {
				t.Fatalf("a grey of %.2f is read as %d", want, level)
			}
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
