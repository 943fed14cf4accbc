// Package learned runs a trained model inside a host program's own loop.
//
//	model, err := learned.Open("pendulum.doppel")
//	if err != nil {
//		log.Fatal(err)
//	}
//	twin := model.NewTwin()
//	if err := twin.Reset([]float64{0.5, 0}); err != nil { // angle and rate
//		log.Fatal(err)
//	}
//	output := make([]float64, model.Info().OutputLen)
//	for range 60 {
//		if err := twin.Step(1.0/60, nil); err != nil {
//			log.Fatal(err)
//		}
//		twin.Output(output)
//		fmt.Println(output)
//	}
//
// A [Model] is immutable and safe to share. Each goroutine makes its own [Twin] or [Batch], whose
// methods, apart from [Twin.Follow] and [Twin.NewProbes], never allocate, lock or start a goroutine
// unless they fail. A call that fails leaves the state as it was.
//
// Outputs and inputs are in the recording's column order and units, and times are in seconds.
// The outputs of a model of frames are its pixels: row by row, RGB from 0 to 1, at the
// recording's size.
package learned
