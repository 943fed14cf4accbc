package vae

import (
	"cmp"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// objective is the loss over windows of length rows, with the noise that it needs.
func (v *Autoencoder) objective(samples, length int) fit.Objective {
	windows := func(loss func(*nets.Scope, sequence.Window) *graph.Node) fit.Objective {
		return v.Train.Windows(samples, length, v.Stride, v.Unit(), loss)
	}
	plain, width := windows(nil), v.Train.Rows.Width
	own := len(plain.Feeds)
	feeds := append(plain.Feeds, fit.Feed{Shape: []int{length * samples, v.Code}})
	if v.settings.Jitter > 0 {
		feeds = append(feeds, fit.Feed{Shape: []int{max(1, length*samples/2), width}})
	}
	return fit.Objective{
		Feeds: feeds,
		Draw: func(rng *rand.Rand, progress float64, slots []fit.Slot) {
			plain.Draw(rng, progress, slots[:own])
			fillNormal(rng, slots[own].Values, 1)
			for at := 0; v.settings.Jitter > 0 && at < len(slots[own+1].Values); at += width {
				fillNormal(rng, slots[own+1].Values[at:at+width], v.settings.Jitter*rng.Float64())
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return windows(func(s *nets.Scope, w sequence.Window) *graph.Node {
				loss := v.loss(s, w, feeds[own])
				if v.settings.Stiffness > 0 {
					// A Gaussian prior on the weights counts once against all the rows.
					loss = graph.Add(loss, graph.MulScalar(v.decoder.Roughness(s), v.settings.Stiffness/float64(v.Train.Rows.Len())))
				}
				if v.settings.Jitter > 0 {
					loss = graph.Add(loss, v.jitterLoss(s, w, feeds[own+1]))
				}
				return loss
			}).Loss(s, feeds[:own])
		},
	}
}

func fillNormal(rng *rand.Rand, dst []float32, deviation float64) {
	for i := range dst {
		dst[i] = float32(deviation * rng.NormFloat64())
	}
}

// loss is RE + β·KL + γ·RR. RE is the surprise at each later row, given the free run from the
// window's history. KL holds the history's codes to the prior. RR is the surprise at each row, given
// its own code; it makes the code of a later row agree with the forecast one, so that steps compose.
// With no dynamics RE is RR.
func (v *Autoencoder) loss(s *nets.Scope, w sequence.Window, noise *graph.Node) *graph.Node {
	means := v.Space.Standard(s, v.Encode(s, w.Rows))
	sampled := v.posterior.Sample(s, means, noise)
	rr := v.likelihood.Surprise(s, v.decoder.Apply(s, sampled), w.Rows)
	re := rr
	if v.Dynamics != nil {
		codes, truth := v.Forecast(s, w, v.Space.Unstandard(s, v.Opening(w, sampled)))
		re = v.likelihood.Surprise(s, v.Decode(s, codes), truth)
	}
	kl := v.posterior.Divergence(s, v.Opening(w, means), cmp.Or(v.settings.PriorSigma, 1))
	return graph.Add(re, graph.Add(graph.MulScalar(kl, v.settings.beta()), graph.MulScalar(rr, v.settings.gamma())))
}

// jitterLoss teaches the model what to do away from the data: a row with noise added should still
// decode to that row. It also draws the decoder a little towards the inside of a curved surface, whose
// noisy points lie on average outside it.
func (v *Autoencoder) jitterLoss(s *nets.Scope, w sequence.Window, jitter *graph.Node) *graph.Node {
	// These errors are large by nature, and at full weight would drown those that can be mended.
	const weight = 0.05
	rows := nets.Planes(w.Rows, 0, jitter.Shape().Dim(0))
	// Nor may they pass for the data's own noise, where that is learned.
	sigma := []*nets.Weight{v.likelihood.LogSigma}
	fixed := nets.NewScope(s.Graph, sigma, []*graph.Node{graph.StopGradient(s.Node(sigma[0]))})
	return graph.MulScalar(v.likelihood.Surprise(fixed, v.Decode(s, v.Encode(s, graph.Add(rows, jitter))), rows), weight)
}
