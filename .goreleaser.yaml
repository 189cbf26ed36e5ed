# Builds the archive of the system that it runs on. blst needs cgo, and cgo for
# macOS needs Apple's SDK, so the release workflow runs this once on each system.
version: 2
project_name: assay

before:
  hooks:
    - tools/collect-licenses build/licenses

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ ne (print .Runtime.Goos .Runtime.Goarch) "linuxamd64" }}'
    main: ./cmd/assay
    ldflags: [-s]
    mod_timestamp: "{{ .CommitTimestamp }}"
    env:
      - CGO_ENABLED=1
      # The test of the archive overrides these two, so as to use the build cache.
      - GOFLAGS={{ envOrDefault "RELEASE_GOFLAGS" "-trimpath" }}
      # Otherwise blst ends the program at its start on a processor without ADX.
      - CGO_CFLAGS={{ envOrDefault "RELEASE_CFLAGS" "-O2 -D__BLST_PORTABLE__" }}
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos .Runtime.Goarch) "linuxarm64" }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ ne (print .Runtime.Goos .Runtime.Goarch) "darwinamd64" }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos .Runtime.Goarch) "darwinarm64" }}'

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - NOTICE.md
      - docs
      - src: build/licenses
        dst: licenses

checksum:
  name_template: "checksums_{{ .Runtime.Goos }}_{{ .Runtime.Goarch }}.txt"

# The workflow publishes, once it has every system's archive.
release:
  disable: true
changelog:
  disable: true
