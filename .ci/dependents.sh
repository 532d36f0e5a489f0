#!/usr/bin/env bash
# Builds and runs a user's crates that depend on this repository by its git address, at HEAD.
set -euo pipefail
samovar="$(realpath "${1:?give a built samovar}")"
checkout="$(realpath "$(dirname "$0")/..")"
CARGO_TARGET_DIR="$(realpath "${CARGO_TARGET_DIR:-$checkout/target}")/dependents"
export CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

# Makes a crate with the dependencies that follow its name, and takes its code from standard input.
new_crate() {
    cargo new --quiet --vcs none "$work/$1"
    cd "$work/$1"
    cat > src/main.rs
    # So that nobody else's new release can fail this check.
    cp "$checkout/Cargo.lock" .
    for name in "${@:2}"; do
        echo "$name = { git = \"file://$checkout\", rev = \"$(git -C "$checkout" rev-parse HEAD)\" }"
    done >> Cargo.toml
}

new_crate enclave samovar-{enclave,events-sdk,oblivious,trust} <<'RUST'
fn main() {
    let (mut keys, mut letters) = ([2, 3, 1], *b"eat");
    samovar_oblivious::sort(&mut keys, &mut letters, 1).unwrap();
    println!("{}", String::from_utf8_lossy(&letters));
}
RUST
[ "$("$samovar" cargo run --quiet)" = tea ]

new_crate clients samovar-{aggregate,messaging}-client <<'RUST'
fn main() {
    let _: Option<(samovar_aggregate_client::Client, samovar_messaging_client::Client)> = None;
}
RUST
cargo check --quiet
echo "crates can depend on this repository by git"
