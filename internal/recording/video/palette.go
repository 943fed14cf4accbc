package video

import (
	"cmp"
	"image/color"
	"slices"
)

type rgb [3]byte

type swatch struct {
	colour rgb
	count  int
}

// cluster is the colours that share one entry of a palette.
type cluster struct {
	swatches []swatch
	mean     [3]float64
	// spread is the squared error along axis, the channel where it is greatest.
	spread float64
	axis   int
}

func newCluster(swatches []swatch) cluster {
	c := cluster{swatches: swatches}
	for axis := range c.mean {
		var n, sum, squares int64
		for _, s := range swatches {
			v, count := int64(s.colour[axis]), int64(s.count)
			n, sum, squares = n+count, sum+count*v, squares+count*v*v
		}
		c.mean[axis] = float64(sum) / float64(n)
		if spread := float64(squares) - float64(sum)*c.mean[axis]; spread > c.spread {
			c.spread, c.axis = spread, axis
		}
	}
	return c
}

// split cuts c at its mean along its axis.
func (c cluster) split() (below, above cluster) {
	n := 0
	for i, s := range c.swatches {
		if float64(s.colour[c.axis]) <= c.mean[c.axis] {
			c.swatches[i], c.swatches[n] = c.swatches[n], s
			n++
		}
	}
	return newCluster(c.swatches[:n]), newCluster(c.swatches[n:])
}

// fitPalette chooses at most size colours for the counted ones, by splitting the cluster with
// the most error until none is left or the palette is full. It also gives each colour's entry.
func fitPalette(counts map[rgb]int, size int) (color.Palette, map[rgb]int) {
	if len(counts) == 0 {
		return nil, nil
	}
	swatches := make([]swatch, 0, len(counts))
	for colour, count := range counts {
		swatches = append(swatches, swatch{colour, count})
	}
	clusters := []cluster{newCluster(swatches)}
	for len(clusters) < size {
		slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.spread, a.spread) })
		if clusters[0].spread == 0 {
			break
		}
		below, above := clusters[0].split()
		clusters[0] = below
		clusters = append(clusters, above)
	}
	palette := make(color.Palette, len(clusters))
	index := make(map[rgb]int, len(counts))
	for i, c := range clusters {
		palette[i] = color.RGBA{byte(c.mean[0] + 0.5), byte(c.mean[1] + 0.5), byte(c.mean[2] + 0.5), 255}
		for _, s := range c.swatches {
			index[s.colour] = i
		}
	}
	return palette, index
}
