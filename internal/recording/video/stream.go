package video

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"
)

// firstVideo selects the first video stream that is not cover art.
const firstVideo = "V:0"

// streamInfo is what ffprobe says of a video stream.
type streamInfo struct {
	Width, Height int
	PixelFormat   string `json:"pix_fmt"`
	FieldOrder    string `json:"field_order"`
	PixelAspect   string `json:"sample_aspect_ratio"`
	TimeBase      string `json:"time_base"`
	BaseRate      string `json:"r_frame_rate"`
	MeanRate      string `json:"avg_frame_rate"`
	Frames        string `json:"nb_frames"`
	Ticks         int64  `json:"duration_ts"`
	SideData      []struct {
		DisplayMatrix string
	} `json:"side_data_list"`
}

// fileInfo is what ffprobe says of a file. It has at least one stream.
type fileInfo struct {
	Streams []streamInfo
	Packets []struct{ Duration float64 }
	Format  struct {
		Name string `json:"format_name"`
	}
}

func probeFile(path string, args ...string) (info fileInfo, err error) {
	args = append(args, "-select_streams", "V", "-show_streams", "-show_format", "-of", "json")
	p, err := newProcess("ffprobe", path, append(args, inputArgs(path)...)...)
	if err != nil {
		return info, err
	}
	out, err := p.Output()
	if err == nil {
		err = json.Unmarshal(out, &info)
	}
	if err != nil {
		return info, p.failure("read it as a video", err)
	}
	if len(info.Streams) == 0 || info.Streams[0].Width == 0 {
		return info, fmt.Errorf("%s has no video in it", path)
	}
	return info, nil
}

// isBare reports whether a format is a stream of pictures with no container, and so with no time stamps.
func isBare(format string) bool {
	return format == "h264" || format == "hevc" || format == "mjpeg" || strings.HasSuffix(format, "_pipe")
}

// bareRate is the frames a second that a bare stream states, or 0 if it states none.
//
// The rates that ffprobe prints will not do: from 6.1 on they count fields, or are a default. Nor
// will any one packet's duration, which is the default at first in 4.4, and one tick later on in 6.1.
// So the default is set to a rate that no camera has, and any other duration is the stream's own.
func bareRate(path, format string) (float64, error) {
	if format != "h264" && format != "hevc" {
		return 0, nil // Still pictures have no rate.
	}
	const unheardOf = 7.0317
	info, err := probeFile(path, "-framerate", fmt.Sprint(unheardOf), "-read_intervals", "%+#100", "-show_entries", "packet=duration")
	if err != nil {
		return 0, err
	}
	ticks := 1 / ratio(info.Streams[0].TimeBase)
	own := func(rate float64) bool { return rate > 0 && rate < ticks/2 && math.Abs(rate/unheardOf-1) > 1e-3 }
	base := ratio(info.Streams[0].BaseRate)
	for _, packet := range info.Packets {
		if rate := ticks / packet.Duration; own(rate) {
			// A duration is rounded to a tick, and the stated rate is not.
			for _, exact := range []float64{base, base / 2} {
				if math.Abs(ticks/exact-packet.Duration) <= 1 {
					return exact, nil
				}
			}
			return rate, nil
		}
	}
	// In 4.4 a stream of a few frames shows its rate only here. Later versions may guess a multiple of the default.
	if multiple := base / unheardOf; own(base) && math.Abs(math.Round(multiple)/multiple-1) > 2e-3 {
		return base, nil
	}
	return 0, nil
}

// rates are the frames a second that the stream may have. The base rate can count fields.
func (s streamInfo) rates() []float64 {
	base, mean := ratio(s.BaseRate), ratio(s.MeanRate)
	if math.Abs(base/mean-2) < 0.01 {
		return []float64{base / 2, base}
	}
	return []float64{base, base / 2}
}

// orientation is the nearest to the display matrix, which takes (x, y) to (ax + cy, bx + dy). It is
// applied by doppel, since ffmpeg's own treatment of mirrors has changed between versions.
func (s streamInfo) orientation() orientation {
	for _, side := range s.SideData {
		var a, b, c, d float64
		var ignored string
		if _, err := fmt.Sscan(side.DisplayMatrix, &ignored, &a, &b, &ignored, &ignored, &c, &d); err != nil {
			continue
		}
		if math.Abs(b) > math.Abs(a) {
			return orientation{transpose: true, flipX: c < 0, flipY: b < 0}
		}
		return orientation{flipX: a < 0, flipY: d < 0}
	}
	return orientation{}
}

// displaySize is the size at which a player shows the stream: with square pixels, and upright.
func (s streamInfo) displaySize() image.Point {
	size := image.Pt(s.Width, s.Height)
	// Scaling to whole pixels leaves an aspect just off 1, which is not worth resampling for.
	if aspect := ratio(s.PixelAspect); aspect > 0 && math.Abs(aspect-1) > 0.02 {
		size.X = int(math.Round(float64(size.X) * aspect))
	}
	return s.orientation().size(size)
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
