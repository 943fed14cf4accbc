package export_test

import (
	"fmt"
	"log"
	"os"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/export"
)

func ExampleWrite() {
	model, err := learned.Open("../../assets/models/double-pendulum.doppel")
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "twin")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	if err := export.Write(model, "onnx", folder); err != nil {
		log.Fatal(err)
	}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		fmt.Println(file.Name())
	}
	// Output:
	// decode.onnx
	// encode.onnx
	// start.onnx
	// step.onnx
}
