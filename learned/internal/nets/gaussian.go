package nets

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

// Gaussian is a normal distribution with independent coordinates, about a mean that each call gives.
// Its results leave out terms that no weight can change.
type Gaussian struct {
	// LogSigma is ln σ, [1, n]. The variances are learned if it is among a task's weights.
	LogSigma *Weight
}

// NewGaussian has the given standard deviations.
func NewGaussian(sigmas []float64) Gaussian {
	g := Gaussian{Zeros(1, len(sigmas))}
	for i, sigma := range sigmas {
		g.LogSigma.Values[i] = float32(math.Log(sigma))
	}
	return g
}

// Sample is mean + σ·noise, for standard normal noise.
func (g Gaussian) Sample(s *Scope, mean, noise *graph.Node) *graph.Node {
	return graph.Add(mean, graph.Mul(graph.Exp(s.Node(g.LogSigma)), noise))
}

// Surprise is −ln p(x) = Σ ½((x − mean)/σ)² + ln σ, averaged over the rows.
func (g Gaussian) Surprise(s *Scope, mean, x *graph.Node) *graph.Node {
	logSigma := s.Node(g.LogSigma)
	scaled := graph.Mul(meanSquares(graph.Sub(x, mean)), graph.Exp(graph.MulScalar(logSigma, -2)))
	return graph.ReduceAllSum(graph.Add(graph.MulScalar(scaled, 0.5), logSigma))
}

// Divergence is the Kullback-Leibler divergence from the prior N(0, σ₀²), Σ (mean² + σ²)/2σ₀² − ln σ,
// averaged over the rows.
func (g Gaussian) Divergence(s *Scope, mean *graph.Node, sigma0 float64) *graph.Node {
	logSigma := s.Node(g.LogSigma)
	moment := graph.Add(meanSquares(mean), graph.Exp(graph.MulScalar(logSigma, 2)))
	return graph.ReduceAllSum(graph.Sub(graph.DivScalar(moment, 2*sigma0*sigma0), logSigma))
}

// meanSquares is the mean square [1, n] of each column of x [B, n].
func meanSquares(x *graph.Node) *graph.Node {
	return graph.ReduceAndKeep(graph.Square(x), graph.ReduceMean, 0)
}
