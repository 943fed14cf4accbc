package cli

import (
	"errors"
	"fmt"
	"image"
	"strconv"
	"strings"

	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/viewer"
)

// firstModel is the bundled model that the viewer opens when none is named.
const firstModel = "double-pendulum"

// filmSize is the default size of a film, which is smaller than a window to keep the file small.
var filmSize = image.Pt(1024, 640)

type viewCmd struct {
	Sources []string `arg:"" optional:"" name:"model|truth" help:"Up to four models, then any recordings or a scenario file as the truth (default: the first model's own)."`
	Output  string   `short:"o" placeholder:"FILE" help:"Open no window, and write a .png, .gif or .mp4."`
	Seconds float64  `placeholder:"S" help:"With -o: the length of the film, or the moment of the picture."`
	Size    string   `placeholder:"WxH" help:"The size of the window or film."`
	First   int      `name:"run" default:"1" placeholder:"N" help:"The run to begin with (default 1)."`
	Speed   float64  `placeholder:"X" help:"The speed of play, where 1 is real time."`
	Keys    []string `placeholder:"KEY" help:"Keys to strike at the start, such as K,T for keypoints and tracking."`
	setFlag
	dataFlags
}

func (cmd *viewCmd) Run(c *console) error {
	options, err := cmd.options()
	if err != nil {
		return err
	}
	if cmd.Output == "" && !viewer.HasDisplay() {
		return fmt.Errorf("%w: doppel view -o FILE writes a .png, .gif or .mp4 instead", viewer.ErrNoDisplay)
	}
	if cmd.Output != "" {
		if err := checkOutputFile(cmd.Output, cmd.Sources...); err != nil {
			return err
		}
	}
	sources := cmd.Sources
	if len(sources) == 0 {
		sources = []string{firstModel}
	}
	loader := &sceneLoader{sets: cmd.Set, flags: cmd.dataFlags, film: cmd.Output}
	scene, err := loader.Load(nil, sources)
	if err != nil {
		return err
	}
	if cmd.dataFlags.given() && !loader.flagsUsed {
		c.say("warning: the flags for reading recordings are not used, since no recording is named")
	}
	if scene.Truth == nil {
		c.say("what %s was trained on is not at hand, so it plays alone: name a recording or a scenario file after it to compare", scene.Title)
	}
	options.Loader = loader
	if cmd.Output == "" {
		options.Region = func(box image.Rectangle) (string, error) {
			if box.Empty() {
				return "", nil
			}
			message := "To train on this box, give doppel train the flag --region " + frame.Box(box)
			c.say("%s", message)
			return message, nil
		}
		return viewer.Show(c.ctx, scene, options)
	}
	if err := viewer.Film(c.ctx, cmd.Output, cmd.Seconds, scene, options); err != nil {
		return err
	}
	c.say("wrote %s", cmd.Output)
	return nil
}

func (cmd *viewCmd) options() (viewer.Options, error) {
	options := viewer.Options{Run: cmd.First - 1, Speed: cmd.Speed, Keys: cmd.Keys}
	switch {
	case cmd.First < 1:
		return options, fmt.Errorf("--run is %d: runs are counted from 1", cmd.First)
	case cmd.Output == "" && cmd.Seconds != 0:
		return options, errors.New("--seconds is the length of a film: add -o FILE")
	case cmd.Size != "":
		width, height, _ := strings.Cut(cmd.Size, "x")
		options.Size.X, _ = strconv.Atoi(width)
		options.Size.Y, _ = strconv.Atoi(height)
		if options.Size.X == 0 || options.Size.Y == 0 {
			return options, fmt.Errorf("--size is %q: give a width and a height, as in 1920x1080", cmd.Size)
		}
	case cmd.Output != "":
		options.Size = filmSize
	}
	return options, errors.Join(options.Check(), cmd.Data.Check())
}
