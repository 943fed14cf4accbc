package latent

import "math"

const (
	// surprising is the mean squared innovation, in units of its variance, beyond which either
	// the measurement or the state must be wrong.
	surprising = 5 * 5
	// lockedAfter is how many unsurprising measurements in a row make the state more credible
	// than one surprising measurement.
	lockedAfter = 8
	// longestGap is the most steps through which the covariance is carried. It bounds the work
	// of one Observe. After a longer gap the state counts as unknown.
	longestGap = 256
	// ceiling limits a variance, as a multiple of the spread's, however unstable the dynamics.
	ceiling = 4 * 4
)

// Observe corrects the state by a code measured now, under the present scaled input u. A
// coordinate that is not finite was not measured. This is the update of an extended Kalman filter
// with H = [I 0]:
//
//	K = P Hᵀ (H P Hᵀ + R)⁻¹,  x ← x + K (code − direct(x, u) − H x),  P ← P − K H P
//
// R is diagonal, so the coordinates are taken one at a time and nothing is inverted.
//
// A lone surprise in a good track is dropped as a glitch. Any other widens P until the
// measurement is plausible, which picks a lost rig up again.
//
// [Taped] does the same for the exports, and must be changed with it.
func (t *Tracker) Observe(code, input []float32) {
	code = t.withoutDirect(code, t.state, input)
	t.catchUp()
	surprise, excess := t.surprise(code)
	dropped := excess < 0 || !(surprise <= surprising) && t.calm >= lockedAfter
	if t.weigh(code, dropped); excess < 0 {
		return
	}
	switch {
	case surprise <= surprising:
		t.calm++
	case dropped:
		t.calm = 0
		return
	default:
		t.calm = 0
		t.widen(code, excess)
	}

	t.adapt(code)
	t.correct(code)
	t.keepFinite()
	for i := range code {
		if e, ok := t.innovation(code, i); ok {
			t.noise[i].after(e)
		}
	}
	copy(t.anchor, t.state)
}

// correct is [update] for each measured coordinate in turn. Each reads only its own row of the covariance, so
// the other rows wait, and then take all their changes in one pass.
func (t *Tracker) correct(code []float32) {
	n, m, done := t.uncertain, len(code), 0
	for c := range code {
		e, ok := t.innovation(code, c)
		if !ok {
			continue
		}
		ph := t.gains[done*n:][:n]
		copy(ph, t.covariance[c*n:])
		addRows(ph, t.shares[c*m:][:done], t.gains, n)
		variance := max(0, ph[c]) + t.noise[c].variance
		addScaled(t.state[:n], e/variance, ph)
		for i, v := range ph {
			t.shares[i*m+done] = -v / variance
		}
		done++
	}
	product{dst: t.covariance, a: t.shares, b: t.gains, rows: n, depth: done, columns: n, pitch: m, stride: n}.add()
}

// adapt follows the sensor's noise, and doubles the covariance if the state lags the measurements,
// as it does when the rig is not quite the one that was trained on.
func (t *Tracker) adapt(code []float32) {
	lagging := false
	for i := range code {
		if e, ok := t.innovation(code, i); ok {
			t.noise[i].before(e)
			lagging = t.noise[i].lags(e, max(0, t.covariance[i*t.uncertain+i])) || lagging
		}
	}
	if lagging {
		t.doubleCovariance()
	}
}

func (t *Tracker) doubleCovariance() {
	addScaled(t.covariance, 1, t.covariance)
	t.drift(0)
}

// keepFinite takes back a correction that has overflowed, and then counts the state as unknown.
func (t *Tracker) keepFinite() {
	if !allFinite(t.state) {
		copy(t.state, t.anchor)
		setDiagonal(t.covariance, t.tuning.spread)
	}
}

// update applies one scalar measurement h·x, given P·hᵀ, its innovation and the innovation's variance.
func update(x, p, ph []float64, innovation, variance float64) {
	addScaled(x, innovation/variance, ph)
	for i, v := range ph {
		addRows(p[i*len(x):][:len(x)], []float64{-v / variance}, ph, 0)
	}
}

func (t *Tracker) innovation(code []float32, i int) (e float64, measured bool) {
	e = Wrap(float64(code[i])-t.state[i], t.tuning.periods[i])
	return e, Finite(e)
}

// surprise is the mean squared innovation in units of its variance. The excess is the largest
// squared innovation in units of a fresh start's, or −1 if nothing was measured.
func (t *Tracker) surprise(code []float32) (surprise, excess float64) {
	count, excess := 0.0, -1.0
	for i := range code {
		if e, ok := t.innovation(code, i); ok {
			surprise += e * e / (max(0, t.covariance[i*t.uncertain+i]) + t.noise[i].variance)
			excess = max(excess, e*e/(t.tuning.start[i]+t.tuning.measurement[i]))
			count++
		}
	}
	return surprise / count, excess
}

// widen adds the covariance of a start that is excess times too uncertain, though no more than
// the spread unless a coordinate has been measured to be further off.
func (t *Tracker) widen(code []float32, excess float64) {
	for i, start := range t.tuning.start {
		variance := min(excess*(start+t.tuning.process[i]), t.tuning.spread[i])
		if i < len(code) {
			if e, ok := t.innovation(code, i); ok {
				variance = max(variance, e*e)
			}
		}
		t.covariance[i*t.uncertain+i] += variance
	}
}

// catchUp carries the covariance to the present: P ← F P Fᵀ + Q for each step since the anchor.
// The steps are retraced with the latest input, which is exact if it has not changed.
func (t *Tracker) catchUp() {
	if t.elapsed == 0 {
		return
	}
	if t.elapsed > longestGap*t.maxStep || !t.retrace(t.divide(t.elapsed)) {
		setDiagonal(t.covariance, t.tuning.spread)
		t.calm = 0
	}
	copy(t.anchor, t.state)
	t.age(t.elapsed)
	t.elapsed, t.guessing = 0, t.guessing-t.elapsed
}

func (t *Tracker) retrace(split Split) bool {
	copy(t.path.at, t.anchor)
	for k := range split.Count {
		if k > 0 && !t.path.move(split.Length, t.input) || !t.path.differentiateUncertain(split.Length, t.input) {
			return false
		}
		t.path.transform(t.covariance, t.path.f)
		if (float64(k)+0.5)*split.Length < t.guessing {
			t.doubt()
		}
		t.drift(split.Length)
	}
	return true
}

// doubt adds what the known coordinates bring to the last step while they are guesses: G·diag(guess)·Gᵀ,
// where G is their columns of the Jacobian. Each passes by once, as a delayed input does, so it is white noise.
func (t *Tracker) doubt() {
	m := t.uncertain
	for j, guess := range t.tuning.guess {
		for i := range m {
			t.gain[i] = t.path.f[i*t.size+m+j]
		}
		for i, g := range t.gain[:m] {
			if g*guess != 0 {
				addScaled(t.covariance[i*m:][:m], g*guess, t.gain)
			}
		}
	}
}

// drift adds the process noise of dt seconds, and scales down any row and column whose variance
// is past the ceiling, which keeps the covariance positive.
func (t *Tracker) drift(dt float64) {
	n, p := t.uncertain, t.covariance
	for i, process := range t.tuning.process {
		p[i*n+i] = max(0, p[i*n+i]) + process*dt/t.interval
		if limit := ceiling * t.tuning.spread[i]; p[i*n+i] > limit {
			shrink := math.Sqrt(limit / p[i*n+i])
			for j := range n {
				p[i*n+j] *= shrink
				p[j*n+i] *= shrink
			}
		}
	}
}
