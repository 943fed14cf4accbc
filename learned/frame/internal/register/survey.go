package register

import (
	"math"
	"slices"
)

const (
	// stacked is about how many samples make the still picture.
	stacked = 21
	// firstMatch stands for the usual match until that has been measured.
	firstMatch = 0.7
	// A cell is busy if over busyShare of the samples differ there from the still picture.
	busyShare = 0.2
)

// Survey is what some samples of a recording show of its scene and its camera.
type Survey struct {
	// Still is the scene from the camera's middle pose, and Busy is 1 in the cells where something else is often seen.
	Still, Busy Plane
	// Match is that of a typical sample, and 0 if the scene has too little detail to lay frames on.
	Match float64
	// StillShare is the share of the cells that are not busy.
	StillShare float64

	// samples are those of all that are stacked. fits has one for each of them, and placed for each of all.
	all, samples []Plane
	fits, placed []Fit
	// noise is the deviation of the samples' noise, in levels.
	noise float32
	// unmoved says that every sample lies on the scene as it is.
	unmoved bool
}

// Steady surveys samples as if the camera stood still.
func Steady(samples []Plane) *Survey {
	s := &Survey{all: samples}
	for i, count := 0, min(stacked, len(samples)); i < count; i++ {
		s.samples = append(s.samples, samples[i*len(samples)/count])
		s.fits = append(s.fits, Fit{Pose: Level, gain: 1, Found: true})
	}
	s.stack()
	for i, sample := range s.samples {
		ratios := make([]float32, len(sample.Pix))
		for k, v := range sample.Pix {
			ratios[k] = (v + 1) / (s.Still.Pix[k] + 1)
		}
		s.fits[i].gain = quantileOf(ratios, 0.5)
	}
	if slices.ContainsFunc(s.fits, func(f Fit) bool { return abs(f.gain-1) > 0.002 }) {
		s.stack()
	}
	const visibleOffset = 4
	// Laying the samples on the scene finds the light's offset too, but that says nothing if they do not lie where they were.
	byGain := slices.Clone(s.fits)
	s.unmoved = s.realign(s.Scene()) < 2*unmoved && s.Match > certain && foundShare(s.fits) == 1
	for i, f := range s.fits {
		if s.fits[i] = byGain[i]; f.Found && f.Match > certain && f.Reach(s.Still.Size) < 1 {
			s.fits[i].gain, s.fits[i].offset = f.gain, f.offset
		}
	}
	if slices.ContainsFunc(s.fits, func(f Fit) bool { return abs(f.offset) > visibleOffset }) {
		s.stack()
	}
	return s
}

// Scene is nil if frames cannot be laid on the still picture.
func (s *Survey) Scene() *Scene {
	if s.Match == 0 {
		return NewScene(s.Still, s.Busy, firstMatch)
	}
	return NewScene(s.Still, s.Busy, s.Match)
}

// Moving surveys the samples of a steady survey again, each in a pose of its own. It is nil unless
// that explains them better all over the picture, as it does not where a large subject moves.
//
// It lays the samples on their median, which sharpens it, and so on. Where they are too far apart for a
// median to show the scene, one of them makes the first picture.
func (s *Survey) Moving() *Survey {
	const rounds, mostLost, leastStill = 4, 0.2, 1.0 / 3
	if s.unmoved {
		return nil
	}
	var best *Survey
	for _, first := range []Plane{s.Still, s.samples[len(s.samples)/2]} {
		m := &Survey{all: s.all, samples: s.samples, fits: slices.Clone(s.fits)}
		scene := NewScene(first, NewPlane(first.Size), firstMatch)
		for range rounds {
			moved := m.realign(scene)
			if m.Match == 0 || foundShare(m.fits) < 0.5 {
				break
			}
			m.recentre(m.fits)
			m.stack()
			if scene = m.Scene(); moved < unmoved {
				break
			}
		}
		if m.Match > 0 && foundShare(m.fits) >= 1-mostLost && m.StillShare >= leastStill && (best == nil || m.Match > best.Match) && m.improvesOn(s) {
			best = m
		}
		if m.Match > certain && !slices.ContainsFunc(m.fits, func(f Fit) bool { return !f.Found || f.Reach(first.Size) > blurring }) {
			break
		}
	}
	// The few samples that are stacked give only a rough mean pose.
	if best != nil && len(s.all) > len(s.samples) && best.Lost() < 1 {
		best.recentre(best.placed)
		best.stack()
	}
	return best
}

const (
	// unmoved is a change of pose, in cells, that is too small to undo.
	unmoved = 0.08
	// blurring is one past which a median may show a false scene.
	blurring = 6
	// certain is a match that leaves no doubt.
	certain = 0.85
)

// Lost is the share of the samples that cannot be laid on the scene, which is all of them if there is none.
func (s *Survey) Lost() float64 {
	if s.placed == nil {
		s.place()
	}
	return 1 - foundShare(s.placed)
}

// place lays all the samples on the scene, and not only those that are stacked.
func (s *Survey) place() {
	s.placed = make([]Fit, len(s.all))
	if scene := s.Scene(); scene != nil {
		aligner := scene.NewAligner()
		for i, sample := range s.all {
			s.placed[i] = aligner.Align(sample, Level)
		}
	}
}

// foundShare is the share of some frames that show the scene.
func foundShare(fits []Fit) float64 {
	count := 0
	for _, f := range fits {
		if f.Found {
			count++
		}
	}
	return float64(count) / float64(len(fits))
}

// realign lays the samples on a scene, which may be nil, and gives the most that any moved.
func (s *Survey) realign(scene *Scene) (moved float64) {
	if s.Match = 0; scene == nil {
		return 0
	}
	aligner := scene.NewAligner()
	aligner.sure = max(aligner.sure, 0.96) // The usual match may be that of wrong poses.
	var matches []float64
	for i, before := range s.fits {
		f := aligner.Align(s.samples[i], before.Pose)
		if s.fits[i].Found = f.Found; f.Found {
			s.fits[i], matches = f, append(matches, f.Match)
			moved = max(moved, f.After(before.Inverse()).Reach(scene.size))
		}
	}
	if len(matches) > 0 {
		s.Match = slices.Sorted(slices.Values(matches))[len(matches)/2]
	}
	return moved
}

// recentre moves the scene to the mean of the poses and of the lights of some fits.
func (s *Survey) recentre(fits []Fit) {
	var mean Fit
	share := 1 / (foundShare(fits) * float64(len(fits)))
	for _, f := range fits {
		if f.Found {
			mean.M, mean.T = mean.M+complex(share, 0)*f.M, mean.T+complex(share, 0)*f.T
			mean.gain, mean.offset = mean.gain+float32(share)*f.gain, mean.offset+float32(share)*f.offset
		}
	}
	for i, f := range s.fits {
		gain := f.gain / mean.gain
		s.fits[i].Pose, s.fits[i].gain, s.fits[i].offset = f.After(mean.Inverse()), gain, f.offset-gain*mean.offset
	}
}

// stack takes the median of the samples in their poses, and finds where they differ from it.
func (s *Survey) stack() {
	const noiseMultiple, leastChange = 4, 2.5
	size := s.samples[0].Size
	var layers []Plane
	for i, f := range s.fits {
		if f.Found {
			layer := Plane{size, slices.Clone(s.samples[i].Pix)}
			if f.Pose != Level {
				layer.warp(s.samples[i], f.Pose)
			}
			for k, v := range layer.Pix {
				layer.Pix[k] = (v - f.offset) / f.gain
			}
			layers = append(layers, layer)
		}
	}
	s.Still, s.Busy = NewPlane(size), NewPlane(size)
	values := make([]float32, 0, len(layers))
	for k := range s.Still.Pix {
		values = values[:0]
		for _, layer := range layers {
			if v := layer.Pix[k]; !isNaN(v) {
				values = insert(values, v)
			}
		}
		if s.Still.Pix[k] = s.samples[0].Pix[k]; len(values) > 0 {
			s.Still.Pix[k] = values[len(values)/2]
		}
	}
	s.noise = noiseOf(layers)
	steep, still := s.Still.steepness(), 0
	for k, level := range s.Still.Pix {
		allowed, unlike := max(leastChange, noiseMultiple*s.noise)+2*slack*steep.Pix[k], 0.0
		for _, layer := range layers {
			// A cell that is out of view counts for less, since it has shown nothing wrong.
			if change := abs(layer.Pix[k] - level); change > allowed {
				unlike++
			} else if isNaN(change) {
				unlike += busyShare * 1.5
			}
		}
		if unlike > busyShare*float64(len(layers)) {
			s.Busy.Pix[k] = 1
		} else {
			still++
		}
	}
	s.StillShare = float64(still) / float64(len(s.Still.Pix))
}

// insert adds v to sorted values.
func insert(values []float32, v float32) []float32 {
	i := len(values)
	for values = values[:i+1]; i > 0 && values[i-1] > v; i-- {
		values[i] = values[i-1]
	}
	values[i] = v
	return values
}

// noiseOf is the deviation of the noise in some layers. It comes from the fourth differences of the change from one to the next,
// which even a motion that fills the picture leaves small. Those of smoothed white noise are 2.16 times its size.
func noiseOf(layers []Plane) float32 {
	const probes, medianToDeviation = 4000, 1.4826 / 2.16 / math.Sqrt2
	var bends []float32
	for i := range probes {
		layer, next := layers[i%len(layers)].Pix, layers[(i+1)%len(layers)].Pix
		k := i * (len(layer) - 4) / probes
		var bend float32
		for j, weight := range [...]float32{1, -4, 6, -4, 1} {
			bend += weight * (layer[k+j] - next[k+j])
		}
		if !isNaN(bend) {
			bends = append(bends, abs(bend))
		}
	}
	return medianToDeviation * quantileOf(append(bends, 0), 0.5)
}

// improvesOn reports whether s explains the samples better than another survey in many tiles, and worse in few.
func (s *Survey) improvesOn(other *Survey) bool {
	var own, others tileErrors
	for i, f := range s.fits {
		if f.Found {
			own.add(&others, s.samples[i], s.Still, f, other.Still, other.fits[i])
		}
	}
	better, worse := own.vote(&others)
	return better >= tiles*tiles/6 && better > 3*worse
}

// tileErrors sums, for each tile of a frame, how far some frames are from what a fit expects of them.
type tileErrors struct{ sums, counts [tiles * tiles]float64 }

// add counts a frame under two fits, the second of them into other. It moves the still pictures and not the
// frame, since interpolation would take the edge off the frame's noise.
func (e *tileErrors) add(other *tileErrors, frame, still Plane, f Fit, otherStill Plane, otherFit Fit) {
	const largest = 8 // levels, so that a subject which passes counts for little
	back, otherBack := newMap(f.Inverse()), newMap(otherFit.Inverse())
	for y := 0; y < frame.Size.Y; y += 2 {
		for x, v := range frame.row(y) {
			a, seen := still.at(back.at(float32(x)+0.5, float32(y)+0.5))
			b, otherSeen := otherStill.at(otherBack.at(float32(x)+0.5, float32(y)+0.5))
			if missA, missB := abs(v-f.gain*a-f.offset), abs(v-otherFit.gain*b-otherFit.offset); seen && otherSeen && lesser(missA, missB) < largest {
				tile := tileOf(x, y, frame.Size)
				e.sums[tile] += float64(lesser(missA*missA, largest*largest))
				other.sums[tile] += float64(lesser(missB*missB, largest*largest))
				e.counts[tile]++
			}
		}
	}
}

// vote counts the tiles in which e is clearly less than other, and those in which it is clearly more.
func (e *tileErrors) vote(other *tileErrors) (better, worse int) {
	const margin, rounding = 1.15, 0.01
	for tile, count := range e.counts {
		own, others := e.sums[tile]+rounding*count, other.sums[tile]+rounding*count
		if margin*own < others {
			better++
		} else if own > margin*others {
			worse++
		}
	}
	return better, worse
}
