#!/usr/bin/env bash
# Builds a tarball that needs no Rust, and prints its path.
#
#     packaging/tarball.sh [SAMOVAR [FOLDER]]
#
# SAMOVAR is a built program, by default a new release build. FOLDER is by default target/tarball.
set -euo pipefail
checkout="$(realpath "$(dirname "$0")/..")"
folder="${2:-${CARGO_TARGET_DIR:-$checkout/target}/tarball}"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
name="samovar-$("$checkout/packaging/stage.sh" "$work/staged" "${1:-}")-x86_64-linux"

mv "$work/staged" "$work/$name"
mkdir -p "$folder"
tar --create --gzip --sort=name --owner=0 --group=0 --directory "$work" --file "$folder/$name.tar.gz" "$name"
echo "$folder/$name.tar.gz"
