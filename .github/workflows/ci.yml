name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    # Debian, because Ubuntu ships Chromium only as a snap. --init reaps the servers that tests kill.
    # The capabilities let a test make network namespaces, which stand in for containers.
    container:
      image: node:${{ matrix.node }}-bookworm
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade tests build the released version from its commit.
          fetch-depth: 0
      # In a container, the checkout belongs to another user than the one that runs git.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # No servers are installed here, so the tests that need one are skipped.
  laptops:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm test
