package recipe

// meter is how far a job has come. The reporter's mutex guards it.
type meter struct {
	// share is the job's part in its parent's progress, or 0 if its costs count as the parent's own.
	share float64
	// done runs from 0 to 1, and a unit of cost adds pace to it.
	done, pace float64
}

// Share gives a new sub-job a share, from 0 to 1, of its parent's progress, and returns it.
// It then says for itself what it expects.
func (j *Job) Share(share float64) *Job {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.share = share
	return j
}

// Left is the share of the job's progress that is still to come.
func (j *Job) Left() float64 {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return 1 - j.done
}

// Expect says what the job's remaining work will cost, in the units of [fit.Task.Cost]. A recipe may
// say so again as it learns more: progress then changes its pace, and never falls. It has no effect
// in a sub-job that has no share.
func (j *Job) Expect(cost float64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if cost > 0 {
		j.pace = (1 - j.done) / cost
	}
}

// Spend counts work that is not a task as done. Any goroutine may call it.
func (j *Job) Spend(cost float64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	b := j.branch
	for b.share == 0 && b.parent != nil {
		b = b.parent
	}
	b.advance(cost * b.pace)
}

// SkipTo counts work that has proved needless as done, so that the job's progress is at least a share, from 0 to 1.
func (j *Job) SkipTo(done float64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.share > 0 {
		j.advance(max(0, done-j.done))
	}
}

// Finish counts what is left of the job's share as done.
func (j *Job) Finish() { j.SkipTo(1) }

func (b *branch) advance(by float64) {
	for ; b != nil; b = b.parent {
		if b.share > 0 {
			by = min(by, 1-b.done)
			b.done += by
			by *= b.share
		}
	}
}
