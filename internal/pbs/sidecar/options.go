package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holiman/uint256"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
)

// Option is a setting that a user may change, and that decides what is right for the sidecar to do.
type Option string

// The options that rules refer to by name.
const (
	headerTimeout Option = "timeout_get_header_ms"
	lateInSlot    Option = "late_in_slot_time_ms"
)

// maxTimeout is five slots of mainnet. A run waits for some timeouts to pass.
const maxTimeout = time.Minute

// optionRule says how an option is read, and what holds if a profile does not pass it on.
type optionRule struct {
	// field is what templates call it.
	field string
	set   func(*Settings, string) error
	// unpassed is empty for an option that a profile must pass on or state.
	unpassed string
	// A switch takes no separate value on a command line.
	isSwitch bool
}

var optionRules = map[Option]optionRule{
	"min_bid_eth":                   {field: "MinBid", unpassed: "0", set: setMinBid},
	headerTimeout:                   millis("HeaderTimeout", "", func(s *Settings) *time.Duration { return &s.HeaderTimeout }),
	"timeout_get_payload_ms":        millis("PayloadTimeout", "", func(s *Settings) *time.Duration { return &s.PayloadTimeout }),
	"timeout_register_validator_ms": millis("RegisterTimeout", "3000", func(s *Settings) *time.Duration { return &s.RegisterTimeout }),
	lateInSlot:                      millis("LateInSlot", "2000", func(s *Settings) *time.Duration { return &s.LateInSlot }),
	"skip_sigverify":                onOff("SkipSigverify", func(s *Settings, on bool) { s.SkipSigverify = on }),
	"relay_check":                   onOff("RelayCheck", func(s *Settings, on bool) { s.RelayCheck = on }),
	// It needs an execution client, and the user's own is never called.
	"extra_validation": onOff("ExtraValidation", func(s *Settings, on bool) { s.ExtraValidation = s.ExtraValidation || (on && s.ExecutionRPC != "") }),
	"request_max_retries": {field: "PayloadRetries", unpassed: "0", set: func(s *Settings, text string) (err error) {
		if s.PayloadRetries, err = strconv.ParseUint(text, 10, 16); err != nil {
			return errors.New("want a whole number")
		}
		return nil
	}},
}

func setMinBid(s *Settings, text string) error {
	// mev-boost refuses more.
	const most = 1e6
	ether, err := strconv.ParseFloat(text, 64)
	if inRange := ether >= 0 && ether <= most; err != nil || !inRange {
		return errors.New("want an amount of ether, such as 0.05")
	}
	s.MinBid = Ether(ether)
	return nil
}

func millis(field, unpassed string, target func(*Settings) *time.Duration) optionRule {
	return optionRule{field: field, unpassed: unpassed, set: func(s *Settings, text string) error {
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil || count < 1 || count > maxTimeout.Milliseconds() {
			return fmt.Errorf("want a whole number of milliseconds, from 1 to %d", maxTimeout.Milliseconds())
		}
		*target(s) = time.Duration(count) * time.Millisecond
		return nil
	}}
}

func onOff(field string, set func(*Settings, bool)) optionRule {
	return optionRule{field: field, unpassed: "false", isSwitch: true, set: func(s *Settings, text string) error {
		on, err := strconv.ParseBool(strings.ToLower(text))
		if err != nil {
			return errors.New("want true or false")
		}
		set(s, on)
		return nil
	}}
}

// setIn does not quote the value, which may be from a file with secrets.
func (o Option) setIn(s *Settings, text string) error {
	if err := optionRules[o].set(s, strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("%s: %w", o, err)
	}
	return nil
}

func allOptions() []Option { return slices.Sorted(maps.Keys(optionRules)) }

// source is where a sidecar looks for an option, in this order.
type source struct {
	Flag string `yaml:"flag"`
	Env  string `yaml:"env"`
	// Key is dotted, and of the profile's config file.
	Key     string `yaml:"key"`
	Default string `yaml:"default"`
}

// splitFlag reads -name, --name and either with =value. The name is empty for any other word.
func splitFlag(word string) (name, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	return strings.Cut(strings.TrimLeft(word, "-"), "=")
}

// valueIn gives what the sidecar will read. Of a repeated flag, that is the last.
func (s source) valueIn(layout *launch.Layout, config document, isSwitch bool) string {
	for i, word := range slices.Backward(layout.Run) {
		switch name, value, hasValue := splitFlag(word); {
		case name == "" || name != s.Flag:
		case hasValue:
			return value
		case isSwitch:
			return "true"
		case i+1 < len(layout.Run):
			return layout.Run[i+1]
		}
	}
	for _, variable := range layout.Env {
		if value, found := strings.CutPrefix(variable, s.Env+"="); found && value != "" {
			return value
		}
	}
	return cmp.Or(config.text(s.Key), s.Default)
}

// passesOn says whether some template of the profile uses the option.
func (p *Profile) passesOn(option Option) bool {
	templates := slices.Concat(p.Run, p.ExtraArgs, slices.Collect(maps.Values(p.Env)), slices.Collect(maps.Values(p.Files)))
	return slices.ContainsFunc(templates, regexp.MustCompile(`\.`+optionRules[option].field+`\b`).MatchString)
}

func (p *Profile) checkOptions() error {
	for _, option := range slices.Concat(slices.Collect(maps.Keys(p.Fixed)), slices.Collect(maps.Keys(p.Reads))) {
		if _, known := optionRules[option]; !known {
			return fmt.Errorf("there is no setting %q: want one of %v", option, allOptions())
		}
	}
	for _, option := range allOptions() {
		rule := optionRules[option]
		from, isRead := p.Reads[option]
		fixed, isFixed := p.Fixed[option]
		switch {
		case isRead && from.Default == "":
			return fmt.Errorf(`"reads" must give the default of %s`, option)
		case isFixed:
			if err := option.setIn(new(Settings), fixed); err != nil {
				return err
			}
		case !isRead && rule.unpassed == "" && !p.passesOn(option):
			return fmt.Errorf(`assay must know how long the sidecar waits: pass it {{.%s.Milliseconds}}, or give %s under "settings"`, rule.field, option)
		}
	}
	return nil
}

// Settle changes settings to those that the sidecar will run with, and so is to be
// judged by. The user's values take the place of assay's. The options are then read
// back from the arguments, variables and config that the profile makes of them.
func (b *Binary) Settle(s *Settings) error {
	wanted := s.HeaderTimeout
	s.fixed = map[Option]string{}
	for _, option := range allOptions() {
		variable := b.Env[b.Reads[option].Env]
		if strings.Contains(variable, "{{") {
			variable = ""
		}
		if text := cmp.Or(variable, b.Fixed[option], b.own.options[option]); text != "" {
			s.fixed[option] = text
			if err := option.setIn(s, text); err != nil {
				return err
			}
		}
	}
	b.own.passOn(s)
	if err := b.readBack(s); err != nil || s.HeaderTimeout == wanted {
		return err
	}
	s.MuxHeaderTimeout = s.HeaderTimeout
	if !s.Fixes(lateInSlot) {
		// Commit-Boost does not start unless this is the later of the two.
		s.LateInSlot = min(max(s.LateInSlot, 2*s.HeaderTimeout), maxTimeout)
	}
	return b.readBack(s)
}

func (b *Binary) readBack(s *Settings) error {
	trial := *s
	trial.Vars, trial.ListenPort = launch.Vars{Dry: true}, "1"
	layout, err := b.LayOut(&trial)
	if err != nil {
		return err
	}
	var config document
	// mev-boost reads its config only if an argument names it.
	isNamed := strings.Contains(strings.Join(slices.Concat(layout.Run, layout.Env), " "), b.Config)
	if isNamed && slices.ContainsFunc(allOptions(), func(o Option) bool { return b.Reads[o].Key != "" }) {
		if config, err = parseDocument(b.Config, []byte(layout.Files[b.Config])); err != nil {
			return fmt.Errorf("the profile's %s: %w", b.Config, err)
		}
	}
	for _, option := range allOptions() {
		rule := optionRules[option]
		if from, isRead := b.Reads[option]; isRead {
			err = errors.Join(err, option.setIn(s, from.valueIn(layout, config, rule.isSwitch)))
		} else if !s.Fixes(option) && !b.passesOn(option) {
			err = errors.Join(err, option.setIn(s, rule.unpassed))
		}
	}
	return err
}

// MinBidWei is the least value that the sidecar takes, by its own arithmetic.
func (b *Binary) MinBidWei(s *Settings) uint256.Int {
	wei, exact := evidence.ParseEther(s.MinBid.String())
	if b.FloatMinBid || !exact {
		wei, _ = s.MinBid.Wei() // Settle takes no other than a valid one.
	}
	return wei
}

// Example gives settings with which templates can be tried, before there is a rig.
func Example(timing Timing) *Settings {
	return &Settings{
		Timing: timing, Host: loopbackHost, Relays: []Relay{{ID: "first", URL: "http://first"}, {ID: "second", URL: "http://second"}},
		Chain: Chain{GenesisTime: "0", GenesisVersion: "0x00000000", ID: "1", SlotTime: time.Second},
	}
}
