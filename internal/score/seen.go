package score

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const (
	seenNote = "seen"
	// mostPrints bounds the fingerprints that a model carries.
	mostPrints = 2048
	// A fingerprint covers the shortest stretch of rows in which printChanges values change, so that
	// rest, or a coarse sensor's flicker, does not match by chance. A new frame counts as frameChanges.
	printChanges, frameChanges = 16, 4
)

// seen tells the rows that a model was trained on by their content, whatever their file is called.
type seen struct {
	// Prints are the smallest fingerprints, in order: all of those up to Limit.
	Prints []uint32 `json:"prints"`
	Limit  uint32   `json:"limit"`
}

// WithFingerprints is model carrying what [TrainedOn] needs to know recordings again.
func WithFingerprints(ctx context.Context, model *learned.Model, recordings dataset.Set) (*learned.Model, error) {
	read, err := model.Reduce(ctx, recordings)
	if err != nil {
		return nil, err
	}
	if recordings.HasFrames() {
		read = Affordable(recordings)
	}
	prints, err := fingerprints(ctx, read)
	if err != nil {
		return nil, err
	}
	slices.Sort(prints)
	s := seen{slices.Compact(prints), math.MaxUint32}
	if len(s.Prints) > mostPrints {
		s.Prints, s.Limit = s.Prints[:mostPrints], s.Prints[mostPrints-1]
	}
	text, err := json.Marshal(s)
	return model.WithNote(seenNote, text), err
}

// TrainedOn estimates the share of set's rows or frames that were among model's own recordings. It is 0
// for a model that did not pass through [WithFingerprints].
func TrainedOn(ctx context.Context, model *learned.Model, set dataset.Set) (float64, error) {
	text := model.Note(seenNote)
	if text == nil {
		return 0, nil
	}
	var s seen
	if err := json.Unmarshal(text, &s); err != nil {
		return 0, fmt.Errorf("the model's fingerprints of its training data are damaged: %w", err)
	}
	set, err := model.Reduce(ctx, set)
	if err != nil {
		return 0, err
	}
	prints, err := fingerprints(ctx, set)
	if err != nil {
		return 0, err
	}
	sampled, found := 0, 0
	for _, p := range prints {
		if p <= s.Limit {
			sampled++
		}
		if _, ok := slices.BinarySearch(s.Prints, p); ok {
			found++
		}
	}
	// Runs of one rig can share a few stretches, such as a clean start from rest.
	const coincidence = 0.02
	if share := float64(found) / float64(max(1, sampled)); share > coincidence {
		return min(1, share), nil
	}
	return 0, nil
}

// fingerprints has one for each row of set that ends a stretch with enough changes. They leave out
// times and inputs, which depend on how a file is read.
func fingerprints(ctx context.Context, set dataset.Set) ([]uint32, error) {
	all := make([][]uint32, len(set.Runs))
	err := inParallel(ctx, len(all), func(ctx context.Context, r int) error {
		sums, changes, err := checksums(ctx, set.Runs[r])
		all[r] = stretchPrints(sums, changes)
		return err
	})
	return slices.Concat(all...), err
}

// checksums has one for each row or frame of run, and how many of its values differ from the last one's.
func checksums(ctx context.Context, run dataset.Run) (sums []uint32, changes []int, err error) {
	changes = make([]int, run.Len())
	if run.Frames != nil {
		for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return nil, nil, err
			}
			sum := uint32(0)
			for y := range frame.Rect.Dy() {
				sum = crc32.Update(sum, crc32.IEEETable, frame.Pix[y*frame.Stride:][:4*frame.Rect.Dx()])
			}
			if i := len(sums); i > 0 && sum != sums[i-1] {
				changes[i] = frameChanges
			}
			sums = append(sums, sum)
		}
		return sums, changes, nil
	}
	var bytes []byte
	for i := range run.Len() {
		bytes = bytes[:0]
		for c, v := range run.Outputs.Row(i) {
			if math.IsNaN(v) {
				continue
			}
			bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(float32(v)))
			if i > 0 && v != run.Outputs.Row(i - 1)[c] {
				changes[i]++
			}
		}
		sums = append(sums, crc32.ChecksumIEEE(bytes))
	}
	return sums, changes, nil
}

// stretchPrints hashes each stretch that ends on a change. A run too short for one has a print of its whole.
func stretchPrints(sums []uint32, changes []int) (prints []uint32) {
	bytes := make([]byte, 0, 4*len(sums))
	from, changed := 0, 0 // changed counts within rows from+1 to i
	for i, sum := range sums {
		bytes = binary.LittleEndian.AppendUint32(bytes, sum)
		changed += changes[i]
		for from < i && changed-changes[from+1] >= printChanges {
			from++
			changed -= changes[from]
		}
		if changes[i] > 0 && changed >= printChanges || i == len(sums)-1 && prints == nil && changed > 0 {
			prints = append(prints, crc32.ChecksumIEEE(bytes[4*from:]))
		}
	}
	return prints
}
