// Package fit minimises losses written as GoMLX graphs: the loop, the optimizer, the choice of
// checkpoint, the journal, and the devices that they run on.
package fit

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Task is one optimisation.
type Task struct {
	// Stage says what is being learned.
	Stage string
	// Cost is roughly how many seconds the task takes on two cores. Only progress reports use it.
	Cost float64
	// Weights are what changes. Any other weight that a loss uses is frozen.
	Weights []*nets.Weight
	// Rate is the peak learning rate. It warms up, and then falls to zero over all the phases.
	Rate float64
	// Decay shrinks each matrix by this share of the learning rate at every step.
	Decay  float64
	Phases []Phase
	// HeldOut scores the present values of Weights on validation data; lower is better. The task
	// ends with the weights that scored best, which may be those that it began with.
	HeldOut func() float64
	// Checkpoint, if set, is told the share of the task that is done each time the weights are scored.
	Checkpoint func(done float64)
	// Report, if set, is told that share and the latest held-out score a few times a second.
	// The weights are up to date while it runs.
	Report func(done, heldOut float64)
}

// Phase is a stretch of a task with one loss, such as rollouts of one length.
type Phase struct {
	// Steps is the number of updates, before the trainer's effort multiplies it.
	Steps int
	// Batch is the number of samples in an update.
	Batch int
	// Shards is how many equal parts of a batch run side by side on the CPU, or 0 for two. It does not depend on
	// the cores, and so neither does the result. Each copies the weights and their gradients,
	// so it should have a few tenths of a millisecond of work at least.
	Shards int
	// Objective makes the loss for a number of samples.
	Objective func(samples int) Objective
}

// Objective is a loss, and the way to draw the data that it is computed on.
type Objective struct {
	Feeds []Feed
	// Draw fills a slot for each feed. progress runs from 0 to 1 over the task. Draw is called
	// from several goroutines at once, and takes all its randomness from rng. The slots hold some
	// earlier batch, so it must set the same values at every call.
	Draw func(rng *rand.Rand, progress float64, slots []Slot)
	// Loss is a scalar, the mean over the samples, given a node for each feed.
	Loss func(s *nets.Scope, feeds []*graph.Node) *graph.Node
}

// Feed is an argument of a loss. With a Table, it is made of rows of that table, one after
// another, and the table stays on the device.
type Feed struct {
	Shape []int
	Table *numeric.Table
}

// Slot is where Draw puts a feed: Rows if the feed has a table, and Values if not.
type Slot struct {
	Values []float32
	Rows   []int32
}

// rows is the number of table rows that make up the feed.
func (f Feed) rows() int { return tape.Size(f.Shape) / f.Table.Width }
