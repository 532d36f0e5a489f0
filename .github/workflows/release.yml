# Builds the tarball and the Debian package for a tag such as v0.2.0, and attaches them to its release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  release:
    # The program needs a C library as new as its builder's, so this is the oldest runner.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src

      - name: Build
        run: cargo build --release --locked

      - name: Check that the tag names this version
        run: test "$(target/release/samovar --version)" = "samovar ${GITHUB_REF_NAME#v}"

      - name: Check the packages as an ordinary user
        run: |
          sudo apt-get update && sudo apt-get install --yes man-db
          .ci/package.sh target/release/samovar

      - name: Package
        run: |
          packaging/tarball.sh target/release/samovar dist
          packaging/deb.sh target/release/samovar dist
          cd dist && sha256sum samovar* > SHA256SUMS

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
