package frame

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/frame/internal/foresee"
)

// mostPatches is how many are told apart. The rest are fainter than any of them.
const mostPatches = 40

// patch is the cells that one colour sweeps, as far as they hang together. An object is one patch or a few.
type patch struct {
	cells []int
	box   image.Rectangle
	// energy sums the squares of its changes, and peak is the largest change.
	energy, peak float32
	colour       colour
	// signals say where in the box it is in each frame.
	signals *foresee.Signals
	// index is its place among the patches. For each frame in which it is seen, touches has a bit for each patch
	// that is in one piece with the bulk of it.
	index   int
	touches []uint64
}

// forest is disjoint sets of the numbers below its length. Each has its parent, and a root has itself.
type forest []int32

func (f forest) root(i int) int {
	for int(f[i]) != i {
		f[i] = f[f[i]]
		i = int(f[i])
	}
	return i
}

func (f forest) join(a, b int) { f[f.root(a)] = int32(f.root(b)) }

// node numbers a cell of one shade.
func (g *foreground) node(s speck) int { return int(s.shade)*len(g.flicker) + int(s.cell) }

func (g *foreground) place(cell int) image.Point { return image.Pt(cell%g.size.X, cell/g.size.X) }

// patches lists the strongest, in order.
func (g *foreground) patches() []*patch {
	cells := len(g.flicker)
	sets, energy := make(forest, len(g.palette)*cells), make([]float32, len(g.palette)*cells)
	for i := range sets {
		sets[i] = int32(i)
	}
	for _, specks := range g.frames {
		for _, s := range specks {
			energy[g.node(s)] += s.amount * s.amount
		}
	}
	for node := range energy {
		if energy[node] == 0 {
			continue
		}
		for _, cell := range neighbours(node%cells, g.size) {
			if other := node - node%cells + cell; energy[other] > 0 {
				sets.join(node, other)
			}
		}
	}
	g.joinLeaps(sets)

	byRoot := map[int]*patch{}
	var all []*patch
	for node, e := range energy {
		if e == 0 {
			continue
		}
		p, at := byRoot[sets.root(node)], g.place(node%cells)
		if p == nil {
			p = &patch{colour: g.palette[node/cells]}
			byRoot[sets.root(node)], all = p, append(all, p)
		}
		p.cells, p.box, p.energy = append(p.cells, node%cells), p.box.Union(image.Rect(at.X, at.Y, at.X+1, at.Y+1)), p.energy+e
	}
	slices.SortStableFunc(all, func(a, b *patch) int { return cmp.Compare(b.energy, a.energy) })
	all = all[:min(len(all), mostPatches)]
	for k, p := range all {
		p.index = k
	}
	owners := make([]int8, len(sets))
	for node, e := range energy {
		if e > 0 {
			owners[node] = int8(slices.Index(all, byRoot[sets.root(node)]))
		}
	}
	g.measure(all, owners)
	g.findTouches(all, owners)
	return all
}

// joinLeaps joins the pieces of the trail of a thing that moves by more than its own size in a frame: where one piece
// fills just as another nearby of the same colour empties.
func (g *foreground) joinLeaps(sets forest) {
	const mostPieces = 64 // in one frame; more are no trail
	type piece struct {
		root   int
		mass   float32
		sample speck
	}
	var pieces [][]piece
	for _, specks := range g.frames {
		var present []piece
		for _, s := range specks {
			root := sets.root(g.node(s))
			if i := slices.IndexFunc(present, func(p piece) bool { return p.root == root }); i >= 0 {
				present[i].mass += s.amount
			} else if len(present) < mostPieces {
				present = append(present, piece{root, s.amount, s})
			}
		}
		pieces = append(pieces, present)
	}
	absent := func(p piece, from []piece) bool {
		return !slices.ContainsFunc(from, func(other piece) bool { return other.root == p.root })
	}
	reach := max(g.size.X, g.size.Y) / 6
	for i, age := range g.clock.Age {
		if age == 0 {
			continue
		}
		for _, now := range pieces[i] {
			for _, then := range pieces[i-1] {
				leap := g.place(int(now.sample.cell)).Sub(g.place(int(then.sample.cell)))
				if now.sample.shade == then.sample.shade && max(now.mass/then.mass, then.mass/now.mass) < 3 &&
					leap.X*leap.X+leap.Y*leap.Y <= reach*reach && absent(now, pieces[i-1]) && absent(then, pieces[i]) {
					sets.join(now.root, then.root)
				}
			}
		}
	}
}

// measure gives each patch its peak and its signals: its moments up to the third, about the centre of its box. owners has
// the place among them of each node's patch, or −1.
func (g *foreground) measure(patches []*patch, owners []int8) {
	const moments = 10
	columns := make([][]float64, moments*len(patches))
	for i := range columns {
		columns[i] = make([]float64, len(g.frames))
	}
	for i, specks := range g.frames {
		for _, s := range specks {
			owner := int(owners[g.node(s)])
			if owner < 0 {
				continue
			}
			p := patches[owner]
			p.peak = max(p.peak, s.amount)
			at, side := g.place(int(s.cell)).Mul(2).Sub(p.box.Min).Sub(p.box.Max), float64(max(p.box.Dx(), p.box.Dy()))
			x, y := float64(at.X+1)/side, float64(at.Y+1)/side
			// The sheer amount of change says least, since it varies with what lies behind.
			for k, power := range [moments]float64{0.5, x, y, x * x / 2, x * y / math.Sqrt2, y * y / 2, x * x * x / 4, x * x * y / 2, x * y * y / 2, y * y * y / 4} {
				columns[moments*owner+k][i] += float64(s.amount) * power
			}
		}
	}
	for k, p := range patches {
		p.signals = foresee.New(&g.clock, columns[moments*k:][:moments])
	}
}

// findTouches notes which patches are in one piece in each frame. A thing that is mostly in one place is part of the background
// there, and shows no change, so its ghost joins whatever touches it.
func (g *foreground) findTouches(patches []*patch, owners []int8) {
	const bulk = 0.75
	var ghosts []int
	for _, p := range patches {
		ghosts = append(ghosts, g.ghost(p)...)
	}
	type piece struct {
		masses [mostPatches]float32
		bits   uint64
	}
	// A cell's stamp is the last frame that filled it, from 1.
	sets, stamps := make(forest, len(g.flicker)), make([]int, len(g.flicker))
	for i, specks := range g.frames {
		fill := func(cell int) {
			if stamps[cell] == i+1 {
				return
			}
			stamps[cell], sets[cell] = i+1, int32(cell)
			for _, other := range neighbours(cell, g.size) {
				if stamps[other] == i+1 {
					sets.join(cell, other)
				}
			}
		}
		for _, cell := range ghosts {
			fill(cell)
		}
		for _, s := range specks {
			fill(int(s.cell))
		}
		var whole piece
		pieces := map[int]*piece{}
		for _, s := range specks {
			owner, root := owners[g.node(s)], sets.root(int(s.cell))
			if owner < 0 {
				continue
			}
			p := pieces[root]
			if p == nil {
				p = new(piece)
				pieces[root] = p
			}
			p.masses[owner], p.bits, whole.masses[owner] = p.masses[owner]+s.amount, p.bits|1<<owner, whole.masses[owner]+s.amount
		}
		for k, p := range patches {
			if whole.masses[k] == 0 {
				continue
			}
			var bits uint64
			for _, one := range pieces {
				if one.masses[k] > bulk*whole.masses[k] {
					bits = one.bits
				}
			}
			p.touches = append(p.touches, bits)
		}
	}
}

// ghost is the cells of the background that have a patch's colour, as far as they lie in islands within its box. A
// wall of that colour reaches beyond it.
func (g *foreground) ghost(p *patch) (cells []int) {
	visited, box := map[int]bool{}, p.box.Inset(-1).Intersect(image.Rectangle{Max: g.size})
	alike := func(cell int) bool { return colourOf(g.still[3*cell:]).distance(p.colour) <= colourPitch*colourPitch }
	for i := range box.Dx() * box.Dy() {
		seed := (box.Min.Y+i/box.Dx())*g.size.X + box.Min.X + i%box.Dx()
		if !alike(seed) || visited[seed] {
			continue
		}
		island, within := []int{seed}, true
		visited[seed] = true
		for k := 0; k < len(island); k++ {
			for _, cell := range neighbours(island[k], g.size) {
				if !alike(cell) || visited[cell] {
					continue
				}
				if g.place(cell).In(box) {
					visited[cell], island = true, append(island, cell)
				} else {
					within = false
				}
			}
		}
		if within {
			cells = append(cells, island...)
		}
	}
	return cells
}

// isAttached reports whether a patch is in one piece with one of some others in nearly every frame in which it is seen.
func (p *patch) isAttached(others []*patch) bool {
	var bits uint64
	for _, other := range others {
		bits |= 1 << other.index
	}
	apart := 0
	for _, touched := range p.touches {
		if touched&bits == 0 {
			apart++
		}
	}
	return 10*apart <= len(p.touches)
}

// distances is how many steps, to any of its eight neighbours, each cell is from the nearest of some patches.
func (g *foreground) distances(patches ...*patch) []int {
	distances := slices.Repeat([]int{math.MaxInt}, len(g.flicker))
	var queue []int
	for _, p := range patches {
		for _, cell := range p.cells {
			distances[cell], queue = 0, append(queue, cell)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, cell := range neighbours(queue[0], g.size) {
			if distances[cell] == math.MaxInt {
				distances[cell], queue = distances[queue[0]]+1, append(queue, cell)
			}
		}
	}
	return distances
}
