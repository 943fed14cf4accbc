package vae

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
)

const (
	// trialShare is the share of a full training that a trial gets.
	trialShare = 0.1
	// earns is the share of the error that a larger or less simple model must get below to be chosen.
	earns = 0.8
	// faithfulError is a reconstruction error, as a share of the spread, that needs no larger code.
	faithfulError = 0.03
)

// Fit is the recipe for one kind of VAE.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	t, err := reduction.Read(j, o.Dynamics)
	if err != nil {
		return nil, err
	}
	c, err := Choose(j, t, o)
	if err != nil {
		return nil, err
	}
	v, err := c.Train()
	if err != nil {
		return nil, err
	}
	return v.Finish()
}

// Choice is a search, by short trials, for what a job's model leaves open.
type Choice struct {
	job       *recipe.Job
	data      *reduction.Snapshots
	alignment *alignment
	best      design
	// Score is the best design's long-run error after its trial, or 0 if nothing was open.
	Score float64
}

// Choose settles the kind of dynamics and the length of the code, where o does not.
func Choose(j *recipe.Job, t *reduction.Snapshots, o Options) (*Choice, error) {
	kinds, sizes := []string{dynamics.None}, []int{o.Latent}
	if t.Moving {
		kinds = o.kinds()
	}
	if o.Description() == "" {
		sizes = triedSizes(t)
	}
	trials := len(kinds) + len(sizes) - 1
	j.Expect(vaeCost * (1 + trialShare*float64(trials-1)))

	c := &Choice{job: j, data: t}
	space := o.LatentSpace
	space.Latent = sizes[len(sizes)/2]
	middle, err := design{encoderKind: o.Encoder, width: o.Width, settings: o.Settings, dynamicsKind: kinds[0]}.on(space)
	if err != nil {
		return nil, err
	}
	c.best, c.alignment = middle, newAlignment(j, t, middle.manifold)
	if len(kinds) > 1 {
		var designs []design
		for _, middle.dynamicsKind = range kinds {
			designs = append(designs, middle)
		}
		if err := c.compare(slices.DeleteFunc(designs, func(d design) bool { return d.suits(t) != nil })); err != nil {
			return nil, err
		}
	}
	if len(sizes) > 1 {
		designs := make([]design, len(sizes))
		for i, size := range sizes {
			if designs[i], err = c.best.on(LatentSpace{Latent: size}); err != nil {
				return nil, err
			}
		}
		err = c.compare(designs)
	}
	return c, err
}

// triedSizes are the candidates for n where a model's latent space is an unnamed Rⁿ. An autoencoder
// alone must have fewer than the data, or it would learn nothing.
func triedSizes(t *reduction.Snapshots) []int {
	width := t.Train.Rows.Width
	if t.Moving {
		return slices.Compact([]int{min(2, width), min(4, width), min(8, width)})
	}
	return slices.DeleteFunc([]int{1, 2, 3, 4, 8, 16}, func(n int) bool { return n > 1 && n >= width })
}

// compare gives each design a trial, and keeps the first that no later one clearly beats.
func (c *Choice) compare(designs []design) error {
	c.Score = math.Inf(1)
	for _, d := range designs {
		v, err := startVAE(c.job, c.data, d, c.alignment)
		if errors.Is(err, errTooShort) {
			continue
		} else if err != nil {
			return err
		}
		if err := v.learn(c.job, "trying the "+v.String(), trialShare, nil); err != nil {
			return err
		}
		score, err := v.LongRun()
		if err != nil {
			return err
		}
		if score < earns*c.Score {
			c.best, c.Score = d, score
		}
		if !c.data.Moving && score < faithfulError {
			break
		}
	}
	c.job.Note(fmt.Sprintf("short trials favour %s with dynamics %q (held-out error %.2g of the spread)", c.best.description, c.best.dynamicsKind, c.Score))
	return nil
}
