#!/usr/bin/env bash
# Builds a Debian package that needs no Rust, and prints its path.
#
#     packaging/deb.sh [SAMOVAR [FOLDER]]
#
# SAMOVAR is a built program, by default a new release build. FOLDER is by default target/debian.
set -euo pipefail
umask 022
checkout="$(realpath "$(dirname "$0")/..")"
target="${CARGO_TARGET_DIR:-$checkout/target}"
[ $# -gt 0 ] || cargo build --release --locked --manifest-path "$checkout/Cargo.toml"
program="${1:-$target/release/samovar}"
folder="${2:-$target/debian}"
if ! version="$("$program" --version)" || [[ $version != "samovar "* ]]; then
    echo "$program is not samovar; give a built one, or no argument" >&2
    exit 2
fi
version="${version#samovar }"

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
root="$work/debian/samovar"
share="$root/usr/share"
place() { install -D --mode 644 /dev/stdin "$1"; }

install -D --strip "$program" "$root/usr/bin/samovar"
"$program" completions bash | place "$share/bash-completion/completions/samovar"
"$program" completions zsh | place "$share/zsh/vendor-completions/_samovar"
"$program" completions fish | place "$share/fish/vendor_completions.d/samovar.fish"
"$program" manual --out "$share/man/man1"
gzip -9n "$share"/man/man1/*
place "$share/doc/samovar/copyright" < "$checkout/packaging/copyright"
cp -r "$checkout"/{README.md,docs,LICENSE-APACHE,LICENSE-MIT,Cargo.lock} "$share/doc/samovar"

# dpkg-shlibdeps wants to stand in a source package.
mkdir "$root/DEBIAN"
echo "Source: samovar" > "$work/debian/control"
libraries="$(cd "$work" && dpkg-shlibdeps -O debian/samovar/usr/bin/samovar)"
size="$(du -sk "$root" | cut -f1)"
place "$root/DEBIAN/control" <<CONTROL
Package: samovar
Version: $version
Architecture: amd64
Maintainer: ${DEBFULLNAME:-The Samovar project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $size
Depends: ${libraries#shlibs:Depends=}
Section: devel
Priority: optional
Description: runs SGX enclave images on any x86-64 machine, and measures their cost
 Samovar simulates, signs, attests and benchmarks enclaves, and has services for
 private messaging, private running totals, TLS streams and attested devices.
 Its simulator protects nothing. Only building your own enclave needs Rust.
CONTROL

mkdir -p "$folder"
package="$folder/samovar_${version}_amd64.deb"
dpkg-deb --root-owner-group --build "$root" "$package" >&2
echo "$package"
