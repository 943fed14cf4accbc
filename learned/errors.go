package learned

import (
	"errors"
	"fmt"

	"github.com/doppel/doppel/learned/internal/latent"
)

var (
	// ErrNoState is the error of a call that needs a state, before one has been set.
	ErrNoState = errors.New("the twin has no state yet: call Reset first")
	// ErrNoDynamics is the error of stepping a model that only encodes and decodes.
	ErrNoDynamics = errors.New("the model has no dynamics, so it cannot step")
	// ErrDiverged is the error of a step whose result would be NaN or infinite.
	ErrDiverged = latent.ErrDiverged
	// ErrHistory is wrapped by the error of a start from rows that do not fix the state.
	ErrHistory = errors.New("not enough history")
	// ErrNoBand is wrapped by the error of asking for a band that the model was not calibrated for.
	ErrNoBand = errors.New("the model has no band")

	errNoFrames  = errors.New("the model is of columns, not of frames")
	errNoImage   = errors.New("the frame is nil")
	errNotFinite = errors.New("the model gives NaN or infinity here, far from what it was trained on")
)

func checkLength(what string, values []float64, want int) error {
	if len(values) != want {
		return lengthError(what, len(values), want)
	}
	return nil
}

func lengthError(what string, got, want int) error {
	return fmt.Errorf("%s has length %d, but this model needs %d", what, got, want)
}

// checkNumbers is checkLength for values that a tape must be able to hold.
func checkNumbers(what string, values []float64, want int) error {
	if err := checkLength(what, values, want); err != nil {
		return err
	}
	for i, v := range values {
		if !latent.Finite(v) {
			return fmt.Errorf("number %d of %s is %v", i, what, v)
		}
	}
	return nil
}
