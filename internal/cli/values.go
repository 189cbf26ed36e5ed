package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/each"
)

// parsedValue is a flag that parses into a variable of any type.
type parsedValue[T any] struct {
	target *T
	parse  func(string) (T, error)
	kind   string
	text   string
}

func (v *parsedValue[T]) Type() string   { return v.kind }
func (v *parsedValue[T]) String() string { return v.text }

func (v *parsedValue[T]) Set(text string) error {
	value, err := v.parse(strings.TrimSpace(text))
	if err == nil {
		*v.target, v.text = value, text
	}
	return err
}

// seconds takes upstream's bare seconds, and Go's durations. Zero is allowed
// only where it can mean "no limit".
func seconds(target *time.Duration, allowZero bool) *parsedValue[time.Duration] {
	parse := func(text string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		duration, err := time.ParseDuration(text)
		if err != nil || duration < 0 || (duration == 0 && !allowZero) {
			return 0, errors.New("want a positive number of seconds, or a duration such as 250ms")
		}
		return duration, nil
	}
	return &parsedValue[time.Duration]{target, parse, "seconds", strconv.FormatFloat(target.Seconds(), 'f', -1, 64)}
}

// count takes a number from 1 to most, and sets the default.
func count(target *int, initial, most int) *parsedValue[int] {
	parse := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > most {
			return 0, fmt.Errorf("want a number from 1 to %d", most)
		}
		return n, nil
	}
	*target = initial
	return &parsedValue[int]{target, parse, "int", strconv.Itoa(initial)}
}

// oneOf takes one of a few words.
func oneOf[T ~string](target *T, choices ...T) *parsedValue[T] {
	parse := func(text string) (T, error) {
		if choice := T(strings.ToLower(text)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("want one of %v", choices)
	}
	return &parsedValue[T]{target, parse, "mode", string(*target)}
}

// complete offers a flag's values to the shell.
func complete[T ~string](cmd *cobra.Command, flag string, values ...T) {
	choices := each.Map(values, func(value T) string { return string(value) })
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
