name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: golang:1.26-bookworm
      # The tests kill process trees, which someone must reap.
      options: --init
    env:
      SHARED_URL: ${{ vars.SHARED_URL }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Trust the checkout, which another user owns
        run: git config --global --add safe.directory '*'
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - name: Fetch the corpora and samples
        shell: bash
        run: |
          if [ -n "$SHARED_URL" ]; then
            mkdir ../shared
            curl -fsSL "$SHARED_URL" | tar -xz -C ../shared
          else
            echo "::warning::SHARED_URL is not set, so the tests on real corpora and samples are skipped"
            echo "ASSAY_TEST_STRICT=" >>"$GITHUB_ENV"
          fi
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build -t assay .
      - run: docker run --rm assay wirex
      - run: docker run --rm assay run --window-slots 8
