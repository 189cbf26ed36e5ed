package release

import (
	"net/http"
)

const versionSuffix = ".version"

// version is what a server said of an archive, to tell later whether it has
// changed. The zero value is the same as no other.
type version struct {
	ETag         string `json:"etag"`
	LastModified string `json:"last_modified"`
	Size         int64  `json:"size"`
}

func versionOf(reply *response) version {
	stated := version{ETag: reply.Header.Get("ETag"), Size: reply.ContentLength}
	// A file can change again within the second that the header names (RFC 9110, 8.8.2.2).
	modified, modifiedErr := http.ParseTime(reply.Header.Get("Last-Modified"))
	sent, sentErr := http.ParseTime(reply.Header.Get("Date"))
	if modifiedErr == nil && sentErr == nil && sent.After(modified) {
		stated.LastModified = reply.Header.Get("Last-Modified")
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
