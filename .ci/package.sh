#!/usr/bin/env bash
# Packages the program SAMOVAR for Debian and as a tarball, and uses the package as an ordinary user would: in an
# empty folder, with no Rust, and with the checkout and the builder's home hidden.
set -euo pipefail
program="$(realpath "${1:?give a built samovar}")"
checkout="$(realpath "$(dirname "$0")/..")"
work="$(mktemp -d)"
as_root=(env)
[ "$(id -u)" = 0 ] || as_root=(sudo)
trap '"${as_root[@]}" rm -rf "$work"' EXIT
chmod 755 "$work"

package="$(DPKG_DEB_COMPRESSOR_TYPE=none "$checkout/packaging/deb.sh" "$program" "$work")"
apt-get --simulate -qq install "$package" > /dev/null
dpkg-deb --extract "$package" "$work/root"
usr="$work/root/usr"
install -d --mode 777 "$work/home"

as_user() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    "${as_root[@]}" unshare --mount sh -ec '
        mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && cd "$3" && shift 3
        exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"' \
        - "$checkout" "$HOME" "$work/home" env -i HOME="$work/home" PATH="$usr/bin" "$@"
}

[ "$(as_user samovar --version)" = "samovar $(dpkg-deb --field "$package" Version)" ]
as_user samovar bench --runs 1 --out results > /dev/null
[ -s "$work/home/results/report.html" ]
suites="$(jq -r '[.measurements[] | select(.variant == "sim").suite] | unique | join(" ")' "$work/home/results/results.json")"
[ "$suites" = "aggregate boundary events messaging oblivious stream" ]

man="$(MANPATH="$usr/share/man" man samovar-messaging-send)"
[[ $man == *EXAMPLES*"tea at five"* ]]
completed="$(bash -c '
    source "$1"
    COMP_WORDS=(samovar messaging reg) COMP_CWORD=2
    _samovar samovar reg messaging
    echo "${COMPREPLY[@]}"' - "$usr/share/bash-completion/completions/samovar")"
[ "$completed" = register ]

mkdir "$work/unpacked"
tar --extract --strip-components 1 --directory "$work/unpacked" \
    --file "$("$checkout/packaging/tarball.sh" "$program" "$work")"
diff --recursive "$work/unpacked" "$usr"
echo "the Debian package works, and the tarball holds the same files"
