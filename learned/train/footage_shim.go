package train

import (
	"context"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

func quietFootage(ctx context.Context, framing *frame.Framing) *footage {
	return &footage{job: &job{ctx: ctx, trainer: &fit.Trainer{}}, framing: framing}
}

func scan(ctx context.Context, framing *frame.Framing, all []reel, newVisitor func() (func(int, []float32), func())) error {
	return quietFootage(ctx, framing).scan("", all, func(i int, picture []float32) {
		visit, done := newVisitor()
		visit(i, picture)
		done()
	})
}

func measure(ctx context.Context, framing *frame.Framing, set dataset.Set, fn mapping) (*fit.Table, error) {
	return quietFootage(ctx, framing).measure(set, fn)
}
