package register

import (
	"image"
	"math"
	"math/cmplx"
	"slices"

	"github.com/doppel/doppel/learned/frame/internal/normal"
)

const (
	// A frame must show leastOverlap of the landmarks, and be turned and zoomed by at most mostTwist,
	// which is |M − 1|: 17°, or 30%.
	leastOverlap, mostTwist = 0.4, 0.3
	// usualTwist is the deviation of the prior on M. It settles what the landmarks leave open.
	usualTwist = 0.02
	// A match under doubtful of the usual one is worth another start, and one under lost of it is none.
	doubtful, lost = 0.85, 0.5
	// clearly is a difference of matches that is not chance.
	clearly = 0.02
	// slack is how far, in cells, an edge may seem to be from its place through blur and interpolation.
	slack = 0.25
	// leastNoise is that of rounding, in levels.
	leastNoise = 0.25
)

// Fit is how a frame lies on a scene.
type Fit struct {
	Pose
	// The frame's levels are gain times the scene's, plus offset, give or take noise.
	gain, offset, noise float32
	// Match is how alike their gradients are: 1 at best, and about 0 for unrelated pictures.
	Match float64
	// Found says that the frame shows the scene.
	Found bool
}

// Aligner lays frames on a scene without allocating. Each goroutine needs its own.
type Aligner struct {
	*Scene
	frame   pyramid
	scratch []float32
	// sure is the match at which no other shift is searched for. Among tiles or bricks, a wrong one can match nearly as well.
	sure float64
}

// NewAligner makes an aligner for s.
func (s *Scene) NewAligner() *Aligner {
	return &Aligner{s, newPyramid(s.size), make([]float32, s.size.X*s.size.Y), 0.95 * s.usual}
}

// AlignImage is [Aligner.Align] for a frame, of which it leaves the plane in p.
func (a *Aligner) AlignImage(p Plane, frame *image.RGBA) Fit {
	p.Load(frame, a.scratch)
	f := a.Align(p, Level)
	// A frame that is noisier or softer than those of training has lost only its fine detail.
	const plain = 0.75
	f.Found = f.Found || a.match(f, min(2, len(a.frame)-1)) > plain*a.usual
	return f
}

// Align finds the pose of a frame, in cells. It starts from a guess, and searches if that leads nowhere.
func (a *Aligner) Align(frame Plane, guess Pose) Fit {
	a.frame.build(frame, a.scratch)
	top := len(a.frame) - 1
	best := a.descend(guess, top)
	// The coarse planes of a plain wall show only its shading, which can lead away from its small marks.
	for from := min(top-1, 1); from >= 0 && best.Match < doubtful*a.usual; from-- {
		best = better(best, a.descend(guess, from))
	}
	for from, bar := top, a.sure; from >= max(0, top-1) && best.Match < bar; from, bar = from-1, bar*doubtful {
		starts := a.search(from)
		for n, start := range starts {
			if best.Match < bar && (n == 0 || start != starts[0]) && cmplx.Abs(start.Shift(a.size)-best.Shift(a.size)) > math.Ldexp(1.5, from) {
				if far := a.descend(start, from); far.Match > best.Match+clearly {
					best = far
				}
			}
		}
	}
	// In a pattern that repeats, the nearest pose is the likeliest.
	if best.After(guess.Inverse()).Reach(a.size) > 1 && a.match(Fit{Pose: guess, gain: best.gain}, 0) > best.Match-clearly {
		best = a.descend(guess, 0)
	}
	best.Found = best.Match > lost*a.usual
	return best
}

func better(a, b Fit) Fit {
	if b.Match > a.Match {
		return b
	}
	return a
}

// descend refines a pose on each plane, from one of them down to the finest.
func (a *Aligner) descend(pose Pose, from int) Fit {
	const mostSteps, coarseSettled, settled = 12, 0.1, 0.02
	f := Fit{Pose: pose.Scaled(math.Ldexp(1, -from)), gain: 1, noise: 16}
	for k := from; ; k-- {
		enough := coarseSettled
		if k == 0 {
			enough = settled
		}
		for i := 0; i < mostSteps && a.step(&f, k) > enough; i++ {
		}
		if k == 0 {
			f.Match = a.match(f, 0)
			return f
		}
		f.Pose = f.Scaled(2)
	}
}

// step improves a fit on plane k, and gives the most cells by which that moves a point. It minimises
//
//	Σ ρ((frame(pose(z)) − gain·still(z) − offset) / s),    s² = noise² + slack²·|∇still|²
//
// over the landmarks z, where ρ is Geman and McClure's loss, which gives up on what has moved.
func (a *Aligner) step(f *Fit, k int) float64 {
	const unknowns, outlying, middle = 6, 2.5, 128
	frame, to := a.frame[k], newMap(f.Pose)
	c := centre(frame.Size)
	cx, cy, radius := float32(real(c)), float32(imag(c)), cmplx.Abs(c)
	perRadius, variance := float32(1/radius), f.noise*f.noise
	// Each row has the sums for one unknown: with itself and those before it, and last with the miss.
	var sums [unknowns][unknowns + 1]float32
	var misses, weights float32
	seen := 0
	for _, l := range a.landmarks[k] {
		v, ok := frame.at(to.at(l.x, l.y))
		if !ok {
			continue
		}
		seen++
		miss, dx, dy := v-f.gain*l.level-f.offset, f.gain*l.dx, f.gain*l.dy
		spread := variance + slack*slack*(dx*dx+dy*dy)
		root := 1 / (outlying*outlying*spread + miss*miss)
		flat := variance / spread
		misses, weights = misses+flat*lesser(abs(miss), outlying*f.noise), weights+flat
		x, y, weight := (l.x-cx)*perRadius, (l.y-cy)*perRadius, spread*root*root
		zoom, turn, level := dx*x+dy*y, dy*x-dx*y, l.level-middle
		s, w := &sums[0], weight*dx
		s[0], s[6] = s[0]+w*dx, s[6]+w*miss
		s, w = &sums[1], weight*dy
		s[0], s[1], s[6] = s[0]+w*dx, s[1]+w*dy, s[6]+w*miss
		s, w = &sums[2], weight*zoom
		s[0], s[1], s[2], s[6] = s[0]+w*dx, s[1]+w*dy, s[2]+w*zoom, s[6]+w*miss
		s, w = &sums[3], weight*turn
		s[0], s[1], s[2], s[3], s[6] = s[0]+w*dx, s[1]+w*dy, s[2]+w*zoom, s[3]+w*turn, s[6]+w*miss
		s, w = &sums[4], weight*level
		s[0], s[1], s[2], s[3], s[4], s[6] = s[0]+w*dx, s[1]+w*dy, s[2]+w*zoom, s[3]+w*turn, s[4]+w*level, s[6]+w*miss
		s, w = &sums[5], weight
		s[0], s[1], s[2], s[3], s[4], s[5], s[6] = s[0]+w*dx, s[1]+w*dy, s[2]+w*zoom, s[3]+w*turn, s[4]+w*level, s[5]+w, s[6]+w*miss
	}
	var lhs [unknowns * unknowns]float64
	var rhs [unknowns]float64
	for i := range rhs {
		for j := range i + 1 {
			lhs[i*unknowns+j] = float64(sums[i][j])
		}
		rhs[i] = float64(sums[i][unknowns])
	}
	if seen < fewLandmarks {
		return 0
	}
	// Smoothing makes about nine landmarks share their noise, so the priors count that much more.
	const prior = 9 / (outlying * outlying * outlying * outlying)
	twist := (f.M - 1) * complex(radius, 0)
	for i, p := range [...]struct{ deviation, away float64 }{
		{radius / 4, 0}, {radius / 4, 0}, {usualTwist * radius, real(twist)}, {usualTwist * radius, imag(twist)}, {0.3, 0},
	} {
		lhs[i*unknowns+i] += prior / (p.deviation * p.deviation)
		rhs[i] += prior / (p.deviation * p.deviation) * p.away
	}
	normal.Solve(lhs[:], unknowns, rhs[:])
	shift, turn := complex(rhs[0], rhs[1]), complex(rhs[2]/radius, rhs[3]/radius)
	change, before := Pose{1 + turn, shift - turn*c}, f.noise
	f.Pose = f.After(change.Inverse())
	f.gain, f.offset = min(4, max(0.25, f.gain+float32(rhs[4]))), f.offset+float32(rhs[5]-middle*rhs[4])
	f.noise = max(leastNoise, 1.3*misses/weights)
	// While the weights are changing, a small step is no sign of the end.
	if f.noise < 0.7*before {
		return math.Inf(1)
	}
	return change.Reach(frame.Size)
}

// match is the mean of 2·a·b / (|a|² + |b|²) for the gradients a and b of the scene and the frame on plane k. Steep
// landmarks count for more, up to a point, so that neither noise nor one bright object decides it.
func (a *Aligner) match(f Fit, k int) float64 {
	const steep = 4
	frame, to := a.frame[k], newMap(f.Scaled(math.Ldexp(1, -k)))
	var sum, weights, all float32
	for _, l := range a.landmarks[k] {
		own := l.dx*l.dx + l.dy*l.dy
		weight := lesser(own, steep*steep)
		all += weight
		left, okLeft := frame.at(to.at(l.x-1, l.y))
		right, okRight := frame.at(to.at(l.x+1, l.y))
		above, okAbove := frame.at(to.at(l.x, l.y-1))
		below, okBelow := frame.at(to.at(l.x, l.y+1))
		if okLeft && okRight && okAbove && okBelow && own > 0 {
			dx, dy := (right-left)/(2*f.gain), (below-above)/(2*f.gain)
			sum, weights = sum+weight*2*(dx*l.dx+dy*l.dy)/(own+dx*dx+dy*dy), weights+weight
		}
	}
	if !(weights > leastOverlap*all && cmplx.Abs(f.M-1) < mostTwist) {
		return 0
	}
	return float64(sum / weights)
}

// search tries each shift by whole cells of plane k, up to a third of the picture each way, and gives those round
// which the gradients agree best, as poses of the finest plane. One that agrees far less than the best is that again.
func (a *Aligner) search(k int) (starts [4]Pose) {
	const tried, rival = 150, 0.6
	frame, landmarks := a.frame[k], a.landmarks[k]
	reach, inner := frame.Size.Div(3), image.Rectangle{Max: frame.Size}.Inset(1)
	width := 2*reach.X + 1
	scores := a.scratch[:width*(2*reach.Y+1)]
	shift := func(i int) image.Point { return image.Pt(i%width, i/width).Sub(reach) }
	for i := range scores {
		by, sum, seen := shift(i), float32(0), float32(1)
		for j := 0; j < len(landmarks); j += len(landmarks)/tried + 1 {
			l := &landmarks[j]
			if at := image.Pt(int(l.x), int(l.y)).Add(by); at.In(inner) {
				x, y := frame.slope(at.Y*frame.Size.X + at.X)
				sum, seen = sum+(x*l.dx+y*l.dy)/(x*x+y*y+l.dx*l.dx+l.dy*l.dy+faintSlope*faintSlope), seen+1
			}
		}
		scores[i] = sum / sqrt(seen)
	}
	best := slices.Max(scores)
	for n := range starts {
		peak := slices.Index(scores, slices.Max(scores))
		if n > 0 && scores[peak] <= rival*best {
			starts[n] = starts[0]
			continue
		}
		starts[n] = Pose{1, complex(float64(shift(peak).X), float64(shift(peak).Y))}.Scaled(math.Ldexp(1, k))
		for i := range scores {
			if apart := shift(i).Sub(shift(peak)); apart.X*apart.X+apart.Y*apart.Y <= 9 {
				scores[i] = 0
			}
		}
	}
	return starts
}
