package screen

import (
	"fmt"
	"slices"
	"strings"
)

// binding is a key, with its line in the help. A key with no help shares the line before it.
type binding struct {
	key       string
	cap, help string
	act       func(*Screen)
}

var bindings = []binding{
	{"Space", "Space", "play or pause", func(s *Screen) { s.session.TogglePlay() }},
	{"ArrowLeft", "← →", "step back or forward", func(s *Screen) { s.session.Step(-1) }},
	{"ArrowRight", "", "", func(s *Screen) { s.session.Step(1) }},
	{"Z", "Z X F", "zoom the time plots in, out, or to fit", func(s *Screen) { s.zoomByKey(2) }},
	{"X", "", "", func(s *Screen) { s.zoomByKey(0.5) }},
	{"F", "", "", func(s *Screen) { s.zoom = zoom{} }},
	{"Shift+ArrowLeft", "Shift ← →", "pan the time plots", func(s *Screen) { s.pan(-0.25) }},
	{"Shift+ArrowRight", "", "", func(s *Screen) { s.pan(0.25) }},
	{"ArrowDown", "↓ ↑", "slower or faster", func(s *Screen) { s.session.ScaleSpeed(0.5) }},
	{"ArrowUp", "", "", func(s *Screen) { s.session.ScaleSpeed(2) }},
	{"R", "R", "restart this run", func(s *Screen) { s.session.Restart() }},
	{"B", "B N", "the run before, or the next", func(s *Screen) { s.session.Skip(-1) }},
	{"N", "", "", func(s *Screen) { s.session.Skip(1) }},
	{"Y", "Y", "synchronise the twin with the truth", func(s *Screen) { s.session.Synchronise() }},
	{"T", "T", "keep the twin tracking the truth", func(s *Screen) { s.session.ToggleTracking() }},
	{"C", "C", "show the reconstruction: no dynamics", func(s *Screen) { s.session.ToggleReconstruction() }},
	{"K", "K", "show the keypoints", func(s *Screen) { s.keypoints = !s.keypoints }},
	{"V", "V", "show the next field, or the next columns", func(s *Screen) { s.page++ }},
	{"U", "U", "show or hide the " + bandName, func(s *Screen) { s.noBands = !s.noBands }},
	{"Shift+ArrowDown", "Shift ↓ ↑", "move the slice of a 3-D field", func(s *Screen) { s.moveSlice(-1) }},
	{"Shift+ArrowUp", "", "", func(s *Screen) { s.moveSlice(1) }},
	{"I", "I", "cut a 3-D field another way", (*Screen).turnSlice},
	{"H", "H", "fit the colours to what is shown now", func(s *Screen) { s.fitColours = !s.fitColours }},
	{"L", "L J", "let go of the sliders; show the next ones", func(s *Screen) { s.session.UnpinAll() }},
	{"J", "", "", func(s *Screen) { s.firstSlider += mostSliders }},
	{"Enter", "Enter", "use the box dragged over a video", (*Screen).chooseRegion},
	{"Tab", "Tab", "select the next model", func(s *Screen) { s.session.Select(s.session.Selected + 1) }},
	{"O", "O", "open or compare a bundled model", func(s *Screen) { s.toggle(picker) }},
	{"P", "P", "save a PNG", func(s *Screen) { s.host.Photograph() }},
	{"G", "G M", "record a GIF or an MP4, or stop", func(s *Screen) { s.host.ToggleRecording(".gif") }},
	{"M", "", "", func(s *Screen) { s.host.ToggleRecording(".mp4") }},
	{"F1", "F1", "this help", func(s *Screen) { s.toggle(help) }},
	{"Escape", "Esc", "close a panel or a message", func(s *Screen) { s.overlay, s.notice = none, notice{} }},
}

// CheckKeys reports the first of keys that does nothing.
func CheckKeys(keys []string) error {
	var known []string
	for _, b := range bindings {
		known = append(known, b.key)
	}
	for _, key := range keys {
		if !slices.Contains(known, key) {
			return fmt.Errorf("the viewer has no key %q: give any of %s", key, strings.Join(known, ", "))
		}
	}
	return nil
}

// strike does what a key does.
func (s *Screen) strike(key string, shift bool) {
	if s.overlay == picker && s.pick(key, shift) {
		return
	}
	find := func(key string) int { return slices.IndexFunc(bindings, func(b binding) bool { return b.key == key }) }
	if shift && find("Shift+"+key) >= 0 {
		key = "Shift+" + key
	}
	if i := find(key); i >= 0 {
		bindings[i].act(s)
	}
}

// driveKeys push each input up and down.
var driveKeys = [...][2]string{{"Q", "A"}, {"W", "S"}, {"E", "D"}}

// push is the direction in which the keys drive each input.
func push(in Input) (directions [len(driveKeys)]float64) {
	down := func(key string) float64 {
		if slices.Contains(in.Held, key) || slices.Contains(in.Keys, key) {
			return 1
		}
		return 0
	}
	for i, keys := range driveKeys {
		directions[i] = down(keys[0]) - down(keys[1])
	}
	return directions
}
