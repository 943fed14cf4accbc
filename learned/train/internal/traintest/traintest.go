// Package traintest lets the tests of a recipe train as a user does.
package traintest

import (
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// Fit trains on the CPU, with part of set held out.
func Fit(t *testing.T, set dataset.Set, model train.Model, options train.Options) *learned.Model {
	t.Helper()
	options.Device = "cpu"
	fitted, err := train.Fit(t.Context(), dataset.HoldOut(set), model, options)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}
