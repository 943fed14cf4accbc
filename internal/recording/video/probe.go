package video

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// seekMargins lists the containers in which ffmpeg can seek, with how many seconds early to aim.
var seekMargins = map[string]float64{"mov": 0, "matroska": 0, "avi": 0, "flv": 0, "mpegts": 2}

var hasAlpha = regexp.MustCompile(`^(yuva|gbrap|ya|pal8|rgba|bgra|argb|abgr)`)

// Open lists a video's frames. For most files that takes no decoding.
func Open(path string) (*File, error) {
	info, err := probeFile(path)
	if err != nil {
		return nil, err
	}
	stream := info.Streams[0]
	container, _, _ := strings.Cut(info.Format.Name, ",")
	f := &File{
		Streams: len(info.Streams), path: path, size: stream.displaySize(), orientation: stream.orientation(),
		tick: ratio(stream.TimeBase), alpha: hasAlpha.MatchString(stream.PixelFormat), pixelFormat: stream.PixelFormat,
	}
	if err := checkSize(path, f.size); err != nil {
		return nil, err
	}
	declared, _ := strconv.Atoi(stream.Frames)
	if declared > MaxFrames {
		return nil, tooManyFrames(path)
	}
	// An interlaced frame may take two packets.
	trusted := !isBare(container) && slices.Contains([]string{"", "progressive", "unknown"}, stream.FieldOrder)
	if trusted {
		if trusted, err = f.listPackets(); err != nil {
			return nil, err
		}
	}
	if trusted {
		f.seekMargin, f.seekable = seekMargins[container]
	} else {
		declared, f.byOrder, f.checked = max(declared, f.Len()), true, true
		if f.stamps, err = f.decodedStamps(); err != nil {
			return nil, err
		}
		if f.Damage != "" {
			f.Lost = max(0, declared-f.Len())
		}
	}
	if f.Len() == 0 {
		return nil, fmt.Errorf("%s has no frames that ffmpeg can decode", path)
	}
	if isBare(container) {
		rate, err := bareRate(path, container)
		f.Timing = evenTiming(f.Len(), rate)
		return f, err
	}
	f.Timing = stampedTiming(f.seconds(), f.tick, stream.rates()...)
	// A copy that stopped between two frames draws no complaint. Trimming shortens the duration too.
	if step := medianStep(f.Times); container == "mov" && trusted && step > 0 {
		short := math.Round((float64(stream.Ticks)*f.tick-f.Times[f.Len()-1])/step) - 1
		if declared > f.Len() && (short > 1 || short > 0 && f.Damage != "") {
			f.Damage, f.Lost = cmp.Or(f.Damage, "the file ends early"), min(declared-f.Len(), int(short))
		}
	}
	if f.Damage != "" {
		// Frames that come out of order there show another time than their place suggests.
		f.Spoilt, f.Mended, f.seekable = f.Mended, nil, false
		err = f.Check(0, f.Len())
		f.checked = true
	}
	return f, err
}

func tooManyFrames(path string) error {
	return fmt.Errorf("%s has more than the limit of %d frames", path, MaxFrames)
}

// noStamp is the stamp of a frame that has none.
const noStamp = math.MinInt64

func parseStamp(text string) int64 {
	stamp, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return noStamp
	}
	return stamp
}

// seconds are the stamps since the first, or NaN for a frame that has none.
func (f *File) seconds() []float64 {
	first := f.stamps[max(0, slices.IndexFunc(f.stamps, func(s int64) bool { return s != noStamp }))]
	seconds := make([]float64, f.Len())
	for i, stamp := range f.stamps {
		if seconds[i] = float64(stamp-first) * f.tick; stamp == noStamp {
			seconds[i] = math.NaN()
		}
	}
	return seconds
}

// entries calls each with the named fields of every packet or frame. ffprobe writes one field a
// line, since in CSV some versions run the last field into the side data.
func (f *File) entries(section, fields string, args []string, each func(map[string]string)) error {
	args = append(args, "-threads", "0", "-select_streams", firstVideo, "-show_entries", section+"="+fields, "-of", "default")
	p, err := newProcess("ffprobe", f.path, append(args, inputArgs(f.path)...)...)
	if err != nil {
		return err
	}
	out, err := p.output()
	if err != nil {
		return err
	}
	defer p.stop()
	count, entry, end := 0, map[string]string{}, "[/"+strings.ToUpper(section)+"]"
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if key, value, ok := strings.Cut(lines.Text(), "="); ok {
			entry[key] = value
		} else if key == end {
			if count++; count > MaxFrames {
				return tooManyFrames(f.path)
			}
			each(entry)
			clear(entry)
		}
	}
	if err := p.Wait(); err != nil {
		return p.failure("list its frames", err)
	}
	f.Damage = cmp.Or(f.Damage, p.complaint())
	return nil
}

// listPackets takes stamps and key frames from the container. It reports whether each packet
// can be trusted to be one frame with that stamp.
func (f *File) listPackets() (bool, error) {
	stamped := true
	err := f.entries("packet", "pts,flags", nil, func(packet map[string]string) {
		stamp := parseStamp(packet["pts"])
		if strings.Contains(packet["flags"], "K") {
			f.keys = append(f.keys, stamp)
		}
		stamped = stamped && stamp != noStamp && len(f.keys) > 0 && stamp >= f.keys[0]
		// Trimming a phone video only marks packets for discarding.
		if !strings.Contains(packet["flags"], "D") {
			f.stamps = append(f.stamps, stamp)
		}
	})
	slices.Sort(f.stamps)
	return stamped && increases(f.stamps) && increases(f.keys), err
}

// decodedStamps are those of the frames that decode, in the order in which they are shown.
func (f *File) decodedStamps(args ...string) (stamps []int64, err error) {
	err = f.entries("frame", "best_effort_timestamp", args, func(frame map[string]string) {
		stamps = append(stamps, parseStamp(frame["best_effort_timestamp"]))
	})
	return stamps, err
}
