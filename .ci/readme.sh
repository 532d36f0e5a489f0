#!/usr/bin/env bash
# Runs the commands in the README, with a debug build in place of the long release build.
set -euo pipefail
checkout="$(realpath "$(dirname "$0")/..")"
target="$(realpath "${CARGO_TARGET_DIR:-$checkout/target}")"
work="$(mktemp -d)"
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
export CARGO_INSTALL_ROOT="$work/cargo" XDG_DATA_HOME="$work/data" PATH="$work/cargo/bin:$PATH"
cd "$work"

# Starts a server, waits until it says that it is ready, and stops it.
serve() {
    : > "$work/server.out"
    eval "exec $1" > "$work/server.out" &
    server=$!
    for _ in {1..3000}; do
        if grep -Eq ' is up|started on port' "$work/server.out"; then
            kill "$server"
            wait "$server"
            server=
            return
        fi
        kill -0 "$server"
        sleep 0.1
    done
    return 1
}

mapfile -t lines < <(awk '/^```/ { inside = /sh$/; next } inside { sub(/ +#.*/, ""); print }' "$checkout/README.md")
[ "${#lines[@]}" -gt 0 ]
for line in "${lines[@]}"; do
    echo "README: $line"
    case "$line" in
        "cargo test --workspace") ;; # A step of its own.
        "cargo run --release "*) eval "${line/--release/--manifest-path \"\$checkout/Cargo.toml\"}" ;;
        "cargo install "*) (cd "$checkout" && eval "$line" --debug --target-dir "${target@Q}") ;;
        *" up" | *" serve" | *" demo") serve "$line" ;;
        *) eval "$line" ;;
    esac
done
