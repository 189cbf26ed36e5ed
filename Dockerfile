# assay with its embedded client. It is also the simulator for ethereum/hive, which
# looks no further than the first Dockerfile in a folder: see docs/hive.md.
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
LABEL org.opencontainers.image.title="assay" \
      org.opencontainers.image.description="Contains the go-ethereum library, under the LGPL v3: see /usr/share/doc/assay/NOTICE.md"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /assay /usr/local/bin/assay
COPY hive/entrypoint.sh /usr/local/bin/entrypoint.sh
COPY LICENSE NOTICE.md /usr/share/doc/assay/
COPY --from=build /licenses /usr/share/doc/assay/licenses
COPY --from=build /src /usr/share/doc/assay/source

# These work for whichever user the container is given.
ENV XDG_CACHE_HOME=/var/cache/user
RUN install -d -m 1777 /var/cache/user /data
WORKDIR /data
USER 65534:65534

# For Hive's --sim.buildarg: a URL or a release name, and lists with commas.
ARG fixtures=""
ARG forks=""
ARG formats=""
ARG modes=""
ARG quick=""
ARG sync_loop_interval_ms=""
ENV FIXTURES=$fixtures FORKS=$forks FORMATS=$formats MODES=$modes QUICK=$quick HIVE_SYNC_LOOP_INTERVAL_MS=$sync_loop_interval_ms

ENTRYPOINT ["/usr/local/bin/entrypoint.sh"]
