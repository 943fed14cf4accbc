package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/scenario"
)

const scenarioExtension = ".toml"

func isScenarioFile(path string) bool {
	return strings.EqualFold(filepath.Ext(path), scenarioExtension)
}

type newCmd struct {
	Name string `arg:"" help:"The scenario's name. It is written to NAME.toml."`
}

func (cmd *newCmd) Run(c *console) error {
	path := cmd.Name
	if err := checkOutput(path); err != nil {
		return err
	}
	if !isScenarioFile(path) {
		path = filepath.Clean(path) + scenarioExtension
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists", path)
	}
	if err := atomicfile.WriteBytes(path, []byte(scenario.Starter)); err != nil {
		return err
	}
	c.say("wrote %s: edit it, then run doppel train %[1]s", path)
	return nil
}
