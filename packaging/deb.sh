#!/usr/bin/env bash
# Builds a Debian package that needs no Rust, and prints its path.
#
#     packaging/deb.sh [SAMOVAR [FOLDER]]
#
# SAMOVAR is a built program, by default a new release build. FOLDER is by default target/debian.
set -euo pipefail
umask 022
checkout="$(realpath "$(dirname "$0")/..")"
folder="${2:-${CARGO_TARGET_DIR:-$checkout/target}/debian}"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
root="$work/debian/samovar"
version="$("$checkout/packaging/stage.sh" "$root/usr" "${1:-}")"

# dpkg-shlibdeps wants to stand in a source package.
mkdir "$root/DEBIAN"
echo "Source: samovar" > "$work/debian/control"
libraries="$(cd "$work" && dpkg-shlibdeps -O debian/samovar/usr/bin/samovar)"
size="$(du -sk "$root" | cut -f1)"
cat > "$root/DEBIAN/control" <<CONTROL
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
