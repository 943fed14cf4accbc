package latent

import "github.com/doppel/doppel/learned/internal/tape"

// A step shorter than MaxStep/FineBelow changes a state too little for a float32 to hold the
// change well, so it is interpolated from two steps of MaxStep/FineProbe and twice that.
// A clocked model is the exception: a probe could make its clock tick.
const FineBelow, FineProbe = 512, 64

// Stepper runs a Step or Batch tape.
type Stepper struct {
	// Input is the scaled input of each state, to be filled before Advance.
	Input []float32

	machine         *tape.Machine
	state, dt, next []float32
	maxStep         float64
	smooth          bool      // in dt, so that a short step may be interpolated
	periods         []float64 // of each coordinate of one state
}

// NewStepper makes a stepper for a program with the signature of Step or Batch. The periods are
// those of a code, if any.
func (d *Dynamics) NewStepper(program *tape.Program, periods []float64) *Stepper {
	m := program.NewMachine()
	s := &Stepper{machine: m, state: m.Input(0), dt: m.Input(1), next: m.Output(0), maxStep: d.maxStep, smooth: !d.clocked}
	if d.inputs > 0 {
		s.Input = m.Input(2)
	}
	s.periods = make([]float64, d.size)
	copy(s.periods, periods)
	return s
}

// Len is how many states the tape steps at once.
func (s *Stepper) Len() int { return len(s.state) / len(s.periods) }

// Advance steps up to Len states from src into dst, which must not overlap, and reports whether
// they all stayed finite.
func (s *Stepper) Advance(dst, src []float64, split Split) bool {
	Narrow(s.state, src)
	if split.Length*FineBelow < s.maxStep && s.smooth {
		return s.interpolate(dst, src, split.Length)
	}
	s.dt[0] = float32(split.Length)
	for left := split.Count - 1; ; left-- {
		s.machine.Run()
		if finite := Widen(dst, s.next); !finite || left <= 0 {
			return finite
		}
		copy(s.state, s.next)
	}
}

// interpolate advances along the parabola through the states at times 0, h and 2h. With a and b
// the changes after h and 2h, and r = dt/h, the change after dt is r(2−r)·a − r(1−r)/2·b.
func (s *Stepper) interpolate(dst, src []float64, dt float64) bool {
	h := s.maxStep / FineProbe
	r := dt / h
	copy(dst, src)
	for k, weight := range [2]float64{r * (2 - r), -r * (1 - r) / 2} {
		s.dt[0] = float32(float64(k+1) * h)
		s.machine.Run()
		for i := range dst {
			dst[i] += weight * Wrap(float64(s.next[i])-float64(s.state[i]), s.periods[i%len(s.periods)])
		}
	}
	return allFinite(dst)
}

func allFinite(values []float64) bool {
	for _, v := range values {
		if !Finite(v) {
			return false
		}
	}
	return true
}
