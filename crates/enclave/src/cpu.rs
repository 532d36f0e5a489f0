//! Answers `is_x86_feature_detected!` in the built-in images, whose `std` asks here once.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use samovar_abi::Host;
use samovar_abi::cpu::{CPU_FEATURES, is_usable};

use crate::Usercalls;

static HINT: LazyLock<u64> = LazyLock::new(|| Usercalls::new().call(CPU_FEATURES, 0).unwrap_or(0));

#[unsafe(no_mangle)]
fn samovar_has_cpu_feature(name: &str) -> bool {
    // SAFETY: every CPU with SGX has XSAVE. Entering an enclave loads this register with its XFRM,
    // which the host cannot change.
    is_usable(name, *HINT, unsafe { std::arch::x86_64::_xgetbv(0) })
}
