package band

import (
	"math/rand/v2"

	"github.com/doppel/doppel/internal/parallel"
)

// shard is a part of the trials, with findings of its own.
type shard struct {
	*calibration
	// It takes trial number index, and every count'th after that.
	index, count int
	random       *rand.Rand
}

func (s shard) takes(trial int) bool { return trial%s.count == s.index }

// inShards has work done for each shard, on all cores, and gathers their findings in order.
func (c *calibration) inShards(work func(shard) error) error {
	// Every other trial has more to do, so the count is odd. Each shard keeps several whole rows.
	const most, mostValues = 15, 1 << 21
	shards := make([]shard, min(most, mostValues/c.Shown|1))
	c.clearFindings()
	err := parallel.Try(len(shards), func(i int) error {
		own := *c
		if own.clearFindings(); c.NewShow != nil {
			own.show = c.NewShow()
		}
		shards[i] = shard{&own, i, len(shards), rand.New(rand.NewPCG(1, uint64(i)))}
		return work(shards[i])
	})
	if err != nil {
		return err
	}
	for _, s := range shards {
		c.gather(s.calibration)
	}
	return nil
}

func (c *calibration) clearFindings() {
	c.heldOut, c.whole, c.frozen, c.fits = c.newSamples(), c.newSamples(), c.newSamples(), c.newSamples()
	c.starts, c.distances, c.short = nil, nil, nil
	for range c.histories[1:] {
		c.short = append(c.short, c.newSamples())
	}
	if len(c.sizes) < c.Shown {
		c.profile = newProfile(c.Shown)
	}
}

// gather adds the findings of a shard.
func (c *calibration) gather(from *calibration) {
	all := func(c *calibration) []samples {
		return append([]samples{c.heldOut, c.whole, c.frozen, c.fits}, c.short...)
	}
	for i, into := range all(c) {
		for g, pools := range all(from)[i] {
			for k, pool := range pools {
				for _, one := range pool {
					one.start += int32(len(c.starts))
					into[g][k] = append(into[g][k], one)
				}
			}
		}
	}
	c.starts, c.distances = append(c.starts, from.starts...), append(c.distances, from.distances...)
	for i, v := range from.profile {
		sum := &c.profile[i]
		sum.model, sum.frozen, sum.count = sum.model+v.model, sum.frozen+v.frozen, sum.count+v.count
	}
}
