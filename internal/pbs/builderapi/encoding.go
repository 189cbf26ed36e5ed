package builderapi

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	json "github.com/go-json-experiment/json/v1"
	"github.com/munnerz/goautoneg"
	dynssz "github.com/pk910/dynamic-ssz"
)

// Encoding is a media type.
type Encoding string

const (
	JSON Encoding = "application/json"
	SSZ  Encoding = "application/octet-stream"
)

// VersionHeader names the fork of a body.
const VersionHeader = "Eth-Consensus-Version"

// ErrEncoding is a media type that the API does not have.
var ErrEncoding = errors.New("only " + string(JSON) + " and " + string(SSZ) + " are supported")

// EncodingOf reads the Content-Type of a request or a response.
func EncodingOf(header http.Header) (Encoding, error) {
	media, _, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), string(JSON))) // It is empty on error.
	if encoding := Encoding(media); encoding == JSON || encoding == SSZ {
		return encoding, nil
	}
	return "", ErrEncoding
}

// Accepted picks the encoding of a response.
func Accepted(header http.Header) (Encoding, error) { return Negotiate(header, true) }

// Negotiate is Accepted for a server that may know only JSON.
func Negotiate(header http.Header, knowsSSZ bool) (Encoding, error) {
	offered := []string{string(JSON)}
	if knowsSSZ {
		offered = append(offered, string(SSZ))
	}
	media := goautoneg.Negotiate(cmp.Or(strings.Join(header.Values("Accept"), ","), "*/*"), offered)
	if media == "" {
		return "", ErrEncoding
	}
	return Encoding(media), nil
}

// Message is a container in the form that one fork gives it.
type Message struct {
	Fork Fork
	form any
}

// Root is the message's hash tree root.
func (m Message) Root() (common.Hash, error) { return rootOf(m.form) }

func rootOf(container any) (common.Hash, error) {
	return dynssz.GetGlobalDynSsz().HashTreeRoot(container)
}

// Encode gives the bare message, as a request carries it.
func (m Message) Encode(encoding Encoding) ([]byte, error) {
	if encoding == SSZ {
		return dynssz.GetGlobalDynSsz().MarshalSSZ(m.form)
	}
	return json.Marshal(m.form)
}

// Label sets the headers that describe the message as a body.
func (m Message) Label(header http.Header, encoding Encoding) {
	header.Set("Content-Type", string(encoding))
	header.Set(VersionHeader, m.Fork.String())
}

// Respond answers a request with the message. In JSON that has an envelope.
func (m Message) Respond(w http.ResponseWriter, encoding Encoding) error {
	body, err := m.Encode(encoding)
	if err != nil {
		return err
	}
	if encoding == JSON {
		body = fmt.Appendf(nil, `{"version":%q,"data":%s}`, m.Fork, body)
	}
	m.Label(w.Header(), encoding)
	_, _ = w.Write(body) // A caller that has left needs no answer.
	return nil
}

// Body is a bare message that is still encoded.
type Body struct {
	Fork     Fork
	Encoding Encoding
	Data     []byte
}

// RequestBody checks that a request's headers name the slot's fork.
func RequestBody(fork Fork, header http.Header, data []byte) (Body, error) {
	encoding, err := EncodingOf(header)
	if err != nil {
		return Body{}, err
	}
	// With JSON the header is optional, and mev-boost 1.7 sends none.
	if version := header.Get(VersionHeader); version != "" || encoding == SSZ {
		err = fork.is(version, "the "+VersionHeader+" header")
	}
	return Body{fork, encoding, data}, err
}

// ResponseBody also takes JSON out of its envelope.
func ResponseBody(fork Fork, header http.Header, data []byte) (Body, error) {
	body, err := RequestBody(fork, header, data)
	if err != nil || body.Encoding == SSZ {
		return body, err
	}
	var envelope struct {
		Version string          `json:"version"`
		Data    json.RawMessage `json:"data"`
	}
	if err := json.Unmarshal(data, &envelope); err != nil {
		return body, err
	}
	body.Data = envelope.Data
	return body, fork.is(envelope.Version, "the version")
}

func (f Fork) is(name, where string) error {
	if named, _ := ParseFork(name); named != f {
		return fmt.Errorf("%s is %.20q, and the slot's fork is %s", where, name, f)
	}
	return nil
}

// decodeAs reads one fork's form, and converts it.
func decodeAs[Form, T any](body Body, convert func(*Form) *T) (_ *T, err error) {
	// The JSON decoders let some nulls through, and hashing or converting one panics.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed: %v", cause)
		}
	}()
	form := new(Form)
	if body.Encoding == SSZ {
		err = dynssz.GetGlobalDynSsz().UnmarshalSSZ(form, body.Data)
	} else {
		err = json.Unmarshal(body.Data, form)
	}
	if err == nil {
		_, err = rootOf(form) // It checks the limits of the lists.
	}
	if err != nil {
		return nil, err
	}
	return convert(form), nil
}

func unchanged[T any](form *T) *T { return form }

// orEmpty keeps a list from being written as null, which is not valid for one.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Fail answers with the API's form of an error.
func Fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", string(JSON))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct { // A caller that has left needs no answer.
		Code    int    `json:"code"`
		Message string `json:"message"`
	}{status, message})
}
