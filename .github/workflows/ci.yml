# The checks that need only this repository. `.ci/run` also has those that need real saves.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_TERM_COLOR: always

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      # A fixed version, so that a new lint in a new release does not fail an unrelated change.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo clippy --locked --no-default-features -- -D warnings
      - run: cargo doc --locked --no-deps
        env:
          RUSTDOCFLAGS: -D warnings
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Lint the scripts of the HTML report
        run: tests/browser/lint

  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - name: Install the oldest Rust that Cargo.toml claims
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version.0" --profile minimal --no-self-update
          rustup default "$version.0"
      - run: cargo test --locked
      - name: Kill a repair at each of its system calls
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y strace
          cargo test --locked --test it -- --ignored killed_at_any_system_call
      - name: Check the Java example
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y --no-install-recommends junit5
          fixtures/java/check.sh target/debug/chunkpkt
      - name: Test the HTML pages in a browser
        if: runner.os == 'Linux'
        run: |
          python3 -B tests/browser/report.py target/debug/chunkpkt
          python3 -B tests/browser/machine.py target/debug/chunkpkt
        env:
          CHROMIUM: google-chrome
