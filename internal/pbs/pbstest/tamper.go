package pbstest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
)

// Rewrite replaces a pattern in each answer of the service, but for its events.
func (s *Server) Rewrite(pattern, replacement string) {
	find := regexp.MustCompile(pattern)
	s.wrap(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == eventsPath {
			next.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		fmt.Fprint(w, find.ReplaceAllString(answer.Body.String(), replacement))
	})
}

// Refuse answers with this status wherever the path holds the given part. Like a
// careless proxy, it repeats the request. A 429 asks for an hour's wait.
func (s *Server) Refuse(part string, status int) {
	s.wrap(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.Contains(r.URL.Path, part) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(status)
		fmt.Fprintln(w, "refused", r.Header.Get("Authorization"), "with", r.URL.RawQuery, "as", r.URL.Query().Encode())
	})
}

// Mend undoes every Rewrite and Refuse.
func (s *Server) Mend() { s.network.Change(func() { s.tampered = s.handler }) }

func (s *Server) wrap(around func(http.ResponseWriter, *http.Request, http.Handler)) {
	s.network.Change(func() {
		next := s.tampered
		s.tampered = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { around(w, r, next) })
	})
}
