package sidecar_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"
	blst "github.com/supranational/blst/bindings/go"

	"assay/internal/pbs/builderapi"
)

const (
	blocksV1, blocksV2 = "/eth/v1/builder/blinded_blocks", "/eth/v2/builder/blinded_blocks"
	maxTries           = 4
	retryPause         = 50 * time.Millisecond
)

// readBody answers the request itself if it gives false.
func (s *reference) readBody(w http.ResponseWriter, request *http.Request) (_ []byte, _ builderapi.Encoding, ok bool) {
	encoding, err := builderapi.EncodingOf(request.Header)
	if err != nil {
		refuse(w, http.StatusUnsupportedMediaType, err)
		return nil, "", false
	}
	limit := int64(maxRequest)
	if s.has("small-request-limit") {
		limit = 2 << 20
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, request.Body, limit))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, err)
	}
	return data, encoding, err == nil
}

// decodeBlock tries each fork if the request names none, as it need not in JSON.
func (s *reference) decodeBlock(header http.Header, data []byte) (block *builderapi.BlindedBlock, err error) {
	for fork := builderapi.Fulu; fork >= builderapi.Capella; fork-- {
		body, mismatch := builderapi.RequestBody(fork, header, data)
		if mismatch != nil {
			continue
		}
		if block, err = body.BlindedBlock(); err == nil && fork == s.forkAt(uint64(block.Block.Slot)) {
			return block, nil
		}
	}
	return nil, errors.Join(errors.New("it is no signed blinded block of its slot's fork"), err)
}

func (s *reference) submitBlindedBlock(w http.ResponseWriter, request *http.Request) {
	data, encoding, ok := s.readBody(w, request)
	if !ok {
		return
	}
	block, err := s.decodeBlock(request.Header, data)
	if err == nil && s.has("deposits-not-decoded") && bytes.Contains(data, []byte(`"proof"`)) {
		err = errors.New(`unknown field "proof"`)
	}
	if err != nil && s.has("malformed-block-is-500") {
		refuse(w, http.StatusInternalServerError, err)
		return
	} else if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	accepted, err := builderapi.Accepted(request.Header)
	if err != nil && request.URL.Path == blocksV1 {
		refuse(w, http.StatusNotAcceptable, err)
		return
	}
	switch contents, err := s.deliver(block, request.URL.Path, encoding); {
	case request.URL.Path == blocksV2 && (err == nil || s.has("v2-always-accepted")):
		w.WriteHeader(http.StatusAccepted)
	case err != nil:
		refuse(w, http.StatusBadGateway, err)
	default:
		if err := contents.In(block.Fork).Respond(w, accepted); err != nil {
			refuse(w, http.StatusInternalServerError, err)
		}
	}
}

// deliver sends the block to every relay, since any that has the payload can publish it.
func (s *reference) deliver(block *builderapi.BlindedBlock, path string, encoding builderapi.Encoding) (*builderapi.Contents, error) {
	relays, timeout := s.all, s.payloadTimeout
	switch bidder, isCached := s.remembered.Load(block.Block.Header.BlockHash); {
	case s.has("block-to-first-bidder-only") && isCached:
		relays = []relay{bidder.(relay)}
	case s.has("block-needs-cached-bid") && !isCached:
		return nil, errors.New("no bid is known for this block")
	case s.has("second-submission-refused"):
		if _, again := s.remembered.LoadOrStore(block.BlockRoot, nil); again {
			return nil, errors.New("the payload was already delivered")
		}
	case s.has("header-timeout-for-blocks"):
		timeout = s.headerTimeout
	case s.has("no-payload-timeout"):
		timeout = time.Minute
	}
	ask := func(ctx context.Context, to relay) (*builderapi.Contents, error) {
		return s.deliverTo(ctx, to, block, path, encoding)
	}
	switch s.bug {
	case "block-sent-in-turn":
		for ; len(relays) > 1; relays = relays[1:] {
			if contents, err := firstSuccess(relays[:1], timeout, ask); err == nil {
				return contents, nil
			}
		}
	case "waits-for-losing-relays":
		var asking sync.WaitGroup
		defer asking.Wait()
		asking.Add(len(relays))
		return firstSuccess(relays, timeout, func(ctx context.Context, to relay) (*builderapi.Contents, error) {
			defer asking.Done()
			return ask(ctx, to)
		})
	}
	return firstSuccess(relays, timeout, ask)
}

// deliverTo gives no contents if the relay takes the block by v2.
func (s *reference) deliverTo(ctx context.Context, to relay, block *builderapi.BlindedBlock, path string, encoding builderapi.Encoding) (*builderapi.Contents, error) {
	header := http.Header{"Accept": {preferSSZ}}
	block.Label(header, encoding)
	for tries := 1; ; {
		answer, err := s.send(ctx, to.url+path, header, block)
		switch {
		case err == nil && path == blocksV2:
			return nil, nil
		case err == nil:
			return s.readPayload(answer, block)
		case ctx.Err() != nil:
			return nil, err
		case answer.status == http.StatusNotFound && path == blocksV2 && !s.has("no-v1-fallback"):
			if path = blocksV1; s.has("v1-fallback-loses-headers") {
				header.Del(builderapi.VersionHeader)
			}
		case answer.status == http.StatusNotFound && s.has("404-retried-without-end"):
			ctx = context.WithoutCancel(ctx)
			time.Sleep(retryPause)
		case answer.status == http.StatusUnsupportedMediaType && encoding == builderapi.SSZ && !s.has("no-json-after-415"):
			encoding = builderapi.JSON
			block.Label(header, encoding)
		case answer.status/100 == 4 || tries == maxTries || s.has("no-retry"):
			return nil, err
		default:
			tries++
			time.Sleep(retryPause)
		}
	}
}

func (s *reference) send(ctx context.Context, address string, header http.Header, block *builderapi.BlindedBlock) (reply, error) {
	encoding := builderapi.Encoding(header.Get("Content-Type"))
	data, err := block.Encode(encoding)
	if err != nil {
		return reply{}, err
	}
	if s.has("field-renamed-in-block") && encoding == builderapi.JSON && !bytes.Contains(data, []byte(`"voluntary_exits":[]`)) {
		data = []byte(strings.ReplaceAll(string(data), `"validator_index"`, `"validatorIndex"`))
	}
	return s.call(ctx, http.MethodPost, address, header, data, maxReply)
}

func (s *reference) readPayload(answer reply, block *builderapi.BlindedBlock) (*builderapi.Contents, error) {
	body, err := builderapi.ResponseBody(block.Fork, answer.header, answer.body)
	if err != nil {
		return nil, err
	}
	contents, err := body.Contents()
	if err != nil {
		return nil, err
	}
	return contents, errors.Join(s.checkPayload(contents, block.Block.Header), s.checkBlobs(contents.Bundle, block))
}

func (s *reference) checkPayload(contents *builderapi.Contents, signed *deneb.ExecutionPayloadHeader) error {
	header, err := contents.Header()
	if err != nil {
		return err
	}
	switch s.bug {
	case "block-hash-unchecked":
		header.BlockHash = signed.BlockHash
	case "transactions-unchecked":
		header.TransactionsRoot = signed.TransactionsRoot
	case "withdrawals-unchecked":
		header.WithdrawalsRoot = signed.WithdrawalsRoot
	}
	got, gotErr := header.HashTreeRoot()
	if want, wantErr := signed.HashTreeRoot(); errors.Join(gotErr, wantErr) != nil || got != want {
		return errors.New("the payload is not that of the signed header")
	}
	return nil
}

func (s *reference) checkBlobs(bundle *builderapi.BlobsBundle, block *builderapi.BlindedBlock) error {
	signed, proofsEach := block.Block.Commitments, 1
	if block.Fork >= builderapi.Fulu && !s.has("one-proof-a-blob-in-fulu") {
		proofsEach = kzg4844.CellProofsPerBlob
	}
	switch {
	case s.has("blobs-unchecked"):
		return nil
	case !slices.Equal(bundle.Commitments, signed) && !s.has("commitments-unchecked"):
		return errors.New("the commitments are not those of the signed block")
	case len(bundle.Proofs) != proofsEach*len(signed) && s.has("proof-count-unchecked"):
		return nil
	case len(bundle.Blobs) != len(signed) || len(bundle.Proofs) != proofsEach*len(signed):
		return errors.New("blobs or proofs are missing or extra")
	case len(signed) > 6 && s.has("six-blobs-at-most"):
		return errors.New("too many blobs")
	}
	for i := range bundle.Blobs {
		if !s.has("kzg-unchecked") && !isProven(&bundle.Blobs[i], signed[i], bundle.Proofs[i*proofsEach:][:proofsEach]) {
			return errors.New("a blob does not match its commitment and proofs")
		}
	}
	return nil
}

// isProven loads the trusted set-up, which takes seconds, only for a blob that needs it. A blob of
// one repeated number is a constant polynomial: its commitment is that multiple of the
// generator, and each proof the point at infinity.
func isProven(blob *deneb.Blob, commitment deneb.KZGCommitment, proofs []deneb.KZGProof) bool {
	const size = params.BlobTxBytesPerFieldElement
	if scalar := new(blst.SecretKey).FromBEndian(blob[:size]); scalar != nil && bytes.Equal(blob[size:], blob[:len(blob)-size]) {
		return bytes.Equal(new(blst.P1Affine).From(scalar).Compress(), commitment[:]) &&
			!slices.ContainsFunc(proofs, func(proof deneb.KZGProof) bool { return proof != deneb.KZGProof{0xc0} })
	}
	if len(proofs) == 1 {
		return kzg4844.VerifyBlobProof((*kzg4844.Blob)(blob), kzg4844.Commitment(commitment), kzg4844.Proof(proofs[0])) == nil
	}
	cellProofs := make([]kzg4844.Proof, len(proofs))
	for i, proof := range proofs {
		cellProofs[i] = kzg4844.Proof(proof)
	}
	return kzg4844.VerifyCellProofs([]kzg4844.Blob{kzg4844.Blob(*blob)}, []kzg4844.Commitment{kzg4844.Commitment(commitment)}, cellProofs) == nil
}
