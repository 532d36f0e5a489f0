#!/usr/bin/env bash
# Builds each program in programs.txt with the newest release of its crates, runs it in a simulated
# enclave, and prints the table of docs/reference/crates.md. Arguments choose programs by name.
# It needs `samovar` on the PATH, and takes about five minutes on two cores.
set -euo pipefail
programs="$(dirname "$(realpath "$0")")/programs.txt"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$work/target}"

[ $# -gt 0 ] || mapfile -t all < <(awk '$1 == "===" { print $2 }' "$programs")
echo '| Crate | Version | Result | Built with changes to |'
echo '| --- | --- | --- | --- |'
for name in "$@" "${all[@]}"; do
    cargo new --quiet --vcs none "$work/try-$name"
    cd "$work/try-$name"
    awk -v name="$name" '$1 == "===" { on = $2 == name; next } on' "$programs" >lines
    sed -n 's/^add //p' lines | xargs -r -L 1 cargo add --quiet
    start='fn main()'
    if grep -q '\.await' lines; then
        cargo add --quiet tokio --features full
        start='#[tokio::main] async fn main()'
    fi
    echo "$start -> Result<(), Box<dyn std::error::Error>> { $(sed '/^add /d' lines)
        Ok(()) }" >src/main.rs
    if ! samovar cargo build --quiet >log 2>&1; then
        result="Does not build: $(sed -n 's/^samovar: //p' log | tail -n 1)"
    elif timeout 60 samovar cargo run --quiet >log 2>&1; then
        result=Works
    elif timeout 60 samovar cargo run --quiet --stack-size 1M >log 2>&1; then
        result='Works with a stack of 1 MiB'
    else
        result="Builds, and fails: $(grep -m 1 . log)"
    fi
    changed=
    if [[ $result = Works* ]]; then
        changed=$(samovar inspect "$CARGO_TARGET_DIR/x86_64-fortanix-unknown-sgx/debug/try-$name" |
            awk '$1 == "patched" { printf "%s%s", comma, $2; comma = ", " }')
    else
        tail -n 30 log >&2
    fi
    version=$(cargo tree --depth 1 --prefix none | awk -v name="$name" '$1 == name { print substr($2, 2) }')
    echo "| $name | $version | $result | $changed |"
done
