package vision

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// tileSide is that of the squares of pixels into which a picture is cut. It divides the picture's sides.
const tileSide = 8

// Cover is the part of a picture that a [Painter] paints: the tiles that lie nearest to some of its
// segments. The rest is background. A tape has fixed shapes, so their number is the same in every pose.
// The zero value is the whole picture.
type Cover struct {
	Tiles    int
	Segments []int
}

// Tiles is how many a whole picture has.
func (p *Painter) Tiles() int {
	return p.Backdrop.Size.X * p.Backdrop.Size.Y / (tileSide * tileSide)
}

// Picture paints the picture [1, height, width, 3] of keypoints [1, 2·keypoints].
func (p *Painter) Picture(s *nets.Scope, keypoints *graph.Node) *graph.Node {
	size := p.Backdrop.Size
	tiles := p.tiled(s.Const(p.Backdrop.Colours, size.Y, size.X, 3))
	if p.Cover.Tiles == 0 {
		tiles = p.paintTiles(s, keypoints, p.Backdrop.Grid(s, tileSide), tiles)
	} else {
		tiles = p.paintCover(s, keypoints, tiles)
	}
	rows := graph.Transpose(graph.Reshape(tiles, size.Y/tileSide, size.X/tileSide, tileSide, 3*tileSide), 1, 2)
	return graph.Reshape(rows, 1, size.Y, size.X, 3)
}

// Survey gives what a cover is chosen by, for keypoints [1, 2·keypoints]: the sum of the squares by which
// painting changes each tile [tiles], and the squared distances [segments, tiles] of their centres.
func (p *Painter) Survey(s *nets.Scope, keypoints *graph.Node) (changes, distances2 *graph.Node) {
	size := p.Backdrop.Size
	still := p.tiled(s.Const(p.Backdrop.Colours, size.Y, size.X, 3))
	painted := p.paintTiles(s, keypoints, p.Backdrop.Grid(s, tileSide), still)
	return graph.ReduceSum(graph.Square(graph.Sub(painted, still)), 1), p.tileDistances(s, keypoints)
}

// tiled cuts a picture [height, width, 3] into tiles [tiles, tileSide²·3].
func (p *Painter) tiled(picture *graph.Node) *graph.Node {
	size := p.Backdrop.Size
	return graph.Reshape(graph.Transpose(graph.Reshape(picture, size.Y/tileSide, tileSide, size.X/tileSide, 3*tileSide), 1, 2), p.Tiles(), -1)
}

func (p *Painter) tileDistances(s *nets.Scope, keypoints *graph.Node) *graph.Node {
	_, distances2 := p.beside(s, keypoints, graph.Reshape(graph.Transpose(p.Backdrop.Grid(s, tileSide), 0, 1), 2, 1, -1))
	return graph.Reshape(distances2, p.segments, -1)
}

// paintTiles paints N tiles, given their centres [N, 2] and their background [N, tileSide²·3].
func (p *Painter) paintTiles(s *nets.Scope, keypoints, centres, background *graph.Node) *graph.Node {
	const area = tileSide * tileSide
	offsets := make([]float32, 2*area)
	for i := range area {
		offsets[i] = float32((float64(i%tileSide) - (tileSide-1)/2.0) * p.Backdrop.Pixel())
		offsets[area+i] = float32((float64(i/tileSide) - (tileSide-1)/2.0) * p.Backdrop.Pixel())
	}
	at := graph.Add(graph.Reshape(graph.Transpose(centres, 0, 1), 2, -1, 1), s.Const(offsets, 2, 1, area))
	planes := graph.Transpose(graph.Reshape(background, -1, 3), 0, 1)
	colours, _ := p.Paint(s, keypoints, graph.Reshape(at, 2, 1, -1), graph.Reshape(planes, 3, 1, -1))
	return graph.ReshapeLike(graph.Transpose(graph.Reshape(graph.ClipScalar(colours, 0, 1), 3, -1), 0, 1), background)
}

// paintCover paints the cover on all the tiles of the background.
func (p *Painter) paintCover(s *nets.Scope, keypoints, background *graph.Node) *graph.Node {
	all, count := p.Tiles(), p.Cover.Tiles
	each := nets.Unstack(p.tileDistances(s, keypoints))
	nearest := each[p.Cover.Segments[0]]
	for _, segment := range p.Cover.Segments[1:] {
		nearest = graph.Min(nearest, each[segment])
	}
	// A tile's rank is the number that are nearer. Whole numbers, with the tile's own as the last digit, have no ties.
	const steps = 200
	farthest := float64(1<<24/all - 1)
	numbers := graph.Iota(s.Graph, nearest.Shape(), 0)
	keys := graph.Add(graph.MulScalar(graph.Floor(graph.MinScalar(graph.MulScalar(graph.Sqrt(nearest), steps), farthest)), all), numbers)
	row, column := func(x *graph.Node) *graph.Node { return graph.Reshape(x, 1, -1) }, func(x *graph.Node) *graph.Node { return graph.Reshape(x, -1, 1) }
	ranks := graph.MatMul(s.Row(slices.Repeat([]float32{1}, all)), graph.ConvertDType(graph.LessThan(column(keys), row(keys)), dtypes.Float32))
	hasRank := graph.ConvertDType(graph.Equal(column(nets.Planes(numbers, 0, count)), ranks), dtypes.Float32)
	chosen := nets.RowDot(hasRank, row(numbers))

	painted := p.paintTiles(s, keypoints, pickRows(p.Backdrop.Grid(s, tileSide), chosen), pickRows(background, chosen))
	sources := graph.Where(graph.LessThan(ranks, s.Scalar(float64(count))), ranks, graph.AddScalar(row(numbers), count))
	return pickRows(graph.Concatenate([]*graph.Node{painted, background}, 0), column(sources))
}

// pickRows is the rows of a table [N, D] that have the given numbers [B, 1].
func pickRows(table, numbers *graph.Node) *graph.Node {
	return graph.Gather(table, graph.ConvertDType(numbers, dtypes.Int32))
}
