#!/usr/bin/env bash
# Lays out what every package holds under the folder PREFIX, and prints Samovar's version.
#
#     packaging/stage.sh PREFIX [SAMOVAR]
#
# SAMOVAR is a built program, by default a new release build.
set -euo pipefail
umask 022
checkout="$(realpath "$(dirname "$0")/..")"
share="${1:?give a folder}/share"
[ -n "${2:-}" ] || cargo build --release --locked --manifest-path "$checkout/Cargo.toml"
program="${2:-${CARGO_TARGET_DIR:-$checkout/target}/release/samovar}"
if ! version="$("$program" --version)" || [[ $version != "samovar "* ]]; then
    echo "$program is not samovar; give a built one, or no argument" >&2
    exit 2
fi
place() { install -D --mode 644 /dev/stdin "$1"; }

install -D --strip "$program" "$1/bin/samovar"
"$program" completions bash | place "$share/bash-completion/completions/samovar"
"$program" completions zsh | place "$share/zsh/vendor-completions/_samovar"
"$program" completions fish | place "$share/fish/vendor_completions.d/samovar.fish"
"$program" manual --out "$share/man/man1"
gzip -9n "$share"/man/man1/*
place "$share/doc/samovar/copyright" < "$checkout/packaging/copyright"
cp -r "$checkout"/{README.md,CHANGELOG.md,docs,LICENSE-APACHE,LICENSE-MIT,Cargo.lock} "$share/doc/samovar"
echo "${version#samovar }"
