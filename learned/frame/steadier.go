package frame

import (
	"image"
	"image/draw"
	"math"

	"github.com/doppel/doppel/learned/frame/internal/register"
	"github.com/doppel/doppel/learned/internal/quantile"
)

// steadier shows frames as a camera on a tripod would have filmed them, under the background's light and with
// the background in place of what is left out. It does not allocate. Each goroutine needs its own.
type steadier struct {
	*landscape

	aligner *register.Aligner // nil without a scene
	plane   register.Plane
	// probed is the colour of the present frame at each probe, or NaN where that is out of view.
	probed []float32
	tones  tones
	line   []uint64
	// converted is a frame of another type, and steady the result.
	converted, steady *image.RGBA
	// unseen counts the frames that have not shown each pixel, while there is no background to fill it from.
	unseen []uint8
	// repeatsEdges says that the frame's edge fills in for it instead.
	repeatsEdges bool
	// movement is that of the last frame.
	movement Movement
}

// landscape is the part of a steadier that never changes.
type landscape struct {
	framing *Framing
	scene   *register.Scene // nil if the background cannot show a pose
	// probes are places where nothing usually hides the background, and still its colours there. The first even of
	// them are spread evenly, and the rest lie on edges, where a small shift shows.
	probes []complex128
	still  []float32
	even   int
	// colour is the background's mean.
	colour [3]float32
	// dark and bright are the grey levels between which most of the background lies.
	dark, bright float32
	// blank is what is left out, and unmixer is nil unless the rest must be told apart by colour.
	blank   []image.Rectangle
	unmixer *unmixer
}

// newLandscape takes its scene from the framing's background if it is given none.
func newLandscape(f *Framing, scene *register.Scene) *landscape {
	l := &landscape{framing: f, scene: scene, blank: f.Blank.Strips(f.Size), unmixer: newUnmixer(f.Crossing)}
	if f.Camera == nil {
		return l
	}
	background := f.BackgroundImage()
	cells, side := register.Cells(f.Size)
	busy := register.NewPlane(cells)
	for _, strip := range f.Camera.Busy.Strips(cells) {
		for y := strip.Min.Y; y < strip.Max.Y; y++ {
			for x := strip.Min.X; x < strip.Max.X; x++ {
				busy.Pix[y*cells.X+x] = 1
			}
		}
	}
	if scene == nil && f.Camera.Match > 0 && len(busy.Pix) > 0 {
		still := register.NewPlane(cells)
		still.Load(background, make([]float32, len(still.Pix)))
		l.scene = register.NewScene(still, busy, f.Camera.Match)
	}
	// Roberts' sequence covers a plane evenly, and is in step with no pattern.
	const evenProbes, edgeProbes, plastic = 600, 300, 1.324717957244746
	for i := 0; i < 4*evenProbes && len(l.probes) < evenProbes && len(busy.Pix) > 0; i++ {
		_, u := math.Modf(float64(i) / plastic)
		_, v := math.Modf(float64(i) / (plastic * plastic))
		if x, y := int(u*float64(cells.X)), int(v*float64(cells.Y)); busy.Pix[y*cells.X+x] == 0 {
			l.probes = append(l.probes, complex(float64(x*side)+0.5, float64(y*side)+0.5))
		}
	}
	l.even = len(l.probes)
	if l.scene != nil {
		for _, z := range l.scene.Edges(edgeProbes) {
			l.probes = append(l.probes, complex(math.Floor(real(z)*float64(side))+0.5, math.Floor(imag(z)*float64(side))+0.5))
		}
	}
	l.still = make([]float32, 3*len(l.probes))
	l.probe(l.still, background, register.Level)
	greys := make([]float32, max(1, l.even))
	for i, level := range l.still[:3*l.even] {
		l.colour[i%3] += level / float32(l.even)
		greys[i/3] += level / 3
	}
	l.dark, l.bright = quantile.InPlace(greys, 0.1), quantile.InPlace(greys, 0.9)
	return l
}

func (f *Framing) newSteadier() *steadier { return newLandscape(f, nil).newSteadier() }

func (l *landscape) newSteadier() *steadier {
	whole := image.Rectangle{Max: l.framing.Size}
	s := &steadier{landscape: l, probed: make([]float32, len(l.still)), line: make([]uint64, whole.Dx()+5), converted: image.NewRGBA(whole), steady: image.NewRGBA(whole)}
	if l.scene != nil {
		cells, _ := register.Cells(whole.Max)
		s.aligner, s.plane = l.scene.NewAligner(), register.NewPlane(cells)
	}
	return s
}

// whole is the steady picture of a frame, which is valid until the next call.
func (s *steadier) whole(frame *image.RGBA) *image.RGBA { return s.part(frame, s.steady.Rect) }

func (s *steadier) toRGBA(frame image.Image) *image.RGBA {
	if img, ok := frame.(*image.RGBA); ok {
		return img
	}
	draw.Draw(s.converted, s.converted.Rect, frame, frame.Bounds().Min, draw.Src)
	return s.converted
}

// part is the steady picture of a frame, of which only a part need be right. It is the frame itself if that needs no change.
func (s *steadier) part(frame *image.RGBA, part image.Rectangle) *image.RGBA {
	return s.undo(frame, part, s.look(frame))
}

// undo is part for a frame whose view is known.
func (s *steadier) undo(frame *image.RGBA, part image.Rectangle, v view) *image.RGBA {
	s.movement = v.movement(s.framing.Size, s.colour)
	if v.pose == register.Level && v.exposure == sameExposure && len(s.blank) == 0 && s.unmixer == nil {
		return frame
	}
	s.warp(s.steady, frame, part, v)
	for _, strip := range s.blank {
		s.framing.drawBackground(s.steady, strip.Intersect(part))
	}
	if s.unmixer != nil {
		s.unmixer.apply(s.steady, s.framing, part)
	}
	return s.steady
}

// look finds how a frame shows the background. A camera that stood still in training is believed to have moved only
// if that accounts for most of a difference that noise does not.
func (s *steadier) look(frame *image.RGBA) view {
	c, plain, before := s.framing.Camera, sameView, math.Inf(1)
	if c == nil {
		return plain
	}
	if !c.Moves {
		if s.probe(s.probed, frame, register.Level); c.Dims {
			plain.exposure = s.exposure()
		}
		if before = s.misfit(plain.exposure); before <= c.Calm {
			return plain
		}
	}
	moved := sameView
	if s.aligner != nil {
		fit := s.aligner.AlignImage(s.plane, frame)
		if plain.lost = !fit.Found; plain.lost {
			return plain
		}
		// Interpolation costs more sharpness than a smaller shift does.
		const negligible = 0.05
		if _, side := register.Cells(s.framing.Size); fit.Reach(s.plane.Size) > negligible {
			moved.pose = fit.Scaled(float64(side))
		}
	}
	s.probe(s.probed, frame, moved.pose)
	if e := s.exposure(); c.Dims && e.change(s.colour) > 1.0/255 || e.change(s.colour) > steadyLight && e.isLight(s.dark, s.bright) {
		moved.exposure = e
	}
	if s.misfit(moved.exposure) < (before+c.Calm)/2 || c.Moves {
		return moved
	}
	return plain
}

// steadyLight is a share by which the light may seem to change through noise and compression.
const steadyLight = 0.01

// probe writes a frame's colour where a pose puts each probe, or NaN.
func (l *landscape) probe(colours []float32, frame *image.RGBA, pose register.Pose) {
	last := l.framing.Size.Sub(image.Pt(1, 1))
	for i, z := range l.probes {
		z = pose.At(z) - complex(0.5, 0.5)
		colour, x, y := colours[3*i:][:3], int(real(z)), int(imag(z))
		if !(real(z) >= 0 && imag(z) >= 0) || x > last.X || y > last.Y {
			colour[0], colour[1], colour[2] = nan, nan, nan
			continue
		}
		upper, lower := frame.Pix[y*frame.Stride:], frame.Pix[min(y+1, last.Y)*frame.Stride:]
		left, right, across, down := 4*x, 4*min(x+1, last.X), float32(real(z)-float64(x)), float32(imag(z)-float64(y))
		for c := range colour {
			colour[c] = mix(mix(fromByte[upper[left+c]], fromByte[upper[right+c]], across), mix(fromByte[lower[left+c]], fromByte[lower[right+c]], across), down)
		}
	}
}

var nan = float32(math.NaN())

// exposure is that of the frame last probed. Edges are left out, since any blur lessens their contrast.
func (s *steadier) exposure() exposure { return fitExposure(s.probed, s.still[:3*s.even], 1) }

// misfit is the mean difference of the frame last probed from the background, where the subject counts for little.
func (s *steadier) misfit(e exposure) float64 {
	const largest = 0.1
	var sum float32
	count := 0
	for i := 0; i < len(s.still); i += 3 {
		var miss float32
		for c := range 3 {
			miss += abs(e.undo(s.probed[i+c], c)-s.still[i+c]) / 3
		}
		if !math.IsNaN(float64(miss)) {
			sum, count = sum+min(miss, largest), count+1
		}
	}
	return float64(sum) / float64(max(1, count))
}
