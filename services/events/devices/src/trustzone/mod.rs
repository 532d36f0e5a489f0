//! An Arm board with TrustZone, under QEMU: Trusted Firmware, OP-TEE and Linux as Debian has them.

mod clock;
mod firmware;
mod flash;
mod guest;
mod module;
mod parts;
mod sign;
mod workspace;

pub(crate) use guest::Guest;
pub use module::{built_in, cargo_build, program};
pub use parts::{MIRROR, fetch};

use crate::{Error, need};

const QEMU: &str = "qemu-system-aarch64";
const GCC: &str = "aarch64-linux-gnu-gcc";
const GCC_REMEDY: &str = "run `apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross`";
const GCC_TOOL: (&str, &str) = (GCC, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross");

/// The last byte of each UUID in `calls.h`.
#[derive(Clone, Copy)]
enum Part {
    Keeper = 1,
    Loader = 2,
    Module = 3,
}

impl Part {
    fn uuid(self) -> u128 {
        0x5a3f0c71_8e24_4b6d_9a17_c25e40d86b00 | self as u128
    }
}

pub(crate) fn check() -> Result<(), Error> {
    need("a trustzone node", &[(QEMU, "qemu-system-arm"), GCC_TOOL])?;
    parts::find().map(drop)
}

/// Builds what a board and the built-in modules need besides the [parts](fetch), ahead of its use.
pub fn prepare() -> Result<(), Error> {
    check()?;
    firmware::initrd()?;
    built_in().map(drop)
}
