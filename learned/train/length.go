package train

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/kernel"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// faithfulCodes yields the codes that give the rows back well, or nearly as well as the longest does, the shortest first.
func faithfulCodes(c *pca.Components) iter.Seq[*pca.Code] {
	const faithful, nearly = 0.01, 1.5
	return func(yield func(*pca.Code) bool) {
		for ranks := range slices.Chunk(c.Ranks(), parallel.Ahead()) {
			c.Cut(ranks)
			for _, rank := range ranks {
				if code := c.Code(rank); (code.Misfit < faithful || code.Misfit <= nearly*c.Longest().Misfit) && !yield(code) {
					return
				}
			}
		}
	}
}

// fitPCA chooses the length of the code, unless the model has. A longer code holds more of each row, but
// leaves the rows sparser in its space and its dynamics harder to learn. So each length gets quick dynamics,
// and is judged by its decoded forecasts.
func fitPCA(j *training) (*recipe.Model, error) {
	const earns, patience, fine = 0.7, 1, 4e-4
	if j.model.Latent != 0 {
		return pca.Fit(j.Job, j.model.Latent)
	}
	components, err := pca.Find(j.Job, 0)
	if err != nil {
		return nil, err
	}
	search := &lengthSearch{job: j.Job}
	best := &triedCode{score: math.Inf(1)}
	// take reports whether a code takes the lead.
	take := func(tried *triedCode) bool {
		better := best.Code == nil || tried.score < earns*best.score
		if better {
			best = tried
		}
		return better
	}
	// A linear equation is linear only on the longest code.
	if _, parameters := dataset.SplitInputs(j.Data.Train.Inputs); len(parameters) > 0 {
		if take(search.try(components.Longest(), kernel.Varying)); best.err != nil {
			return nil, best.err
		}
	}
	idle := 0
	done := func() bool {
		return best.score < fine || idle == patience || best.Code != nil && j.Context.Err() != nil
	}
	next, stop := iter.Pull(faithfulCodes(components))
	defer stop()
	for more := true; more && !done(); {
		var codes []*pca.Code
		for more && len(codes) < parallel.Ahead() {
			var code *pca.Code
			if code, more = next(); more {
				codes = append(codes, code)
			}
		}
		tried := make([]*triedCode, len(codes))
		parallel.For(len(codes), func(i int) { tried[i] = search.try(codes[i], oneRowKernel) })
		for ; len(tried) > 0 && !done(); tried = tried[1:] {
			if tried[0].err != nil {
				return nil, tried[0].err
			}
			if idle++; take(tried[0]) {
				idle = 0
			}
		}
	}
	best.Note(j.Job)
	return best.coder, nil
}

// lengthSearch tries codes of a job's table. Several may be tried at once.
type lengthSearch struct {
	job *recipe.Job
	// rows judges decoded forecasts. It takes its scales from any code's model, as they all have the same.
	rows    *recipe.Table
	rowsErr error
	once    sync.Once
}

// triedCode is a code with its model, and the error of its decoded forecasts under some dynamics.
type triedCode struct {
	*pca.Code
	coder *recipe.Model
	score float64
	err   error
}

func (s *lengthSearch) try(code *pca.Code, dynamics func(*recipe.Job, *recipe.Table) *recipe.Entry) *triedCode {
	name := "a code of " + words.Count(code.Rank, "number")
	j, t := s.job.Sub(name), &triedCode{Code: code, score: 1}
	j.Announce("trying " + name)
	if t.coder, t.err = code.Model(); t.err != nil {
		return t
	}
	s.once.Do(func() { s.rows, s.rowsErr = recipe.NewField(j.Data, t.coder.Header.Outputs, fieldRows) })
	if t.err = s.rowsErr; t.err != nil {
		return t
	}
	if e := quickly(dynamics, j, *t.coder.Codes); e != nil {
		// Where all lose track in the end, it is short forecasts that tell them apart.
		decoded := s.rows.Enter(t.coder.With(e.Model))
		t.score, t.coder.Reached = math.Sqrt(decoded.Error()*nearError(s.rows, decoded)), e.Error()
	}
	return t
}

func oneRowKernel(j *recipe.Job, t *recipe.Table) *recipe.Entry {
	e, _ := kernel.Fit(j, t, kernel.Settings{Lags: 1}) // With no entry, the code has no score.
	return e
}

// quickly fits dynamics to a field's code with none of their costlier steps. It is nil if there are none.
func quickly(dynamics func(*recipe.Job, *recipe.Table) *recipe.Entry, j *recipe.Job, codes dataset.Split) *recipe.Entry {
	table, err := recipe.NewTable(codes, true, fieldRows)
	if err != nil || !table.Judge.HasTrials() {
		return nil
	}
	table.Quick = true
	return dynamics(j.On(codes), table)
}
