# Builds the program for each system when a version is tagged, and publishes it with checksums.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  CARGO_TERM_COLOR: always
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { system: linux-x86_64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { system: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { system: windows-x86_64, runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { system: macos-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { system: macos-x86_64, runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    env:
      TARGET: ${{ matrix.target }}
      NAME: chunkpkt-${{ github.ref_name }}-${{ matrix.system }}
      # Without this, the program needs the Visual C++ runtime to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Install the C compiler for a static program
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: cargo install --locked --path . --target "$TARGET" --root installed
      - name: Check that it has the tag's version, and mends a world
        run: |
          test "$(installed/bin/chunkpkt --version)" = "chunkpkt ${GITHUB_REF_NAME#v}"
          installed/bin/chunkpkt audit fixtures/demo --budget
          cp -R fixtures/sick sick
          installed/bin/chunkpkt repair sick/world --from sick/backup --apply --undo undo.zip
          installed/bin/chunkpkt undo undo.zip
      - name: Pack it with its manual
        run: |
          mkdir "$NAME" archives
          cp -R installed/bin/* README.md CHANGELOG.md LICENSE docs fixtures "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "archives/$NAME.zip" "$NAME"
          else
            tar -czf "archives/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: archives
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum chunkpkt-* >SHA256SUMS
      - name: Publish the release
        run: >-
          gh release create "$GITHUB_REF_NAME" chunkpkt-* SHA256SUMS --verify-tag
          --notes "CHANGELOG.md, which is in each archive, lists the changes and the upgrade steps."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
