package hive

import (
	"slices"
	"testing"

	"assay/internal/wirex/fixture"
)

func TestFromEnvironment(t *testing.T) {
	const url = "http://127.0.0.1:3000"
	for _, c := range []struct {
		name, url, parallelism, syncLoop string
		want                             Settings
		fails                            bool
	}{
		{name: "outside Hive", parallelism: "many"},
		{name: "defaults", url: url, want: Settings{URL: url, Parallelism: 1, SyncLoopMillis: 10}},
		{name: "set", url: url, parallelism: "8", syncLoop: "50", want: Settings{URL: url, Parallelism: 8, SyncLoopMillis: 50}},
		{name: "zeros", url: url, parallelism: "0", syncLoop: "0", want: Settings{URL: url, Parallelism: 1}},
		{name: "no number", url: url, syncLoop: "10ms", want: Settings{URL: url, Parallelism: 1, SyncLoopMillis: 10}, fails: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("HIVE_SIMULATOR", c.url)
			t.Setenv("HIVE_PARALLELISM", c.parallelism)
			t.Setenv("HIVE_SYNC_LOOP_INTERVAL_MS", c.syncLoop)
			t.Setenv("HIVE_TEST_PATTERN", "")
			got, underHive, err := FromEnvironment()
			if got != c.want || underHive != (c.url != "") || (err != nil) != c.fails {
				t.Errorf("got %+v, %t, %v; want %+v", got, underHive, err, c.want)
			}
		})
	}
}

func TestPatternSelects(t *testing.T) {
	const blob, call, long = "tests/cancun/blob.py::test_a[x]", "tests/prague/call.py::test_b[x]", "built-in::long"
	all := []string{blob, call, long}
	for pattern, want := range map[string][]string{
		"":                    all,
		"/":                   all,
		".*":                  all,
		"wirex":               all,
		"WIREX/":              all,
		"wirex/BLOB":          {blob},
		"/LONG":               {long},
		".*/long":             {long},
		"wirex/prague/call":   {call},
		"wirex/id:" + blob:    {blob},
		"id:" + blob:          {blob},
		"tests/cancun/":       {blob},
		"e/call":              {call},
		"(cancun/b|prague/c)": {blob, call},
		"[^/]*::long":         {long},
		".*long|.*/cancun/.*": {blob, long},
		"BLOB":                nil,
		"other-suite/blob":    nil,
	} {
		var selection fixture.Selection
		if err := selection.LimitTo(testPattern(pattern)); err != nil {
			t.Fatalf("%q: %v", pattern, err)
		}
		var got []string
		for _, entry := range selection.Apply([]*fixture.Entry{{ID: blob}, {ID: call}, {ID: long}}) {
			got = append(got, entry.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q selects %q, want %q", pattern, got, want)
		}
	}
}
