package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// trialShare is the share of a full training that a trial gets.
	trialShare = 0.1
	// earns is the share of the error that a larger or less simple model must get below to be chosen.
	earns = 0.8
	// faithfulError is a reconstruction error, as a share of the spread, that needs no larger code.
	faithfulError = 0.03
)

// triedDynamics are the candidates where a model names none, simplest first.
var triedDynamics = []string{decayDynamics, linearDynamics, neuralODEDynamics, secondOrder}

// fitVAE is the recipe for one kind of VAE.
func fitVAE(encoder string) recipe {
	return func(j *job) (*draft, error) {
		t, err := readSnapshots(j)
		if err != nil {
			return nil, err
		}
		c, err := chooseDesign(j, t, encoder)
		if err != nil {
			return nil, err
		}
		v, err := trainVAE(j, t, c.best, c.guide)
		if err != nil {
			return nil, err
		}
		return v.finish()
	}
}

// choice is a search, by short trials, for what a job's model leaves open.
type choice struct {
	job   *job
	data  *snapshots
	guide *guide
	best  design
	// score is the best design's long-run error after its trial, or 0 if nothing was open.
	score float64
}

func chooseDesign(j *job, t *snapshots, encoder string) (*choice, error) {
	kinds, sizes := []string{cmp.Or(j.model.Dynamics, NoDynamics)}, []int{j.model.Latent}
	if t.moving && j.model.Decay > 0 && j.model.Dynamics == "" {
		kinds = []string{decayDynamics}
	} else if t.moving && j.model.Dynamics == "" {
		kinds = triedDynamics
	}
	if j.model.description() == "" {
		sizes = triedSizes(t)
	}
	trials := len(kinds) + len(sizes) - 1
	j.trainer.Expect(vaeCost * (1 + trialShare*float64(trials-1)))

	c := &choice{job: j, data: t}
	space := j.model.LatentSpace
	space.Latent = sizes[len(sizes)/2]
	middle, err := design{encoderKind: encoder, dynamicsKind: kinds[0]}.on(space)
	if err != nil {
		return nil, err
	}
	c.best, c.guide = middle, newGuide(j, t, middle.manifold)
	if len(kinds) > 1 {
		var designs []design
		for _, middle.dynamicsKind = range kinds {
			designs = append(designs, middle)
		}
		if err := c.race(slices.DeleteFunc(designs, func(d design) bool { return d.suits(t) != nil })); err != nil {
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
		err = c.race(designs)
	}
	return c, err
}

// triedSizes are the candidates for n where a model's latent space is an unnamed Rⁿ. An autoencoder
// alone must have fewer than the data, or it would learn nothing.
func triedSizes(t *snapshots) []int {
	width := t.train.rows.Width
	if t.moving {
		return slices.Compact([]int{min(2, width), min(4, width), min(8, width)})
	}
	return slices.DeleteFunc([]int{1, 2, 3, 4, 8, 16}, func(n int) bool { return n > 1 && n >= width })
}

// race gives each design a trial, and keeps the first that no later one clearly beats.
func (c *choice) race(designs []design) error {
	c.score = math.Inf(1)
	for _, d := range designs {
		v, err := startVAE(c.job, c.data, d, c.guide)
		if errors.Is(err, errTooShort) {
			continue
		} else if err != nil {
			return err
		}
		if err := v.learn(c.job, "trying the "+v.String(), trialShare, nil); err != nil {
			return err
		}
		score, err := v.longRun()
		if err != nil {
			return err
		}
		if score < earns*c.score {
			c.best, c.score = d, score
		}
		if !c.data.moving && score < faithfulError {
			break
		}
	}
	c.job.note(fmt.Sprintf("short trials favour %s with dynamics %q (held-out error %.2g of the spread)", c.best.description, c.best.dynamicsKind, c.score))
	return nil
}
