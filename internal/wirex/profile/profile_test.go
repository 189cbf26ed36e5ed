package profile_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

func load(t *testing.T, text string) (*profile.Profile, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return profile.Catalog.Load(path)
}

const minimal = `name: mine
run:
  - --ports={{.Port "p2p"}},{{.Port "http"}},{{.Port "engine"}},{{.Port "p2p"}}
`

func TestTemplates(t *testing.T) {
	mine := must(load(t, minimal+`  - "{{with .SyncLoopMillis}}--loop={{.}}{{end}}"
init: [init, "{{.Genesis}}"]
env: {CHAIN: "{{.ChainID}}"}
files: {note: "{{.DataDir}}"}
`))(t)
	layout, dir := layOut(t, mine, genesisOf(t, "Paris"), 0)
	got := slices.Concat(layout.Init, layout.Run, layout.Env, []string{read(t, dir, "note"), layout.HTTPURL, layout.EngineURL})
	ports := layout.Vars.Ports
	want := []string{
		"init", filepath.Join(dir, "genesis.json"), fmt.Sprintf("--ports=%d,%d,%d,%[1]d", ports["p2p"], ports["http"], ports["engine"]), "CHAIN=1",
		filepath.Join(dir, "data"), fmt.Sprint("http://127.0.0.1:", ports["http"]), fmt.Sprint("http://127.0.0.1:", ports["engine"]),
	}
	if distinct := slices.Compact(slices.Sorted(maps.Values(ports))); !slices.Equal(got, want) || len(distinct) != 3 {
		t.Errorf("got %q and the ports %v, want %q", got, ports, want)
	}
}

func TestExtends(t *testing.T) {
	mine := must(load(t, `name: patched
extends: nethermind
extra_args: [--log=debug]
env: {EXTRA: "1"}
lacks: []
genesis:
  transitions:
    Bogota: [eip7805]
quirks:
  no_pre_merge: ""
`))(t)
	base := must(profile.Catalog.Builtin("nethermind"))(t)
	if mine.Name != "patched" || mine.Binary != "nethermind" || mine.HiveName != "nethermind" {
		t.Errorf("names: %q, %q, %q", mine.Name, mine.Binary, mine.HiveName)
	}
	layout, _ := layOut(t, mine, genesisOf(t, "Paris"), 0)
	if !slices.Equal(mine.Run, base.Run) || layout.Run[len(layout.Run)-1] != "--log=debug" {
		t.Errorf("run: %q", layout.Run)
	}
	if len(mine.Env) != len(base.Env)+1 || len(mine.Genesis.Transitions) != len(base.Genesis.Transitions)+1 || !mine.Quirks.IgnoresAccessLists {
		t.Errorf("the mappings are not merged: %+v", mine)
	}
	for _, name := range []string{"London", "Bogota"} {
		rules := must(network.Parse(name))(t)
		if mine.Unsupported(&rules) != "" || base.Unsupported(&rules) == "" {
			t.Errorf("%s must be lifted for the extension alone", name)
		}
	}
}

func TestEditorsDoNotChangeAProfile(t *testing.T) {
	const text = minimal + "files:\n  config: |\n    a\n    b\nlacks: [Osaka]\n"
	want := must(load(t, text))(t)
	for name, variant := range map[string]string{
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":              "\ufeff" + text,
		"comments":         "# Mine.\n\n" + strings.Replace(text, "mine", "mine # A name.", 1) + "# The end.",
		"document markers": "---\n" + text + "---\n",
		"letter case":      strings.Replace(text, "Osaka", "osaka", 1),
	} {
		if got, err := load(t, variant); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", "empty"},
		{"run: [x]", `"name"`},
		{"name: mine", `"run"`},
		{"name: mine\nextends: parity", `"extends": no profile is named "parity"`},
		{"name: mine\nrun: [x]", "its p2p port"},
		{minimal + "program: x", "line 4: field program"},
		{minimal + "quirks:\n  slow: true", "line 5: field slow"},
		{minimal + "name: again", "line 4"},
		{minimal + "init: x", "line 4"},
		{minimal + "\tinit: []", "line "},
		{minimal + "lacks: [Atlantis]", `line 4: unknown fork "Atlantis"`},
		{minimal + "lacks_networks: {AToB: why}", `line 4: unknown network "AToB"`},
		{minimal + "---\nname: other", "line 4: a file holds one profile"},
		{minimal + "---\n[", "line "},
		{minimal + `  - "{{.Datadir}}"`, "Datadir"},
		{minimal + `  - "{{.Dir"`, `in "{{.Dir"`},
		{minimal + "files: {../x: y}", `"../x" must be a plain name`},
		{minimal + "files: {genesis.json: y}", `"genesis.json" is one that assay uses`},
		{minimal + "genesis: {style: toml}", `style "toml"`},
		{minimal + "genesis: {style: parity}", `"transitions"`},
		{minimal + "genesis: {transitions: {London: [eip1559]}}", `"transitions"`},
		{minimal + "genesis: {config: {address: 0xabc}}", `"address" is not JSON`},
		{minimal + "quirks: {refusal_log: bad}", `"refusal_log" needs a group`},
		{minimal + "quirks: {refusal_log: (bad}", "`(bad`"},
	} {
		_, err := load(t, test.text)
		if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "mine.yaml") {
			t.Errorf("%q: got %v, want the file's name and %q", test.text, err, test.want)
		}
	}
}
