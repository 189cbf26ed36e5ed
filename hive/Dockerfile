# assay wirex as a simulator of ethereum/hive. The build context is the root of
# the repository, as hive_context.txt tells Hive. See docs/hive.md.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY tools/collect-licenses tools/
# Without this flag, blst ends the program at its start on a processor without ADX.
RUN CGO_CFLAGS="-O2 -D__BLST_PORTABLE__" go build -trimpath -ldflags=-s -o /assay ./cmd/assay \
    && tools/collect-licenses /licenses

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /assay /usr/local/bin/assay
COPY NOTICE.md /usr/share/doc/assay/
COPY --from=build /licenses /usr/share/doc/assay/licenses
COPY --from=build /src /usr/share/doc/assay/source

# A URL or a release name such as tests@latest. Empty runs the built-in suite.
ARG fixtures=""
# Lists with commas, as --fork and --format take them. Empty selects all.
ARG forks=""
ARG formats=""
ARG sync_loop_interval_ms=""
ENV FIXTURES=$fixtures FORKS=$forks FORMATS=$formats HIVE_SYNC_LOOP_INTERVAL_MS=$sync_loop_interval_ms

ENTRYPOINT ["/bin/sh", "-c", "exec assay wirex ${FIXTURES:+--input \"$FIXTURES\"} ${FORKS:+--fork \"$FORKS\"} ${FORMATS:+--format \"$FORMATS\"}"]
