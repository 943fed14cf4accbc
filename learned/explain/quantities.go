package explain

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Quantity is a number that a model shows.
type Quantity struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Scale is the size of its motion in the data: about its standard deviation. The coordinates of
	// a code, or of a video's points, all have that of the one that moves most.
	Scale float64 `json:"scale"`
	// Code says that it is a coordinate of the model's own code, and not in the recording.
	Code bool `json:"code,omitempty"`

	period float64
	rateOf string
}

// reader takes the quantities off a twin: its columns, then any keypoints or else any code.
type reader struct {
	quantities               []Quantity
	columns, keypoints, code int
	// direct gives the code's feed-through. It is nil if that is not needed.
	direct *latent.Tracker
	row    []float64
	// readings has the quantities at each state of the sample that gives them.
	readings [][]float64
}

// mostColumns is the most that are told of one by one, unless they are the model's code.
const mostColumns = 16

func (s *system) chooseQuantities(file *format.Model) error {
	info := s.info
	if n := len(info.Outputs); n > 0 && (n <= mostColumns || n == info.Code) {
		s.columns = n
	}
	for i, c := range info.Outputs[:s.columns] {
		unit := cmp.Or(c.Unit, map[float64]string{2 * math.Pi: "rad", 360: "deg"}[c.Period])
		s.quantities = append(s.quantities, Quantity{Name: c.Name, Unit: unit, Scale: info.OutputScales[i], period: c.Period, rateOf: c.RateOf})
	}
	if s.keypoints = 2 * info.Keypoints; s.keypoints == 0 && s.columns < info.OutputLen {
		s.code = info.Code
	}
	for i := range s.keypoints {
		s.quantities = append(s.quantities, Quantity{Name: fmt.Sprintf("%c%d", "xy"[i%2], i/2), Unit: "px"})
	}
	for i := range s.code {
		s.quantities = append(s.quantities, Quantity{Name: fmt.Sprint("z", i), Code: true, period: s.period[i]})
	}
	if s.code > 0 && info.FeedThrough {
		dynamics, err := latent.Compile(file)
		if err != nil {
			return err
		}
		s.direct = dynamics.NewTracker(file.Filter)
	}

	for _, state := range s.sample {
		if reading := s.read(point{state, s.usualInput()}); reading != nil {
			s.readings = append(s.readings, reading)
		}
	}
	if len(s.readings) == 0 {
		return errors.New("the model gives no finite outputs at its own states")
	}
	widest := 0.0
	for q := s.columns; q < len(s.quantities); q++ {
		widest = max(widest, s.motion(q))
	}
	for q := s.columns; q < len(s.quantities); q++ {
		s.quantities[q].Scale = cmp.Or(widest, 1)
	}
	return nil
}

// positionOf is the quantity whose rate another is, or −1.
func (s *system) positionOf(rate int) int {
	name := s.quantities[rate].rateOf
	return slices.IndexFunc(s.quantities, func(q Quantity) bool { return name != "" && q.Name == name })
}

// motion is a quantity's standard deviation over the sample.
func (s *system) motion(q int) float64 {
	values := make([]float64, len(s.readings))
	for i, reading := range s.readings {
		values[i] = reading[q]
	}
	return stat.PopStdDev(values, nil)
}

// read is the quantities at a point, or nil if they are not finite.
func (s *system) read(p point) []float64 {
	values := make([]float64, len(s.quantities))
	if !s.set(p) || s.columns > 0 && s.twin.Output(s.row) != nil || s.twin.Keypoints(values[s.columns:][:s.keypoints]) != nil {
		return nil
	}
	copy(values, s.row[:s.columns])
	code := values[len(values)-s.code:]
	if copy(code, p.state); s.direct != nil {
		scaled := make([]float32, len(p.input))
		for j, u := range p.input {
			scaled[j] = s.inputs[j].ToTape(u)
		}
		for i, v := range s.direct.Direct(p.state, scaled) {
			code[i] += float64(v)
		}
	}
	if slices.ContainsFunc(values, func(v float64) bool { return !latent.Finite(v) }) {
		return nil
	}
	return values
}

// differ is a − b for two readings, each quantity in its scale, the short way round.
func (s *system) differ(a, b []float64) []float64 {
	difference := make([]float64, len(a))
	for q, quantity := range s.quantities {
		difference[q] = latent.Wrap(a[q]-b[q], quantity.period) / quantity.Scale
	}
	return difference
}

// sight gives the quantities' slopes by the core, and a column of them for each present input, with
// each in its own scale. c is nil if they are not finite.
func (s *system) sight(p point) (c *mat.Dense, d [][]float64) {
	finite := true
	slope := func(nudged func(by float64) point) []float64 {
		above, below := s.read(nudged(nudge)), s.read(nudged(-nudge))
		if finite = finite && above != nil && below != nil; !finite {
			return make([]float64, len(s.quantities))
		}
		change := s.differ(above, below)
		floats.Scale(1/(2*nudge), change)
		return change
	}
	c = mat.NewDense(len(s.quantities), len(s.core), nil)
	for k, i := range s.core {
		// Only feed-through reads more of a state than its code.
		if i < s.info.Code || s.info.FeedThrough {
			c.SetCol(k, slope(func(by float64) point { return point{shifted(p.state, i, by*s.spread[i]), p.input} }))
		}
	}
	for j, input := range s.inputs {
		d = append(d, slope(func(by float64) point { return point{p.state, shifted(p.input, j, by*input.Scale)} }))
	}
	if !finite {
		return nil, nil
	}
	return c, d
}

func shifted(values []float64, i int, by float64) []float64 {
	values = slices.Clone(values)
	values[i] += by
	return values
}

// named maps each quantity and input to its value at a point. What is 0 but for rounding is 0.
func (s *system) named(p point) map[string]float64 {
	const rounding = 1e-5
	values := map[string]float64{}
	put := func(name string, value, scale float64) {
		if values[name] = value; math.Abs(value) < rounding*math.Abs(scale) {
			values[name] = 0
		}
	}
	for q, value := range s.read(p) {
		put(s.quantities[q].Name, value, s.quantities[q].Scale)
	}
	for j, c := range s.inputs {
		put(c.Name, p.input[j], c.Scale)
	}
	return values
}
