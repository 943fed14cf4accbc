package play

import (
	"image"
	"math"
	"reflect"
	"slices"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Session is a scene being played. Its fields are for reading; its methods change them.
type Session struct {
	Scene Scene
	// Run is run number RunNumber of the truth, or one that the user began from it.
	Run       *Run
	RunNumber int
	Tracks    []*Track
	// Selected is the track whose latent space is shown.
	Selected int

	// First is the row at which the twins start: the rows up to it are all that they see.
	// Cursor is the row shown, and Head the last that the twins have reached.
	First, Cursor, Head int
	Playing             bool
	// Speed is the seconds of the run, or the samples, that pass in a second of the wall clock.
	Speed float64
	// Tracking makes the twins observe the truth at each row. Reconstructing shows, in place of
	// each prediction, the truth as encoded and decoded.
	Tracking, Reconstructing bool
	// InputRanges are the values to which each input can be pinned.
	InputRanges []learned.Range

	// pins has the value at which each input is pinned, or NaN.
	pins []float64
	// clock is the exact time in the run, and rested the wall time spent at its end.
	clock, rested float64
	// scored is the first row that catchUp has yet to look at.
	scored int
	// stale says that the tracks' Shown are not yet of the cursor's row.
	stale bool
	touch touch
	fault error
}

// New begins to play run n of scene.
func New(scene Scene, n int) (*Session, error) {
	run, err := openRun(scene, n)
	if err != nil {
		return nil, err
	}
	s := &Session{RunNumber: n, Playing: true}
	if err := s.open(scene, run); err != nil {
		return nil, err
	}
	s.Speed = naturalSpeed(s.Run)
	return s, nil
}

// Replace swaps in a new version of the scene, and keeps the place in it. If only the models are
// new, the run goes on even if the user began it. After an error the session is as it was.
func (s *Session) Replace(scene Scene) (err error) {
	at, run := s.clock, s.Run
	if scene.Truth == nil || !reflect.ValueOf(scene.Truth).Comparable() || scene.Truth != s.Scene.Truth {
		if run, err = openRun(scene, s.RunNumber); err != nil {
			return err
		}
	}
	if err := s.open(scene, run); err != nil {
		return err
	}
	s.SeekTime(at)
	return nil
}

func (s *Session) open(scene Scene, run *Run) error {
	if err := checkModels(scene.Models, run); err != nil {
		return err
	}
	if scene.RowError == nil && !run.HasFrames() && !run.Alone && len(scene.Models) > 0 {
		if err := run.reach(run.Len() - 1); err != nil {
			return err
		}
		first := dataset.Set{Outputs: run.Columns, Fields: run.Fields, Inputs: run.InputColumns, Runs: []dataset.Run{run.seen(0, run.Len())}}
		scene.RowError = score.RowError(scene.Models[0].Model, first)
	}
	if run != s.Run {
		s.touch = touch{}
	}
	if s.Run == nil || !slices.Equal(run.InputColumns, s.Run.InputColumns) {
		s.pins = gaps(len(run.InputColumns))
	}
	s.Scene, s.Tracks = scene, nil
	for _, m := range scene.Models {
		s.Tracks = append(s.Tracks, newTrack(m))
	}
	s.Select(s.Selected)
	s.begin(run)
	return nil
}

// Close lets go of any file that is being read.
func (s *Session) Close() { s.Run.close() }

// Fault is the error, if any, with which the truth has paused the session since the last call.
func (s *Session) Fault() error {
	err := s.fault
	s.fault = nil
	return err
}

func (s *Session) failed(err error) bool {
	if err != nil {
		s.fault, s.Playing = err, false
	}
	return err != nil
}

// begin starts the twins on run.
func (s *Session) begin(run *Run) {
	if s.Run != nil && s.Run != run {
		s.Run.close()
	}
	s.Run, s.First = run, 0
	for _, t := range s.Tracks {
		t.begin(run.Len())
		if !run.Alone {
			s.First = min(run.Len()-1, max(s.First, t.Info.MinHistory-1, run.At(t.lookBack(run))))
		}
	}
	s.InputRanges = s.inputRanges()
	// The twins start from a recording as it was.
	if run.simulator == nil {
		run.pin(s.First, s.pins)
	} else {
		run.pin(0, s.pins)
	}
	if !run.Bulky() {
		// Plots of rows take their range from the whole run. An error will be met again on the way.
		_ = run.reach(run.Len() - 1)
	}
	if s.failed(run.reach(s.First)) {
		s.First = 0
	}
	s.Head, s.Cursor, s.scored = s.First, s.First, s.First
	for _, t := range s.Tracks {
		t.start(run, s.First)
	}
	s.reached(s.First)
	if !run.Ordered() && !run.Bulky() {
		s.extend(run.Len() - 1)
	}
	s.Seek(s.First)
}

// extend carries the truth and the twins on to row to.
func (s *Session) extend(to int) {
	// Encoding a frame or a field is slow, so a long jump looks only at its last few.
	const glimpse = 3
	for i := s.Head + 1; i <= to && !s.failed(s.Run.reach(i)); i++ {
		look := !s.Run.Bulky() || to-i < glimpse
		for _, t := range s.Tracks {
			if look || t.Info.HasDynamics() {
				t.step(s.Run, i, s.Tracking && look && !s.Run.Alone)
			}
		}
		s.Head = i
		s.reached(i)
	}
}

// reached notes that the twins have new states at row i. A row is cheap to score at once; a frame
// or a field waits until it is decoded to be shown.
func (s *Session) reached(i int) {
	s.stale, s.scored = true, min(s.scored, i)
	if s.Run.Bulky() {
		return
	}
	for _, t := range s.Tracks {
		s.judge(t, &Sight{Row: t.Outputs.Row(i), Blank: !t.Has(i)}, i)
	}
}

// Look brings each track's Shown up to the cursor, and gives the true frame there. That is nil
// for rows and where there is no truth, and valid until the session is next used.
func (s *Session) Look() *image.RGBA {
	if s.stale {
		s.stale = false
		for _, t := range s.Tracks {
			if len(s.Run.Fields) > 0 && s.Cursor == s.Head {
				t.keepBand(s.Head)
			}
			if s.Reconstructing && !s.Run.Alone {
				t.reconstruct(&t.Shown, s.Run, s.Cursor)
				continue
			}
			if t.predict(&t.Shown, s.Run, s.Cursor); math.IsNaN(t.Errors[s.Cursor]) {
				s.judge(t, &t.Shown, s.Cursor)
			}
		}
	}
	if !s.Run.HasFrames() || s.Run.Alone {
		return nil
	}
	frame, err := s.Run.frame(s.Cursor)
	s.failed(err)
	return frame
}

// TrueRow is the truth's columns and cells at the cursor, valid until the session is next used. It is
// nil where there is none, or it cannot be read.
func (s *Session) TrueRow() []float64 {
	if s.Run.HasFrames() || s.Run.Alone {
		return nil
	}
	row, err := s.Run.whole(s.Cursor)
	s.failed(err)
	return row
}

// Select chooses track k, counting round and round.
func (s *Session) Select(k int) { s.Selected = k % max(1, len(s.Tracks)) }

// ToggleReconstruction swaps the predictions for reconstructions, or back.
func (s *Session) ToggleReconstruction() { s.Reconstructing, s.stale = !s.Reconstructing, true }

// Synchronise starts the twins afresh from the truth at the cursor.
func (s *Session) Synchronise() {
	if s.Run.Alone {
		return
	}
	for _, t := range s.Tracks {
		t.start(s.Run, s.Cursor)
	}
	s.Head = s.Cursor
	s.reached(s.Cursor)
}

// ToggleTracking makes the twins observe the truth from the cursor on, or stops them.
func (s *Session) ToggleTracking() {
	if s.Run.Alone {
		return
	}
	if s.Tracking = !s.Tracking; s.Tracking {
		s.Synchronise()
		return
	}
	s.rewind()
	for _, t := range s.Tracks {
		if leg := t.LegAt(s.Cursor); leg != nil && leg.From < s.Cursor {
			t.Legs = append(t.Legs, Leg{From: s.Cursor, touched: true})
		}
	}
}

// rewind forgets the twins' future, which is about to be changed.
func (s *Session) rewind() {
	if s.Head == s.Cursor {
		return
	}
	for _, t := range s.Tracks {
		t.rewind(s.Run, s.Cursor)
	}
	s.Head = s.Cursor
	s.reached(s.Cursor)
}
