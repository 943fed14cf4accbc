// Package account is what a model file keeps so that the model can be explained with no recording
// at hand. It names no recipe: training writes it, and package explain reads it.
package account

// Note names the model's note that holds an [Account] as JSON.
const Note = "account"

// Constant is what equations call a hidden quantity that differs between runs and never changes in one.
const Constant = "hidden"

// Account is what cannot be found out by running a model.
type Account struct {
	// Law is nil for dynamics that have no closed form to tell of.
	Law *Law `json:"law,omitempty"`
	// States is a sample of those that the model took on the training data.
	States [][]float32 `json:"states,omitempty"`
	// Span is the seconds that the longest recording lasts.
	Span float64 `json:"span,omitempty"`
	// Residuals has an entry for each pair of an output and an input that varied.
	Residuals []Residual `json:"residuals,omitempty"`
}

// Law is a model's equations, in the recording's names and units, with time in seconds.
type Law struct {
	// Step is 0 if the equations give rates. Otherwise they are a map, and it is the seconds from k to k+1.
	Step      float64    `json:"step,omitempty"`
	Equations []Equation `json:"equations,omitempty"`
	Walls     []Wall     `json:"walls,omitempty"`
	// Network is the share of the motion that a network adds to the equations, from 0 to 1.
	Network float64 `json:"network,omitempty"`
}

// Equation is the sum of terms that gives the rate of a quantity x, or in a map the quantity x[k+1].
type Equation struct {
	Of    string `json:"of"`
	Terms []Term `json:"terms"`
}

// Term is a coefficient times a product, whose name is such as 1, x, x*z, x^2 or sin(theta).
type Term struct {
	Name string `json:"name"`
	Estimate
}

// Estimate is a fitted number with its standard error, which is 0 if there is none to give.
type Estimate struct {
	Value float64 `json:"value"`
	Error float64 `json:"error,omitempty"`
}

// Wall is a floor or a ceiling that a quantity bounces off, keeping the share Restitution of its speed.
type Wall struct {
	Of          string   `json:"of"`
	Ceiling     bool     `json:"ceiling"`
	Place       Estimate `json:"place"`
	Restitution Estimate `json:"restitution"`
}

// Residual is how an output's error in a forecast of one row goes with an input.
type Residual struct {
	Output string `json:"output"`
	Input  string `json:"input"`
	// Correlations has that with the input 0, 1, 2 … rows earlier.
	Correlations []float32 `json:"correlations"`
	// Chance is the size that chance alone gives one of them once in a hundred times.
	Chance float32 `json:"chance"`
}
