// Package viewer shows learned models beside the truth, and where, when and why they part from it.
//
//	model, err := learned.Open("rig.doppel")
//	if err != nil {
//		log.Fatal(err)
//	}
//	scene := viewer.Scene{
//		Title:  "rig",
//		Models: []viewer.Model{{Name: "rig", Model: model}},
//		Truth:  viewer.Recordings(set), // a dataset.Set
//	}
//	err = viewer.Show(ctx, scene, viewer.Options{})
//
// [Show] opens a window. [Film] paints the same pictures into a file, and needs neither a display
// nor a graphics library.
package viewer

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/screen"
)

type (
	// Scene is what to show: up to [MaxModels] models of one system, their Truth, and the
	// Threshold of error above which a prediction is no longer valid.
	Scene = play.Scene
	// Model is a learned model under a Name.
	Model = play.Model
	// Truth is a source of runs.
	Truth = play.Truth
	// Fielded is a [Truth] whose outputs include fields.
	Fielded = play.Fielded
	// Simulator is a [Truth] that can be dragged and driven.
	Simulator = play.Simulator
	// Entry is a line of the picker: a Name for the [Loader], and a Summary.
	Entry = screen.Entry
)

// MaxModels is how many models can be compared at once.
const MaxModels = play.MaxModels

// Comparable reports whether two models work on the same frames or columns, as those of a scene must.
func Comparable(a, b *learned.Model) bool { return play.Comparable(a, b) }

// Recordings is a truth that plays the runs of set in turn.
func Recordings(set dataset.Set) Truth { return play.Recordings(set) }

// Loader makes the scenes that the user asks for, by the picker, by dropping files on the window,
// or by saving one of a scene's sources.
type Loader interface {
	// Entries lists what the picker offers.
	Entries() []Entry
	// Load makes a scene of the added names and paths, with those of the kept sources that go
	// with them. It is called on a goroutine of its own, one call at a time.
	Load(kept, added []string) (Scene, error)
}

// Update is news from work that goes on while the window is open, such as training.
type Update struct {
	// Scene, if not nil, takes the place of the one shown, at the same moment of the same run.
	Scene *Scene
	// Status, if not empty, is a line for the header, and Done the share of the work that is done.
	Status string
	Done   float64
	// Err, if not nil, is shown until it is dismissed.
	Err error
}

// Options say how to show a scene. The zero value is the default.
type Options struct {
	// Size is of the window in points, or of a film in pixels.
	Size image.Point
	// Run is the run to begin with, from 0.
	Run int
	// Speed is the seconds of a run that pass in one second. By default it is 1, unless that is
	// too slow or too brief to watch.
	Speed float64
	// Keys are struck at the start, such as "K" for the keypoints.
	Keys []string
	// Folder is where the keys for pictures and recordings save them.
	Folder string

	// Region, if not nil, lets the user drag a box over a recorded video. At Enter it gets the box
	// in the frame's pixels, or an empty one for none, and returns a message to show. It is called on
	// a goroutine of its own, and never during a call of the Loader.
	Region func(box image.Rectangle) (string, error)

	Loader  Loader
	Updates <-chan Update
}

// The limits of [Options.Size].
const leastSide, mostSide = 240, 4096

func (o Options) size() image.Point { return cmp.Or(o.Size, image.Pt(1200, 750)) }

// Check reports the first setting that cannot be used.
func (o Options) Check() error {
	if size := o.size(); min(size.X, size.Y) < leastSide || max(size.X, size.Y) > mostSide {
		return fmt.Errorf("the size is %dx%d: give sides from %d to %d", size.X, size.Y, leastSide, mostSide)
	}
	if !(o.Speed >= 0) || math.IsInf(o.Speed, 0) {
		return fmt.Errorf("the speed is %v: give a positive number", o.Speed)
	}
	return screen.CheckKeys(o.Keys)
}
