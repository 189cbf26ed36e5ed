package engine

import "context"

type clientVersion struct {
	Code    string `json:"code"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Commit  string `json:"commit"`
}

// ClientName is the client's name for itself, such as go-ethereum.
func (c *Client) ClientName(ctx context.Context) (string, error) {
	ours := clientVersion{Code: "AS", Name: "assay", Version: "unknown", Commit: "0x00000000"}
	versions, err := call[[]clientVersion](ctx, c, "engine_getClientVersionV1", ours)
	if len(versions) == 0 {
		return "", err
	}
	return versions[0].Name, err
}
