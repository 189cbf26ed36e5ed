package hive

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

const defaultSyncLoopMillis = 10

// Settings are what Hive tells a simulator.
type Settings struct {
	URL         string
	Parallelism int
	// Pattern is in the form of --sim.limit. Empty selects every test.
	Pattern string
	// SyncLoopMillis is passed on to the clients, unless it is zero.
	SyncLoopMillis uint
}

// FromEnvironment reports whether assay runs under Hive. The URL is set even
// with an error, so that Hive can be told of it.
func FromEnvironment() (Settings, bool, error) {
	url := os.Getenv("HIVE_SIMULATOR")
	if url == "" {
		return Settings{}, false, nil
	}
	parallelism, badParallelism := number("HIVE_PARALLELISM", 1)
	syncLoop, badSyncLoop := number("HIVE_SYNC_LOOP_INTERVAL_MS", defaultSyncLoopMillis)
	// The image's entrypoint sets this for a second run, which only reports the first one's end.
	var died error
	if status := os.Getenv("ASSAY_HIVE_DIED_WITH"); status != "" {
		died = fmt.Errorf("assay crashed or was killed, with exit status %s: see the simulator's log", status)
	}
	return Settings{
		URL:            url,
		Parallelism:    max(int(parallelism), 1),
		Pattern:        testPattern(os.Getenv("HIVE_TEST_PATTERN")),
		SyncLoopMillis: syncLoop,
	}, true, errors.Join(died, badParallelism, badSyncLoop)
}

func number(variable string, unset uint) (uint, error) {
	text := strings.TrimSpace(os.Getenv(variable))
	if text == "" {
		return unset, nil
	}
	value, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return unset, fmt.Errorf("%s is %q: want a number from 0 to 65535", variable, text)
	}
	return uint(value), nil
}

// testPattern turns hivesim's case-blind "suite/test" into a pattern of test
// ids. Ids hold slashes too, so the first part counts as a suite only if it is
// empty or matches the whole of this suite's name.
func testPattern(pattern string) string {
	suite, test, _ := strings.Cut(pattern, "/")
	// A slash inside brackets leaves no regexp before it, and so no match.
	if ours, _ := regexp.MatchString("(?i)^(?:"+suite+")$", SuiteName); !ours && suite != "" {
		return pattern
	}
	if test == "" || strings.HasPrefix(test, "id:") {
		return test
	}
	// A wildcard matches the name by chance, so the other reading still holds.
	return pattern + "|(?i:" + test + ")"
}
