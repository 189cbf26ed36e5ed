package commitboost

import (
	"math"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"

	"github.com/distribution/reference"
)

// These are decoded as they come, since a template's hole may stand for any of
// them. Once the holes are filled, checkTypes checks each for the type that it is named after.
type (
	flag   any
	number any
	port   any
	word   any
	ipv4   any
	link   any
	image  any
)

// valueRule is what Commit-Boost's decoder takes for a key.
type valueRule struct {
	what    string
	accepts func(value any) bool
}

func upTo(most int64) func(any) bool {
	return func(value any) bool {
		n, ok := value.(int64)
		return ok && 0 <= n && n <= most
	}
}

func textThat(accepts func(string) bool) func(any) bool {
	return func(value any) bool {
		text, ok := value.(string)
		return ok && accepts(text)
	}
}

var (
	wholeNumber = valueRule{"a whole number, without quotes", upTo(math.MaxInt64)}

	typeRules = map[reflect.Type]valueRule{
		reflect.TypeFor[number](): wholeNumber,
		reflect.TypeFor[port]():   {"a port number, without quotes", upTo(math.MaxUint16)},
		reflect.TypeFor[flag]():   {"true or false, without quotes", func(value any) bool { return value == true || value == false }},
		reflect.TypeFor[word]():   {"a string", textThat(func(string) bool { return true })},
		reflect.TypeFor[image]():  {"the name of a Docker image", textThat(reference.ReferenceRegexp.MatchString)},
		reflect.TypeFor[ipv4](): {"an IPv4 address", textThat(func(text string) bool {
			address, err := netip.ParseAddr(text)
			return err == nil && address.Is4()
		})},
		reflect.TypeFor[link](): {"a URL", textThat(func(text string) bool {
			address, err := url.Parse(text)
			return err == nil && address.IsAbs()
		})},
	}

	chainKeys = map[string]valueRule{
		"genesis_time_secs": wholeNumber, "slot_time_secs": wholeNumber, "fulu_fork_slot": wholeNumber,
		"genesis_fork_version": {"4 bytes of hex", textThat(regexp.MustCompile(`^(0x)?[0-9a-fA-F]{8}$`).MatchString)},
		"chain_id":             {"a number in quotes", textThat(regexp.MustCompile(`^(\d+|0x[0-9a-fA-F]+)$`).MatchString)},
	}
)

// checkTypes walks a part of the document, whose dotted key is given.
func checkTypes(value reflect.Value, key string) *Refusal {
	switch value.Kind() {
	case reflect.Interface:
		if rule, typed := typeRules[value.Type()]; typed && !value.IsNil() && !rule.accepts(value.Interface()) {
			return refuse(key[1:], "must be %s", rule.what)
		}
	case reflect.Pointer:
		return checkTypes(value.Elem(), key)
	case reflect.Slice:
		for _, element := range value.Seq2() {
			if refusal := checkTypes(element, key); refusal != nil {
				return refusal
			}
		}
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(value.Type()) {
			if field.Anonymous {
				continue
			}
			if refusal := checkTypes(value.FieldByIndex(field.Index), key+"."+field.Tag.Get("toml")); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}
