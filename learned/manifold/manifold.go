// Package manifold is the geometry of latent spaces: smooth surfaces in Rⁿ, the nearest point
// of each to any w, and the derivative of that point.
//
// It follows Lopez and Atzberger, "Variational Autoencoders for Learning Nonlinear Dynamics of
// Physical Systems" (2021). Package nets has the same projections as graphs.
package manifold

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// Manifold is a smooth surface of Dim dimensions among points of Ambient coordinates.
// It is safe to use from several goroutines at once.
type Manifold interface {
	Dim() int
	Ambient() int
	// Project sets z to the point nearest to w, or to one of them where several are as near.
	// z and w must not overlap.
	Project(z, w []float64)
	// Jacobian is ∂z/∂w of Project. It is finite everywhere.
	Jacobian(w []float64) *mat.Dense
	// Sample sets z to a random point. Such points cover the manifold, though not always evenly.
	Sample(z []float64, rng *rand.Rand)
}

// MaxAmbient is the most coordinates that a latent space may have.
const MaxAmbient = 256

// named are the factors that Parse knows, beside Rⁿ and a cloud.
var named = map[string]Product{
	"circle": {Sphere(1)},
	"torus":  {Sphere(1), Sphere(1)},
	"sphere": {Sphere(2)},
	"klein":  {Klein{A: 1.6, B: 1}},
}

// CloudName stands for the point cloud in a description that is given to [Parse].
const CloudName = "cloud"

var flatName = regexp.MustCompile(`^r([1-9][0-9]{0,5})$`)

// Factors splits a description such as "Circle * R2" into the names of its factors, in lower case.
func Factors(description string) []string {
	names := strings.Split(strings.ToLower(description), "*")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// Parse reads a description of a latent space: "circle", "torus", "sphere", "klein", "R4" or
// "cloud", or several of these joined by "*". The word "cloud" stands for cloud, which may
// otherwise be nil.
func Parse(description string, cloud Manifold) (Product, error) {
	var product Product
	for _, name := range Factors(description) {
		if factors, ok := named[name]; ok {
			product = append(product, factors...)
		} else if match := flatName.FindStringSubmatch(name); match != nil {
			n, _ := strconv.Atoi(match[1]) // The pattern admits only small numbers.
			product = append(product, Flat(n))
		} else if name != CloudName {
			return nil, fmt.Errorf("manifold %q is unknown: give circle, torus, sphere, klein, cloud or R1, R2, …, or several joined by *", name)
		} else if cloud == nil {
			return nil, fmt.Errorf("manifold %q needs the points of a cloud", description)
		} else {
			product = append(product, cloud)
		}
	}
	if product.Ambient() > MaxAmbient {
		return nil, fmt.Errorf("manifold %q has %d coordinates: the limit is %d", description, product.Ambient(), MaxAmbient)
	}
	return product, nil
}

// IsFlat reports whether m is all of Rⁿ, so that projection changes nothing.
func IsFlat(m Manifold) bool { return m.Dim() == m.Ambient() }
