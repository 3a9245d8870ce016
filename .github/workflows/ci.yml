name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Every check, against the real programs. Ubuntu lacks some of Debian's packages, hence the container.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:12
      # The sandboxes of bubblewrap and Chromium, and the kernel's keyring, need calls that Docker forbids.
      options: --init --privileged --shm-size=1g
    defaults:
      run:
        shell: bash
    steps:
      - run: apt-get -qq update && apt-get -qq install --no-install-recommends bzip2 ca-certificates curl gcc git libc6-dev procps
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the release check clones it
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: bash .ci/run

  # The tests that need only Go. The others skip.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
    steps:
      - run: git config --global core.autocrlf false # fixtures are compared byte for byte
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # One package at a time, since Windows cannot replace the tests' binary while another runs it.
      - run: go test -p 1 -count=1 -timeout=20m ./...
