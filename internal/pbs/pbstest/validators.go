package pbstest

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"assay/internal/pbs/builderapi"
)

// maxIDs is the Beacon API's limit for one GET.
const maxIDs = 64

// proposer is the index of the validator whose duty a slot is.
func (n *Network) proposer(slot uint64) int { return int(slot % uint64(n.Validators)) }

func (b *Beacon) serveValidators(w http.ResponseWriter, r *http.Request) {
	entry := func(i int) string {
		return fmt.Sprintf(`{"index":"%d","status":%q,"validator":{"pubkey":%q}}`, i, cmp.Or(b.Statuses[i], "active_ongoing"), Validator(i))
	}
	ids := r.URL.Query()["id"]
	if len(ids) == 0 {
		b.FullLists++
		fmt.Fprintf(w, `{"data":%s}`, list(b.network.Validators, entry))
		return
	} else if len(ids) > maxIDs {
		builderapi.Fail(w, http.StatusRequestURITooLong, "Too many validator IDs in request")
		return
	}
	var known []int
	for _, id := range ids {
		index, err := strconv.ParseUint(id, 10, 64)
		if isKey := pubkeyPattern.MatchString(id); err != nil && !isKey {
			builderapi.Fail(w, http.StatusBadRequest, "Invalid validator ID: "+id)
			return
		} else if isKey {
			index, err = strconv.ParseUint(strings.TrimPrefix(id, "0xa"), 16, 64)
		}
		if err == nil && index < uint64(b.network.Validators) {
			known = append(known, int(index))
		}
	}
	fmt.Fprintf(w, `{"data":%s}`, list(len(known), func(i int) string { return entry(known[i]) }))
}

func (b *Beacon) serveDuties(w http.ResponseWriter, r *http.Request) {
	n := b.network
	epoch, err := strconv.ParseUint(r.PathValue("epoch"), 10, 32)
	switch present := n.slot / n.EpochLength; {
	case err != nil || epoch > present+1:
		builderapi.Fail(w, http.StatusBadRequest, "Invalid epoch: "+r.PathValue("epoch"))
	case epoch < present && b.NoPastDuties:
		builderapi.Fail(w, http.StatusInternalServerError, fmt.Sprintf("Requested epoch %d must equal current %d or next epoch %d", epoch, present, present+1))
	default:
		b.DutiesServed = max(b.DutiesServed, epoch)
		fmt.Fprintf(w, `{"data":%s}`, list(int(n.EpochLength), func(i int) string {
			slot := epoch*n.EpochLength + uint64(i)
			return fmt.Sprintf(`{"pubkey":%q,"validator_index":"%d","slot":"%d"}`, Validator(n.proposer(slot)), n.proposer(slot), slot)
		}))
	}
}
