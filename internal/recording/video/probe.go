package video

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// firstVideo selects the first video stream that is not cover art.
const firstVideo = "V:0"

type streamInfo struct {
	Width, Height int
	PixelFormat   string                       `json:"pix_fmt"`
	FieldOrder    string                       `json:"field_order"`
	PixelAspect   string                       `json:"sample_aspect_ratio"`
	TimeBase      string                       `json:"time_base"`
	Rate          string                       `json:"r_frame_rate"`
	Frames        string                       `json:"nb_frames"`
	SideData      []struct{ Rotation float64 } `json:"side_data_list"`
}

// seekMargins lists the containers in which ffmpeg can seek, with how many seconds early to aim.
var seekMargins = map[string]float64{"mov": 0, "matroska": 0, "avi": 0, "flv": 0, "mpegts": 2}

var hasAlpha = regexp.MustCompile(`^(yuva|gbrap|ya|pal8|rgba|bgra|argb|abgr)`)

// Open lists a video's frames. For most files that takes no decoding.
func Open(path string) (*File, error) {
	stream, container, err := probeStream(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, size: stream.displaySize(), tick: ratio(stream.TimeBase), alpha: hasAlpha.MatchString(stream.PixelFormat)}
	if err := checkSize(path, f.size); err != nil {
		return nil, err
	}
	if n, _ := strconv.Atoi(stream.Frames); n > MaxFrames {
		return nil, tooManyFrames(path)
	}
	// An interlaced frame may take two packets.
	trusted := slices.Contains([]string{"", "progressive", "unknown"}, stream.FieldOrder)
	if trusted {
		if trusted, err = f.listPackets(); err != nil {
			return nil, err
		}
	}
	margin, seekable := seekMargins[container]
	f.seekMargin = margin
	if !trusted || !seekable {
		f.keys = nil
	}
	if !trusted {
		if err := f.listDecoded(); err != nil {
			return nil, err
		}
	}
	if len(f.stamps) == 0 {
		return nil, fmt.Errorf("%s has no frames that ffmpeg can decode", path)
	}
	f.times = frameTimes(f.stamps, f.tick, ratio(stream.Rate))
	return f, nil
}

func tooManyFrames(path string) error {
	return fmt.Errorf("%s has more than the limit of %d frames", path, MaxFrames)
}

func probeStream(path string) (stream streamInfo, container string, err error) {
	p, err := newProcess("ffprobe", path, append(inputArgs(path), "-select_streams", firstVideo, "-show_streams", "-show_entries", "format=format_name", "-of", "json")...)
	if err != nil {
		return stream, "", err
	}
	out, err := p.Output()
	var info struct {
		Streams []streamInfo
		Format  struct {
			Name string `json:"format_name"`
		}
	}
	if err == nil {
		err = json.Unmarshal(out, &info)
	}
	if err != nil {
		return stream, "", p.failure("read it as a video", err)
	}
	if len(info.Streams) == 0 || info.Streams[0].Width == 0 {
		return stream, "", fmt.Errorf("%s has no video in it", path)
	}
	container, _, _ = strings.Cut(info.Format.Name, ",")
	return info.Streams[0], container, nil
}

// displaySize is the size at which a player shows the stream: with square pixels, and upright.
func (s streamInfo) displaySize() image.Point {
	size := image.Pt(s.Width, s.Height)
	// Scaling to whole pixels leaves an aspect just off 1, which is not worth resampling for.
	if aspect := ratio(s.PixelAspect); aspect > 0 && math.Abs(aspect-1) > 0.02 {
		size.X = int(math.Round(float64(size.X) * aspect))
	}
	for _, side := range s.SideData {
		if math.Abs(math.Abs(math.Remainder(side.Rotation, 180))-90) < 1 {
			size.X, size.Y = size.Y, size.X
		}
	}
	return size
}

// ratio reads "30000/1001" or "4:3". It is 0 for anything else.
func ratio(text string) float64 {
	above, below, _ := strings.Cut(strings.Replace(text, ":", "/", 1), "/")
	a, _ := strconv.ParseFloat(above, 64)
	b, _ := strconv.ParseFloat(below, 64)
	if b == 0 {
		return 0
	}
	return a / b
}

// entries calls each with the fields of every packet or frame. It reports whether ffprobe met no damage.
func (f *File) entries(section, fields string, each func([]string)) (clean bool, err error) {
	p, err := newProcess("ffprobe", f.path, append(inputArgs(f.path), "-threads", "0", "-select_streams", firstVideo, "-show_entries", section+"="+fields, "-of", "csv")...)
	if err != nil {
		return false, err
	}
	out, err := p.output()
	if err != nil {
		return false, err
	}
	defer p.stop()
	count := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if rest, ok := strings.CutPrefix(lines.Text(), section+","); ok {
			if count++; count > MaxFrames {
				return false, tooManyFrames(f.path)
			}
			each(strings.Split(rest+",", ","))
		}
	}
	if err := p.Wait(); err != nil {
		return false, p.failure("list its frames", err)
	}
	f.Damage = p.complaint()
	return f.Damage == "", nil
}

// listPackets takes stamps and key frames from the container. It reports whether each packet
// can be trusted to be one frame with that stamp.
func (f *File) listPackets() (bool, error) {
	stamped := true
	clean, err := f.entries("packet", "pts,flags", func(fields []string) {
		stamp, err := strconv.ParseInt(fields[0], 10, 64)
		if strings.Contains(fields[1], "K") {
			f.keys = append(f.keys, stamp)
		}
		stamped = stamped && err == nil && len(f.keys) > 0 && stamp >= f.keys[0]
		// Trimming a phone video only marks packets for discarding.
		if !strings.Contains(fields[1], "D") {
			f.stamps = append(f.stamps, stamp)
		}
	})
	slices.Sort(f.stamps)
	return clean && stamped && increases(f.stamps) && increases(f.keys), err
}

// listDecoded finds the frames by decoding them all. They are then known only by their order.
func (f *File) listDecoded() error {
	f.stamps, f.byOrder = nil, true
	_, err := f.entries("frame", "best_effort_timestamp", func(fields []string) {
		stamp, err := strconv.ParseInt(fields[0], 10, 64)
		if n := len(f.stamps); err != nil && n > 1 {
			stamp = 2*f.stamps[n-1] - f.stamps[n-2]
		}
		f.stamps = append(f.stamps, stamp)
	})
	return err
}

func increases(stamps []int64) bool {
	for i := 1; i < len(stamps); i++ {
		if stamps[i] <= stamps[i-1] {
			return false
		}
	}
	return true
}

// frameTimes turns stamps, in ticks, into seconds from the first frame. Stamps that are an even
// grid but for the container's rounding are put back on it, and dropped frames stay dropped.
// rate is the one that the file declares, which stands in for stamps that are of no use.
func frameTimes(stamps []int64, tick, rate float64) []float64 {
	times := make([]float64, len(stamps))
	if len(stamps) < 2 || !increases(stamps) {
		for i := range times {
			times[i] = float64(i) / cmp.Or(rate, 25)
		}
		return times
	}
	steps := make([]float64, len(stamps)-1)
	for i := range steps {
		times[i+1] = float64(stamps[i+1]-stamps[0]) * tick
		steps[i] = times[i+1] - times[i]
	}
	median := slices.Sorted(slices.Values(steps))[len(steps)/2]
	slots := make([]float64, len(stamps))
	for i, step := range steps {
		slots[i+1] = slots[i] + max(1, math.Round(step/median))
	}
	// A stream copied out of Matroska keeps its milliseconds, however fine its new ticks are.
	rounding := min(max(tick, 1e-3)*1.01, 0.34*median)
	for _, rate := range []float64{rate, slots[len(steps)] / times[len(steps)]} {
		even := rate > 0
		for i := range times {
			even = even && math.Abs(slots[i]/rate-times[i]) <= rounding
		}
		if even {
			for i := range times {
				times[i] = slots[i] / rate
			}
			break
		}
	}
	return times
}
