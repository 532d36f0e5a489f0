#!/usr/bin/env bash
# Sets the emulated boards up with the given `samovar`, and lints the code that only they see.
set -euo pipefail
cd "$(dirname "$0")/.."

parts="$("$1" events setup | sed -n 's/.*their parts are in //p')"
release="$(rustc --version | cut -d ' ' -f 2)"
sysroots=("$(dirname "$parts")/sysroot-$release-aarch64-unknown-none"-*/)
RUSTFLAGS="--sysroot=${sysroots[0]}" cargo clippy --locked --target aarch64-unknown-none \
    --target-dir target/lint --package=samovar-events-{sdk,modules} -- -D warnings

git ls-files -z '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror

users_module="$PWD/crates/cli/tests/events/counter.c"
cd services/events/devices/firmware
tidy() {
    clang-tidy --quiet "$@" -Wall -Wextra
}
tidy manager/*.c sancus/*.c sancus/*/*.c "$users_module" -- \
    --target=msp430 -std=c11 -ffreestanding -nostdlibinc -I manager -I sancus -I sancus/sdk
arm=(--target=aarch64-linux-gnu -std=gnu11 -I trustzone)
tidy manager/*.c trustzone/board/*.c -- "${arm[@]}" -I manager -isystem "$parts/include"
for name in keeper loader; do
    tidy trustzone/"$name"/*.c -- "${arm[@]}" -DARM64=1 -I "trustzone/$name" -isystem "$parts/kit/include"
done
