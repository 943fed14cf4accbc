// Hostloop is the smallest host of a twin: it lets a learned pendulum go from half a radian, and
// prints its swing.
//
//	go run ./examples/hostloop assets/models/driven-pendulum.doppel
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/doppel/doppel/learned"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: hostloop MODEL")
	}
	if err := swing(os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func swing(w io.Writer, path string) error {
	model, err := learned.Open(path)
	if err != nil {
		return err
	}
	twin := model.NewTwin()
	row, torque := []float64{0.5, 0}, []float64{0} // a row is the angle and its rate
	if err := twin.Reset(row); err != nil {
		return err
	}
	for tick := 1; tick <= 60; tick++ {
		if err := twin.Step(1.0/60, torque); err != nil {
			return err
		}
		if err := twin.Output(row); err != nil {
			return err
		}
		fmt.Fprintf(w, "%.3f s %7.3f rad\n", float64(tick)/60, row[0])
	}
	return nil
}
