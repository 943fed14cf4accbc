package frame

import (
	"cmp"
	"image"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame/internal/foresee"
)

const (
	// What moves is watched for up to longestStretch frames in a row, and for twice that in all if the frames are
	// small, or until it has filled mostSpecks cells.
	longestStretch, smallFrame, mostSpecks = 750, 1 << 16, 4 << 20
	// A palette has up to mostColours, which are about colourPitch levels apart.
	mostColours, colourPitch = 12, 28
)

// foreground is what differs from the background in some frames.
type foreground struct {
	*motion
	frames [][]speck
	clock  foresee.Clock
	// palette has the commonest colours of the specks.
	palette []colour
}

// speck is a cell of a thumbnail that shows something other than the background.
type speck struct {
	cell   int32
	amount float32
	// colour is that of the cell nearby that differs most, since an edge is a mixture. shade is its place in the palette.
	colour colour
	shade  uint8
}

// colour is red, green and blue from 0 to 255.
type colour [3]uint8

func colourOf(rgb []float32) colour { return colour{toByte(rgb[0]), toByte(rgb[1]), toByte(rgb[2])} }

func (c colour) distance(other colour) (squared int) {
	for i := range c {
		squared += (int(c[i]) - int(other[i])) * (int(c[i]) - int(other[i]))
	}
	return squared
}

// watch finds the foreground in stretches of frames, and in the samples too if the stretches leave any frames out.
func (s *samples) watch(f *Framing, m *motion) (*foreground, error) {
	g, shrink := &foreground{motion: m, clock: foresee.Clock{Inputs: make([][]float64, len(s.set.Inputs))}}, thumbnailer(f)
	thumbnail, change, blurred := make([]float32, len(m.still)), make([]float32, len(m.still)), make([]float32, len(m.still))
	total := 0
	add := func(img *image.RGBA, age int, inputs []float64) {
		shrink(thumbnail, img)
		for i := range change {
			change[i] = thumbnail[i] - m.still[i]
		}
		copy(blurred, change)
		blur(blurred, m.scratch, m.size)
		specks := m.specks(thumbnail, change, blurred)
		g.frames, g.clock.Age, total = append(g.frames, specks), append(g.clock.Age, age), total+len(specks)
		for c := range g.clock.Inputs {
			g.clock.Inputs[c] = append(g.clock.Inputs[c], inputs[c])
		}
	}
	for _, run := range stretches(s.set) {
		age := 0
		err := s.read(run, dataset.Range(0, run.Len()), func(img *image.RGBA) bool {
			add(img, age, run.Inputs.Row(age))
			age++
			return total < mostSpecks
		})
		if err != nil {
			return nil, err
		}
		if total >= mostSpecks {
			break
		}
	}
	if unknown := slices.Repeat([]float64{float64(nan)}, len(s.set.Inputs)); len(g.frames) < s.set.Len() {
		if err := s.each(func(img *image.RGBA) { add(img, 0, unknown) }); err != nil {
			return nil, err
		}
	}
	for _, input := range g.clock.Inputs {
		foresee.Centre(input)
	}
	g.findPalette()
	return g, nil
}

// stretches are the parts of a set to watch, from all through it.
func stretches(set dataset.Set) (chosen []dataset.Run) {
	watched := longestStretch
	if size := set.Runs[0].Frames.Size(); size.X*size.Y <= smallFrame {
		watched *= 2
	}
	var all []dataset.Run
	for _, run := range set.Runs {
		for k, parts := 0, (run.Len()+longestStretch-1)/longestStretch; k < parts; k++ {
			all = append(all, run.Slice(k*run.Len()/parts, (k+1)*run.Len()/parts))
		}
	}
	count := max(1, min(len(all), len(all)*watched/set.Len()))
	for k := range count {
		chosen = append(chosen, all[(2*k+1)*len(all)/(2*count)])
	}
	return chosen
}

// specks lists the cells of a thumbnail that have changed.
func (m *motion) specks(thumbnail, change, blurred []float32) (specks []speck) {
	for i := range m.flicker {
		if largest(blurred[3*i:]) <= m.threshold || largest(change[3*i:]) <= m.threshold || m.amount(blurred, i) <= m.threshold {
			continue
		}
		core, most := i, float32(0)
		for _, j := range neighbours(i, m.size) {
			if amount := largest(change[3*j:]); amount > most {
				core, most = j, amount
			}
		}
		specks = append(specks, speck{cell: int32(i), amount: largest(change[3*i:]), colour: colourOf(thumbnail[3*core:])})
	}
	return slices.Clone(specks)
}

// findPalette takes the colour with the most change, and again among those unlike any so far. A colour counts for more the
// farther it is from those, so that a small bob is not lost among the shades of a large coat.
func (g *foreground) findPalette() {
	const shift = 3
	bin := func(c colour) int { return int(c[0]>>shift)<<10 | int(c[1]>>shift)<<5 | int(c[2]>>shift) }
	type entry struct {
		colour   colour
		weight   float32
		distance int
		shade    uint8
	}
	entries := make([]entry, 1<<15)
	for _, specks := range g.frames {
		for _, s := range specks {
			e := &entries[bin(s.colour)]
			e.colour, e.weight, e.distance = s.colour, e.weight+s.amount*s.amount, 1<<20
		}
	}
	worth := func(e entry) float32 {
		if e.distance <= colourPitch*colourPitch {
			return 0
		}
		return e.weight * float32(e.distance) * float32(e.distance)
	}
	for len(g.palette) < mostColours {
		next := slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(worth(a), worth(b)) })
		if worth(next) == 0 {
			break
		}
		for i := range entries {
			if e, distance := &entries[i], entries[i].colour.distance(next.colour); distance < e.distance {
				e.distance, e.shade = distance, uint8(len(g.palette))
			}
		}
		g.palette = append(g.palette, next.colour)
	}
	for _, specks := range g.frames {
		for i, s := range specks {
			specks[i].shade = entries[bin(s.colour)].shade
		}
	}
}
