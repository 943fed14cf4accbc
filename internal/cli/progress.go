package cli

import (
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/doppel/doppel/learned/train"
)

const (
	barSteps = 1000
	// A log gets a line at this interval, and one for each new stage.
	logEvery = 15 * time.Second
)

// progress shows how long work is going: as a bar on a terminal, and as occasional lines in a log.
type progress struct {
	console *console
	bar     *progressbar.ProgressBar // nil in a log
	began   time.Time
	// steady says that all parts of the work take about as long, so that the time left can be told. That of a
	// training cannot, since each result decides what is tried next.
	steady bool

	mutex    sync.Mutex
	latest   train.Progress
	shown    float64 // the most that has been done, so that the display never falls
	logged   time.Time
	stopping sync.Once
}

func newProgress(c *console) *progress {
	p := &progress{console: c, began: time.Now()}
	if file, ok := c.messages.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(12),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
				progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionThrottle(100*time.Millisecond))
		}
	}
	return p
}

// report may be called from any goroutine.
func (p *progress) report(now train.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.console.ctx.Err() != nil {
		// Cancelled work hurries through the stages that are left, which is no progress.
		p.stopping.Do(func() {
			p.clear()
			p.console.say("stopping; a second Ctrl-C quits at once")
		})
		return
	}
	if now.Note != "" {
		p.clear()
		p.console.say("%s", now.Note)
	}
	if now.Stage == "" {
		return
	}
	newStage := now.Stage != p.latest.Stage
	p.latest, p.shown = now, min(1, max(p.shown, now.Done))
	switch {
	case p.bar != nil:
		p.bar.Describe(p.describe())
		// A full bar draws no more. A failure to draw is no reason to stop the work.
		_ = p.bar.Set(min(barSteps-1, int(p.shown*barSteps)))
	case newStage || time.Since(p.logged) > logEvery:
		p.console.say("%3.0f%% %s", 100*p.shown, p.describe())
		p.logged = time.Now()
	}
}

func (p *progress) describe() string {
	text := p.latest.Stage
	if !math.IsNaN(p.latest.HeldOut) {
		text += fmt.Sprintf(", held-out %.3g", p.latest.HeldOut)
	}
	switch spent := time.Since(p.began); {
	case spent < time.Second:
	case p.steady && p.shown > 0:
		text += fmt.Sprintf(", %v left", time.Duration(float64(spent)*(1-p.shown)/p.shown).Round(time.Second))
	default:
		text += fmt.Sprintf(", %v so far", spent.Round(time.Second))
	}
	return text
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// close takes the bar away, and returns the share of the work that was done.
func (p *progress) close() float64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.clear()
	return p.shown
}
