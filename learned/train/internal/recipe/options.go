package recipe

import (
	"fmt"
	"slices"
	"strings"
)

// OneOf checks a setting that is a name, or empty for the default.
func OneOf(key, value string, names []string) error {
	if value == "" || slices.Contains(names, value) {
		return nil
	}
	return fmt.Errorf("%s is %q: choose from %s", key, value, strings.Join(names, ", "))
}

// Within checks a setting that is a positive number, or 0 for the default.
func Within[T int | float64](key string, value, most T) error {
	if value >= 0 && value <= most {
		return nil
	}
	return fmt.Errorf("%s is %v: give a number from 0 to %v", key, value, most)
}

// Or is a setting's value, or its default if it was not given.
func Or[T int | float64](setting *T, byDefault T) T {
	if setting == nil {
		return byDefault
	}
	return *setting
}

// NoEncoder is the encoder of a table whose rows are its codes.
const NoEncoder = "none"

// The largest settings that any recipe accepts.
const (
	MaxWidth   = 1024
	MaxHorizon = 64
	MaxPenalty = 1e6
)
