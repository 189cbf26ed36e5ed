package commitboost

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"assay/internal/verdict"
)

// mevParams is the part of an ethereum-package args-file that the checks need.
type mevParams struct {
	CommitBoost yaml.Node         `yaml:"commit_boost_config"`
	Helix       string            `yaml:"helix_relay_config"`
	ExtraFiles  map[string]string `yaml:"commit_boost_extra_files"`

	// Relay is one name or a list of them.
	Relay    yaml.Node `yaml:"mev_relay"`
	Relays   yaml.Node `yaml:"mev_relays"`
	Multiple bool      `yaml:"run_multiple_relays"`

	HelixImage     string `yaml:"helix_relay_image"`
	SidecarImage   string `yaml:"mev_boost_image"`
	BuilderImage   string `yaml:"mev_builder_image"`
	BuilderCLImage string `yaml:"mev_builder_cl_image"`
}

func parseArgsFile(text []byte) (*mevParams, error) {
	var args struct {
		MEV *mevParams `yaml:"mev_params"`
	}
	if err := yaml.Unmarshal(text, &args); err != nil {
		return nil, errors.New(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	if args.MEV == nil || args.MEV.CommitBoost.Value == "" {
		return nil, errors.New("the args-file has no mev_params.commit_boost_config, which must be the text of a TOML file")
	}
	return args.MEV, nil
}

// sidecarConfig is the embedded TOML, each line at its place in the args-file.
func (p *mevParams) sidecarConfig() string {
	above := p.CommitBoost.Line
	if p.CommitBoost.Style&yaml.LiteralStyle == 0 {
		above--
	}
	return strings.Repeat("\n", above) + p.CommitBoost.Value
}

func (p *mevParams) relayCount() int {
	unlisted := 1
	if p.Multiple {
		unlisted = 2
	}
	return cmp.Or(len(p.Relay.Content), len(p.Relays.Content), unlisted)
}

// streamRefused needs an explicit "no": a run must declare itself a control to
// be excused from serving the stream.
func (p *mevParams) streamRefused() bool {
	var helix struct {
		Stream struct {
			AdmitAll *bool `yaml:"admit_all"`
		} `yaml:"header_stream"`
	}
	err := yaml.Unmarshal([]byte(fillHoles(p.Helix)), &helix)
	return err == nil && helix.Stream.AdmitAll != nil && !*helix.Stream.AdmitAll
}

func (p *mevParams) images() []verdict.Image {
	return slices.DeleteFunc([]verdict.Image{
		{Role: "helix_relay", Name: p.HelixImage},
		{Role: "mev_boost", Name: p.SidecarImage},
		{Role: "mev_builder", Name: p.BuilderImage},
		{Role: "mev_builder_cl", Name: p.BuilderCLImage},
	}, func(image verdict.Image) bool { return image.Name == "" })
}

// filler stands for a value that the package supplies at launch. It is valid
// as a number, and inside a string.
const filler = "1000000007"

var (
	controlAction = regexp.MustCompile(`\{\{-?\s*(range|end|if|else|with|/\*|\$\w+\s*:?=).*?\}\}`)
	valueAction   = regexp.MustCompile(`\{\{.*?\}\}`)
)

// fillHoles makes a Go template parse as what it will become, with one round of
// each loop. Running the template instead would move the lines that errors name.
func fillHoles(template string) string {
	return valueAction.ReplaceAllString(controlAction.ReplaceAllString(template, ""), filler)
}
