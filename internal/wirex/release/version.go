package release

import (
	"net/http"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
)

const versionSuffix = ".version"

// version is what a server said of an archive, to tell later whether it has
// changed. The zero value is the same as no other.
type version struct {
	ETag         string `json:"etag"`
	LastModified string `json:"last_modified"`
	Size         int64  `json:"size"`
}

func versionOf(response *body) version {
	stated := version{ETag: response.header.Get("ETag"), Size: response.size}
	// A file can change again within the second that the header names (RFC 9110, 8.8.2.2).
	modified, modifiedErr := http.ParseTime(response.header.Get("Last-Modified"))
	sent, sentErr := http.ParseTime(response.header.Get("Date"))
	if modifiedErr == nil && sentErr == nil && sent.After(modified) {
		stated.LastModified = response.header.Get("Last-Modified")
	}
	return stated
}

func (v version) isSame(other version) bool {
	return v == other && (v.ETag != "" || v.LastModified != "")
}

// requestHeader has no If-Modified-Since, which would miss a file that was
// replaced by an older one. The reply's own date is compared instead.
func (v version) requestHeader() http.Header {
	// Or net/http unzips an archive that the server labels as gzip-encoded.
	header := http.Header{"Accept-Encoding": {"identity"}}
	if v.ETag != "" {
		header.Set("If-None-Match", v.ETag)
	}
	return header
}

// readVersion gives the zero value if the archive's version is not known.
func readVersion(archivePath string) version {
	var stored version
	text, err := os.ReadFile(archivePath + versionSuffix)
	if err != nil || json.Unmarshal(text, &stored) != nil {
		return version{}
	}
	return stored
}

func (v version) write(archivePath string) error {
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return renameio.WriteFile(archivePath+versionSuffix, text, 0o644)
}
