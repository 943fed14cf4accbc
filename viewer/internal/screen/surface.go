package screen

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// shape is a latent space of two angles, u and v, that can be drawn as a surface in space.
type shape struct {
	manifold.Surface
	name string
	// point is within the unit ball, with z upwards. It covers the surface as u makes a turn and
	// v runs along sweep.
	point func(u, v float64) r3.Vec
	sweep axis
}

// shapes are by the name of the manifold.
var shapes = map[string]shape{
	"torus":  {name: "torus", point: torusPoint, sweep: linear(0, 2*math.Pi)},
	"sphere": {name: "sphere", point: spherePoint, sweep: linear(-math.Pi/2, math.Pi/2)},
	"klein":  {name: "Klein bottle", point: bottlePoint, sweep: linear(0, 2*math.Pi)},
}

// shapeOf is that of a model's latent space, if it has one.
func shapeOf(info learned.Info) (shape, bool) {
	s, known := shapes[strings.ToLower(info.Manifold)]
	space, err := manifold.Parse(info.Manifold, nil)
	if !known || err != nil || space.Ambient() != info.Code {
		return shape{}, false
	}
	s.Surface = space.Surface()
	return s, true
}

func torusPoint(u, v float64) r3.Vec {
	const ring, tube = 0.7, 0.3
	reach := ring + tube*math.Cos(v)
	return r3.Vec{X: reach * math.Cos(u), Y: reach * math.Sin(u), Z: tube * math.Sin(v)}
}

func spherePoint(longitude, latitude float64) r3.Vec {
	reach := math.Cos(latitude)
	return r3.Vec{X: reach * math.Cos(longitude), Y: reach * math.Sin(longitude), Z: math.Sin(latitude)}
}

// bottlePoint is the familiar bottle whose neck passes through its side: a tube that widens
// along the first half of a closed curve and narrows along the second. Like the manifold, it
// joins (2π, v) to (0, −v). It takes u from 0 to 2π.
func bottlePoint(u, v float64) r3.Vec {
	const size = 19
	sin, cos := math.Sincos(u)
	tube := 4 - 2*cos
	across := -tube * math.Sin(v)
	p := r3.Vec{X: 6*cos*(1+sin) - across, Y: tube * math.Cos(v), Z: 16 * sin}
	if u < math.Pi {
		p.X, p.Z = p.X+across*(1+cos), p.Z+across*sin
	}
	return r3.Vec{X: (p.X + 1.5) / size, Y: p.Y / size, Z: (2 - p.Z) / size}
}

// camera is the direction from which a surface is seen, in radians.
type camera struct{ yaw, pitch float64 }

var firstCamera = camera{yaw: 0.3, pitch: 0.6}

// projection places a point of the unit ball in r, and says how near the front it is, from 0 to 1.
func (c camera) projection(r canvas.Rect) func(r3.Vec) (canvas.Point, float64) {
	sinYaw, cosYaw := math.Sincos(c.yaw)
	sinPitch, cosPitch := math.Sincos(c.pitch)
	centre, scale := r.Centre(), min(r.W, r.H)/2
	return func(p r3.Vec) (canvas.Point, float64) {
		right, away := p.X*cosYaw-p.Y*sinYaw, p.X*sinYaw+p.Y*cosYaw
		up, depth := p.Z*cosPitch+away*sinPitch, away*cosPitch-p.Z*sinPitch
		return centre.Add(scale*right, -scale*up), max(0, min(1, 0.5-0.7*depth))
	}
}

// paintSurface paints a shape as a net, with the twin's path on it.
func (s *Screen) paintSurface(room canvas.Rect, shape shape, t *play.Track) {
	c := s.canvas.Clip(room)
	project := s.camera.projection(room.Trim(gap, 0, gap, gap))
	// The net has a line at every second point in each direction.
	const steps, ringSteps = 48, 24
	var before, ring [ringSteps + 1]canvas.Point
	for i := range steps + 1 {
		for j := range ring {
			at, front := project(shape.point(2*math.Pi*float64(i)/steps, shape.sweep.value(float64(j)/ringSteps)))
			wire := c.Faint(0.08 + 0.42*front*front)
			if ring[j] = at; j > 0 && i%2 == 0 && i < steps {
				wire.Line(ring[j-1], at, 0.8, muted)
			}
			if i > 0 && j%2 == 0 && j < ringSteps {
				wire.Line(before[j], at, 0.8, muted)
			}
		}
		before = ring
	}

	s.zones = append(s.zones, zone{Rect: room, cursor: Move, press: func(from canvas.Point) func(canvas.Point) {
		const radiansPerPoint = 0.012
		start := s.camera
		return func(to canvas.Point) {
			s.camera = camera{start.yaw + radiansPerPoint*(to.X-from.X), start.pitch + radiansPerPoint*(to.Y-from.Y)}
		}
	}})
	place := func(state []float64) (canvas.Point, float64) {
		return project(shape.point(shape.Angles(state[:t.Info.Code])))
	}
	s.paintPath(c, t, place, func(state []float64, to canvas.Point) { slide(state[:t.Info.Code], shape, place, to) })
}

// slide walks a code over the surface for as long as that brings its point nearer to the target.
// Walking, and not jumping to the nearest point, keeps it on its own side of the surface.
func slide(code []float64, shape shape, place func([]float64) (canvas.Point, float64), to canvas.Point) {
	const stride, mostStrides = 0.02, 150
	trial := make([]float64, len(code))
	at, _ := place(code)
	nearest := at.Distance(to)
	for range mostStrides {
		u, v := shape.Angles(code)
		before := nearest
		for direction := range 8 {
			sin, cos := math.Sincos(float64(direction) * math.Pi / 4)
			shape.Point(trial, u+stride*cos, v+stride*sin)
			if at, _ := place(trial); at.Distance(to) < nearest {
				nearest = at.Distance(to)
				copy(code, trial)
			}
		}
		if nearest == before {
			return
		}
	}
}
