package conformance

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	// maxSigned is the largest batch with true signatures. Signing 100,000 would take a minute.
	maxSigned = 64
	// largeBatch takes a sidecar long enough to count as a large message.
	largeBatch = 1000
	// registrationsLinger is how long a sidecar that has answered may leave the relays without a call.
	registrationsLinger = 3 * time.Second
)

// batch is the registrations of some validators. Each has the batch's tag and its own index in its fee recipient.
type batch struct {
	tag        tag
	keys       []phase0.BLSPubKey
	secrets    []*builderapi.Key
	signatures []phase0.BLSSignature
	// revision changes the fee recipient, the gas limit and the timestamp.
	revision uint8
}

func newBatch(t tag, size int) *batch {
	if size > maxSigned {
		return &batch{tag: t, keys: builderapi.PublicKeys(t[:], size)}
	}
	return signedBatch(t, several(size, func(i uint64) *builderapi.Key { return builderapi.DevKey(append(t[:], byte(i))) })...)
}

func signedBatch(t tag, validators ...*builderapi.Key) *batch {
	b := &batch{tag: t}
	for _, key := range validators {
		b.keys, b.secrets = append(b.keys, key.Public), append(b.secrets, key)
	}
	return b.revised()
}

func (b *batch) revised() *batch {
	next := *b
	next.revision, next.signatures = b.revision+1, nil
	for i, key := range b.secrets {
		next.signatures = append(next.signatures, key.Sign(must(next.at(i).Message.HashTreeRoot()), builderDomain))
	}
	return &next
}

func (b *batch) at(i int) *apiv1.SignedValidatorRegistration {
	signed := &apiv1.SignedValidatorRegistration{Signature: someSignature(), Message: &apiv1.ValidatorRegistration{
		GasLimit: gasLimit + uint64(i) + uint64(b.revision), Timestamp: clock.Genesis.Add(time.Duration(i+int(b.revision)) * time.Second), Pubkey: b.keys[i],
	}}
	copy(signed.Message.FeeRecipient[:], append(binary.BigEndian.AppendUint32(b.tag[:], uint32(i)), b.revision))
	if i < len(b.signatures) {
		signed.Signature = b.signatures[i]
	}
	return signed
}

// indexOf finds a registration that is unchanged.
func (b *batch) indexOf(got *apiv1.SignedValidatorRegistration) (int, error) {
	i := int(binary.BigEndian.Uint32(got.Message.FeeRecipient[len(b.tag):]))
	if i < len(b.keys) && bytes.Equal(must(got.MarshalSSZ()), must(b.at(i).MarshalSSZ())) {
		return i, nil
	}
	return 0, fmt.Errorf("the registration of %s differs from the one that the validator signed", got.Message.Pubkey)
}

// registrationJSON is several times quicker to read and write than the library's own form.
type registrationJSON struct {
	Message struct {
		FeeRecipient hexutil.Bytes `json:"fee_recipient"`
		GasLimit     uint64        `json:"gas_limit,string"`
		Timestamp    int64         `json:"timestamp,string"`
		Pubkey       hexutil.Bytes `json:"pubkey"`
	} `json:"message"`
	Signature hexutil.Bytes `json:"signature"`
}

func (b *batch) encode(i int, encoding builderapi.Encoding) []byte {
	signed := b.at(i)
	if encoding == builderapi.SSZ {
		return must(signed.MarshalSSZ())
	}
	form, m := registrationJSON{Signature: signed.Signature[:]}, signed.Message
	form.Message.FeeRecipient, form.Message.GasLimit, form.Message.Timestamp, form.Message.Pubkey = m.FeeRecipient[:], m.GasLimit, m.Timestamp.Unix(), m.Pubkey[:]
	// Every item has the same length, with the bracket or comma before it.
	separator := ","
	if i == 0 {
		separator = "["
	}
	return append([]byte(separator), must(json.Marshal(&form))...)
}

// batchReader encodes a batch as it is sent.
type batchReader struct {
	*batch
	encoding builderapi.Encoding
	next     int
	pending  bytes.Buffer
}

func (r *batchReader) Read(data []byte) (int, error) {
	for ; r.pending.Len() < len(data) && r.next < len(r.keys); r.next++ {
		r.pending.Write(r.encode(r.next, r.encoding))
	}
	return r.pending.Read(data)
}

func (b *batch) request(encoding builderapi.Encoding) request {
	r := request{
		method: http.MethodPost, path: registerPath, header: http.Header{"Content-Type": {string(encoding)}},
		stream: &batchReader{batch: b, encoding: encoding}, size: int64(len(b.keys) * len(b.encode(0, encoding))),
	}
	if encoding == builderapi.JSON {
		r.stream, r.size = io.MultiReader(r.stream, bytes.NewReader([]byte("]"))), r.size+1
	}
	return r
}

// read gives the indexes of the registrations in a sidecar's request.
func (b *batch) read(body io.Reader, encoding builderapi.Encoding) (indexes []int, err error) {
	next := nextSSZ(body)
	if encoding == builderapi.JSON {
		next = nextJSON(jsontext.NewDecoder(body))
	}
	for {
		signed, err := next()
		if signed == nil || err != nil {
			return indexes, err
		}
		i, err := b.indexOf(signed)
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, i)
	}
}

// take is an honest relay's answer. It keeps the registrations only if the sidecar waits for that answer.
func (b *batch) take(in *incoming, keep func(indexes []int)) *reply {
	if in.URL.Path != registerPath {
		return in.reject("its path is %.100s, but should be %s", in.URL.Path, registerPath)
	}
	if refused := in.refusesEncoding(); refused != nil {
		return refused
	}
	indexes, err := b.read(in.Body, must(builderapi.EncodingOf(in.Header)))
	if _, cutOff := io.Copy(io.Discard, in.Body); cutOff != nil || in.Context().Err() != nil {
		return refusal(http.StatusBadRequest, "the sidecar hung up")
	}
	if err != nil {
		return in.reject("%.200v", err)
	}
	answer := plainReply(http.StatusOK)
	answer.sent = func() { keep(indexes) }
	return answer
}

// nextRegistration gives nil at the end of the list.
type nextRegistration func() (*apiv1.SignedValidatorRegistration, error)

func nextSSZ(body io.Reader) nextRegistration {
	item := make([]byte, new(apiv1.SignedValidatorRegistration).SizeSSZ())
	return func() (*apiv1.SignedValidatorRegistration, error) {
		if _, err := io.ReadFull(body, item); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		signed := new(apiv1.SignedValidatorRegistration)
		return signed, signed.UnmarshalSSZ(item)
	}
}

func nextJSON(decoder *jsontext.Decoder) nextRegistration {
	return func() (*apiv1.SignedValidatorRegistration, error) {
		if decoder.InputOffset() == 0 {
			if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
				return nil, errors.New("the registrations are not a JSON list")
			}
		}
		if decoder.PeekKind() == ']' {
			return nil, nil
		}
		var form registrationJSON
		if err := json.UnmarshalDecode(decoder, &form); err != nil {
			return nil, err
		}
		// A field of another length leaves an encoding of another size.
		m, signed := form.Message, new(apiv1.SignedValidatorRegistration)
		numbers := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, m.GasLimit), uint64(m.Timestamp))
		return signed, signed.UnmarshalSSZ(slices.Concat(m.FeeRecipient, numbers, m.Pubkey, form.Signature))
	}
}

// register is a step in which the proposer registers validators.
type register struct {
	relays []script
	// size is 0 to send the last batch again.
	size int
	// validator, if set, is the one validator of a batch of size 1.
	validator *builderapi.Key
	// revise sends that batch with new preferences.
	revise bool
	ssz    bool
	// headers changes those of the request.
	headers func(http.Header)
}

func (g register) scripts() []script { return g.relays }

func (g register) play(a *attempt) bool {
	switch {
	case g.validator != nil:
		a.batch = signedBatch(a.ownTag(), g.validator)
	case g.size > 0:
		a.batch = newBatch(a.ownTag(), g.size)
	case g.revise:
		a.batch = a.batch.revised()
	}
	b, x := a.batch, a.newExchange(evidence.RegisterValidator, a.sidecar.Config.RegisterTimeout, g.relays)
	x.record.Registrations, x.record.Large = len(b.keys), len(b.keys) >= largeBatch
	// A sidecar need not send a relay what that relay has already taken.
	if g.size > 0 || g.revise {
		a.registered = several(len(a.relays), func(uint64) map[int]bool { return map[int]bool{} })
	}
	registered := a.registered
	for i := range registered {
		x.record.Relays[i].Registered = len(registered[i])
	}
	x.answer = func(in *incoming) *reply {
		return b.take(in, func(indexes []int) {
			a.registering.Lock()
			defer a.registering.Unlock()
			known := registered[in.relay.index]
			for _, i := range indexes {
				known[i] = true
			}
			x.change(func(record *evidence.Exchange) { record.Relays[in.relay.index].Registered = len(known) })
		})
	}
	r := b.request(builderapi.JSON)
	if g.ssz {
		r, x.record.MayRefuse = b.request(builderapi.SSZ), []int{http.StatusUnsupportedMediaType}
	}
	if g.headers != nil {
		g.headers(r.header)
	}
	a.run(x, boardKey{evidence.RegisterValidator, b.tag}, func() []evidence.HTTPCall {
		call := a.call(a.sidecar.URL, r, x.patience())
		if call.Status == http.StatusOK {
			a.awaitRegistrations(x)
		}
		return []evidence.HTTPCall{call}
	})
	return true
}

// awaitRegistrations lets a sidecar answer first, and reach its other relays afterwards.
func (a *attempt) awaitRegistrations(x *exchange) {
	for deadline := time.After(largePatience); ; {
		record, lacking, reading := x.snapshot(), false, false
		for _, side := range record.Relays {
			lacks := side.Offer == evidence.OfferValid && side.Registered < record.Registrations
			lacking, reading = lacking || lacks, reading || lacks && slices.ContainsFunc(side.Calls, func(c evidence.HTTPCall) bool { return c.Open })
		}
		if !lacking {
			return
		}
		select {
		case <-x.changed:
			continue
		case <-time.After(registrationsLinger):
			if reading {
				continue
			}
		case <-deadline:
		case <-a.life.Done():
		}
		x.noteWatched()
		return
	}
}
