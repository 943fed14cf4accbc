package latent

import (
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Tracker is a state that can be stepped, and corrected by measured codes with an extended
// Kalman filter. Only [Tracker.Fit] and errors allocate. Each goroutine needs its own.
type Tracker struct {
	*Dynamics
	stepper *Stepper
	path    *linearizer
	tuning  tuning

	belief
	saved belief
	// next and gain are scratch vectors as long as a state.
	next, gain []float64
	// gains has a row P·hᵀ for each coordinate of a code, and shares a column, of how much each row of P takes of it.
	gains, shares []float64
	// direct is nil without feed-through, and bare is scratch as long as a code.
	direct *tape.Machine
	bare   []float32
}

// belief is all that a tracker remembers.
type belief struct {
	state []float64
	// covariance is that of the uncertain coordinates of anchor, which was the state elapsed seconds
	// ago. Step leaves both alone, and Observe catches up.
	anchor, covariance []float64
	elapsed            float64
	// input is that of the latest step.
	input []float32
	// noise follows the measurements of each coordinate of the code.
	noise []noiseMeter
	// calm counts the measurements since the last that was a surprise.
	calm int
	// guessing is the seconds after the anchor for which the known coordinates still hold a start's guess.
	guessing float64
	evidence
}

// tuning is a [format.Filter] as variances, of the uncertain coordinates.
type tuning struct {
	measurement, process, start []float64
	// spread is never less than start. Where it is zero, so are start and process.
	spread []float64
	// guess is the start's of the known coordinates.
	guess   []float64
	periods []float64
}

// NewTracker makes a tracker with a filter whose lengths suit the model. Start it before use.
func (d *Dynamics) NewTracker(filter format.Filter) *Tracker {
	n, m, codes := d.size, d.uncertain, len(filter.Measurement)
	stepper := d.NewStepper(d.step, filter.Periods)
	newBelief := func() belief {
		return belief{
			state: make([]float64, n), anchor: make([]float64, n), covariance: make([]float64, m*m),
			input: make([]float32, d.inputs), noise: make([]noiseMeter, codes), evidence: evidence{ages: make([]float64, codes)},
		}
	}
	t := &Tracker{
		Dynamics: d, stepper: stepper, path: d.newLinearizer(stepper),
		tuning: newTuning(filter, m, n),
		belief: newBelief(), saved: newBelief(),
		next: make([]float64, n), gain: make([]float64, n),
		gains: make([]float64, codes*m), shares: make([]float64, m*codes),
	}
	if d.direct != nil {
		t.direct, t.bare = d.direct.NewMachine(), make([]float32, codes)
	}
	return t
}

// newTuning is for a state of some size, of which the first coordinates are uncertain.
func newTuning(filter format.Filter, uncertain, size int) tuning {
	u := tuning{
		measurement: squares(filter.Measurement), process: squares(filter.Process[:uncertain]), start: squares(filter.Start[:uncertain]),
		spread: squares(filter.Spread[:uncertain]), guess: squares(filter.Start[uncertain:]), periods: make([]float64, size),
	}
	copy(u.periods, filter.Periods)
	for i, spread := range u.spread {
		if spread == 0 {
			u.start[i], u.process[i] = 0, 0
		}
		u.spread[i] = max(spread, u.start[i])
	}
	return u
}

func squares(values []float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = v * v
	}
	return result
}

// Start sets the state, as one that Encode gave, and forgets all measurements.
func (t *Tracker) Start(state []float64) {
	copy(t.state, state)
	copy(t.anchor, state)
	setDiagonal(t.covariance, t.tuning.start)
	t.elapsed, t.calm, t.guessing = 0, 0, t.guessed
	clear(t.ages)
	t.evidence = evidence{rows: 1, ages: t.ages}
	for i := range t.noise {
		t.noise[i] = newNoiseMeter(t.tuning.measurement[i])
	}
}

// State is the current state. It is valid until the next call, and must not be changed.
func (t *Tracker) State() []float64 { return t.state }

// Direct is the feed-through of any state under a scaled input, or nil if the model has none. It
// is valid until the next call.
func (t *Tracker) Direct(state []float64, input []float32) []float32 {
	if t.direct == nil {
		return nil
	}
	Narrow(t.direct.Input(0), state)
	copy(t.direct.Input(1), input)
	t.direct.Run()
	return t.direct.Output(0)
}

// withoutDirect is a measured code less the feed-through, which leaves what a state's code should
// equal. It is valid until the next call.
func (t *Tracker) withoutDirect(code []float32, state []float64, input []float32) []float32 {
	if t.direct == nil {
		return code
	}
	for i, v := range t.Direct(state, input) {
		t.bare[i] = code[i] - v
	}
	return t.bare
}

// Stepper is the tracker's own, for stepping other states between its calls.
func (t *Tracker) Stepper() *Stepper { return t.stepper }

// Step advances the state by dt seconds with a scaled input held. An error leaves it as it was.
func (t *Tracker) Step(dt float64, input []float32) error {
	split := Split{1, dt}
	if !t.takesWhole(dt) {
		var err error
		if split, err = t.Split(dt); err != nil {
			return err
		}
	}
	copy(t.stepper.Input, input)
	if !t.stepper.Advance(t.next, t.state, split) {
		return ErrDiverged
	}
	t.state, t.next = t.next, t.state
	t.elapsed += split.Length * float64(split.Count)
	copy(t.input, input)
	return nil
}

// Linearize returns ∂next/∂state and ∂next/∂input, row by row, for the step that Step would take.
// They are valid until the next call.
func (t *Tracker) Linearize(dt float64, input []float32) (byState, byInput []float64, err error) {
	split, err := t.Split(dt)
	if err != nil {
		return nil, nil, err
	}
	t.path.begin(t.state)
	if !t.path.extend(split, input) {
		return nil, nil, ErrDiverged
	}
	return t.path.byState, t.path.byInput, nil
}

// Save notes all that the tracker remembers, for Restore.
func (t *Tracker) Save() { t.saved.set(&t.belief) }

// Restore undoes every call since Save.
func (t *Tracker) Restore() { t.belief.set(&t.saved) }

func (b *belief) set(from *belief) {
	copy(b.state, from.state)
	copy(b.anchor, from.anchor)
	copy(b.covariance, from.covariance)
	copy(b.input, from.input)
	copy(b.noise, from.noise)
	b.elapsed, b.calm, b.guessing = from.elapsed, from.calm, from.guessing
	b.evidence.set(&from.evidence)
}

func setDiagonal(matrix, diagonal []float64) {
	clear(matrix)
	for i, v := range diagonal {
		matrix[i*len(diagonal)+i] = v
	}
}
