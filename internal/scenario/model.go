package scenario

import (
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/learned/train"
)

// decodeModel reads [model], once the source of the data is known.
func (s *Scenario) decodeModel() error {
	if err := s.document.decode("model", &s.Model); err != nil {
		return err
	}
	if s.Model.Cloud != "" {
		s.Model.Cloud = s.resolve("model.cloud", s.Model.Cloud)
	}
	if s.Data != nil && s.Model.Dynamics == train.NoDynamics && s.Data.Rate == 0 && len(s.Data.Inputs) == 0 {
		s.Data.Unordered = true
	}
	return nil
}

// ReadCloud loads the points that the model's cloud names, if it names any. That waits until there is
// training to do, because a trained model holds its cloud and needs no file.
func (s *Scenario) ReadCloud() error {
	if s.Model.Cloud == "" {
		return nil
	}
	numbers, err := recording.ReadNumbers(s.Model.Cloud)
	if err != nil {
		return err
	}
	s.Model.CloudPoints = slices.Collect(slices.Chunk(numbers.Table.Values, numbers.Table.Columns))
	return nil
}
