package frame

import (
	"cmp"
	"fmt"
	"image"
	"slices"
)

const (
	// A patch is foreseen if a forecast leaves under foreseenError of its variance, and random if it leaves over randomError.
	foreseenError, randomError = 0.4, 0.6
	// Two patches are of one system if either explains linkedShare of the other. A lesser share may come of one colour that
	// both the subject and a bystander have, so from sharedShare on a patch stays, but speaks for no other.
	linkedShare, sharedShare = 0.5, 0.25
	// A bystander has ownGround of its cells where the subject never comes. What has not is a mark on the subject.
	ownGround = 0.3
	// clearPeak is the change, in thresholds, that a subject must show.
	clearPeak = 3
)

// Bystander is something that moves, and is left out.
type Bystander struct {
	// Box holds all the places where it was seen.
	Box image.Rectangle `json:"box"`
	// Jumps says that it changes in leaps, as digits do. Otherwise it moves, but cannot be forecast.
	Jumps bool `json:"jumps,omitempty"`
}

func (b Bystander) String() string {
	if b.Jumps {
		return fmt.Sprintf("what changes at %s, since it jumps as digits do", Box(b.Box))
	}
	return fmt.Sprintf("what moves at %s, since its past does not foretell it", Box(b.Box))
}

// candidate is a patch with what its signals show.
type candidate struct {
	*patch
	error float64
	jumps bool
	// central says that it comes into the middle of the frame, where people put their subject.
	central bool
	// seen is the share of the frames that show it.
	seen float64
}

// findBystanders has a framing leave out what moves unpredictably, and has nothing to do with something that moves predictably.
func (s *samples) findBystanders(f *Framing, m *motion) error {
	const fewFrames = 60
	if s.set.Runs[0].Times == nil || s.set.Len() < fewFrames || f.Camera == nil {
		return nil // There is no past to go by, or the subject fills the frame.
	}
	g, err := s.watch(f, m)
	if err != nil {
		return err
	}
	var all []candidate
	for _, p := range g.patches() {
		if p.peak > clearPeak*m.threshold {
			middle := image.Rectangle{m.size.Div(4), m.size.Sub(m.size.Div(4))}
			all = append(all, candidate{p, p.signals.Error(), p.signals.Jumps(), p.box.Overlaps(middle), float64(len(p.touches)) / float64(len(g.frames))})
		}
	}
	subject, isBystander := chooseSubject(all)
	if len(subject) == 0 {
		return nil
	}
	// The faint edges of a thing are patches too, so only its main ones can speak for it.
	subject = those(subject, func(c candidate) bool { return c.energy >= minorShare*subject[0].energy })
	all = those(all, func(c candidate) bool { return c.energy >= minorShare*subject[0].energy })
	system := withParts(subject, all)
	fromSystem := g.distances(patchesOf(system)...)
	left := those(all, func(c candidate) bool {
		own := 0
		for _, cell := range c.cells {
			if fromSystem[cell] > 1 {
				own++
			}
		}
		return float64(own) >= ownGround*float64(len(c.cells)) && isBystander(c) && !c.movesWith(system, sharedShare)
	})
	if len(left) == 0 {
		return nil
	}
	f.Bystanders = g.bystanders(left, f.Size)
	// What is left over goes with the side that it is a part of, and otherwise stays.
	left = withParts(left, those(all, func(c candidate) bool { return !slices.Contains(system, c) }))
	g.leaveOut(f, those(all, func(c candidate) bool { return !slices.Contains(left, c) }), left)
	return nil
}

// withParts adds to some patches those of all that are attached to them, and those that move with any of these.
func withParts(some, all []candidate) []candidate {
	core := patchesOf(some)
	some = slices.Clone(some)
	for checked := 0; checked < len(some); {
		fresh := some[checked:]
		checked = len(some)
		for _, c := range all {
			if !slices.Contains(some, c) && (c.isAttached(core) || c.movesWith(fresh, linkedShare)) {
				some = append(some, c)
			}
		}
	}
	return some
}

// movesWith reports whether c explains a share of one of some others, or that one does of c.
func (c candidate) movesWith(others []candidate, share float64) bool {
	return slices.ContainsFunc(others, func(other candidate) bool {
		return max(other.signals.Explains(c.signals), c.signals.Explains(other.signals)) > share
	})
}

// chooseSubject gives the patches that are surely the subject, strongest first, and the test for a bystander among the others.
func chooseSubject(all []candidate) (subject []candidate, isBystander func(candidate) bool) {
	foreseen := those(all, func(c candidate) bool { return c.error < foreseenError && c.seen > 0.5 })
	smooth := those(all, func(c candidate) bool { return !c.jumps && c.seen > 0.5 && c.energy >= minorShare*all[0].energy })
	// A fan in a corner must not take the place of a chaotic subject in the middle.
	if slices.ContainsFunc(smooth, func(c candidate) bool { return c.central }) {
		foreseen = those(foreseen, func(c candidate) bool { return c.central })
	}
	if subject = those(foreseen, func(c candidate) bool { return !c.jumps }); len(subject) > 0 {
		return subject, func(c candidate) bool { return c.jumps || c.error > randomError }
	}
	// A vibration of a few frames jumps too.
	if subject = those(foreseen, func(c candidate) bool { return c.central }); len(subject) > 0 {
		return subject, func(c candidate) bool { return c.error > randomError && !c.central }
	}
	// Chaos cannot be told from a hand, so all that moves stays. So does a place that something only flies through.
	return smooth, func(c candidate) bool { return c.jumps && !c.central && c.seen > 0.25 }
}

func those(all []candidate, test func(candidate) bool) []candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !test(c) })
}

func patchesOf(candidates []candidate) (patches []*patch) {
	for _, c := range candidates {
		patches = append(patches, c.patch)
	}
	return patches
}

// leaveOut blanks the cells that are nearer to what is left out than to what is kept, since either may later go farther.
// Where the two meet, it keeps room round the subject, and tells them apart by colour.
func (g *foreground) leaveOut(f *Framing, kept, left []candidate) {
	const room = 0.03
	fromKept, fromLeft := g.distances(patchesOf(kept)...), g.distances(patchesOf(left)...)
	reach, crossing := 0, &Crossing{}
	for _, c := range left {
		if slices.ContainsFunc(c.cells, func(cell int) bool { return fromKept[cell] <= 1 }) {
			reach, f.Crossing = 2+int(room*float64(max(g.size.X, g.size.Y))), crossing
		}
	}
	for _, c := range kept {
		if !slices.Contains(crossing.Subject, c.colour) {
			crossing.Subject = append(crossing.Subject, c.colour)
		}
	}
	for _, c := range left {
		if !slices.Contains(crossing.Subject, c.colour) && !slices.Contains(crossing.Others, c.colour) {
			crossing.Others = append(crossing.Others, c.colour)
		}
	}
	if crossing.Others == nil {
		f.Crossing = nil
	}
	f.Blank = newMask(g.size, func(cell int) bool { return fromLeft[cell] < fromKept[cell] && fromKept[cell] > reach })
}

// bystanders lists patches for people, in frames of a size. Those that lie close are one thing, and its strongest speaks for it.
func (g *foreground) bystanders(left []candidate, size image.Point) (list []Bystander) {
	var things []candidate
	for _, c := range left {
		for i := len(things) - 1; i >= 0; i-- {
			if other := things[i]; other.box.Inset(-2 - min(other.box.Dx(), other.box.Dy())/2).Overlaps(c.box) {
				box := c.box.Union(other.box)
				c = slices.MaxFunc([]candidate{c, other}, func(a, b candidate) int { return cmp.Compare(a.energy, b.energy) })
				c.patch, things = &patch{box: box, energy: c.energy}, slices.Delete(things, i, i+1)
				i = len(things)
			}
		}
		things = append(things, c)
	}
	for _, c := range things {
		list = append(list, Bystander{enlarged(c.box, g.size, size), c.jumps})
	}
	return list
}
