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

// Uses is what a recipe accepts of the table [model], given its other settings and the data.
// Anything else is refused before training begins, so that no setting is silently ignored.
type Uses struct {
	// Dynamics lists the values that the key dynamics may have.
	Dynamics []string
	// Keys lists the other keys that the recipe reads.
	Keys []string
}

// Add declares keys, if they are used.
func (u *Uses) Add(used bool, keys ...string) {
	if used {
		u.Keys = append(u.Keys, keys...)
	}
}
