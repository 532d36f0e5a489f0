//! How an enclave hears which optional instructions the CPU has, as it cannot run CPUID.
//!
//! Each of them is undefined on a CPU that lacks it. So a host that claims one falsely causes a
//! fault, and one that hides it makes the enclave slower. No result changes either way.

use crate::Function;

/// No argument. Returns a bit for each of the [`FEATURES`] that the CPU has, from the lowest up.
pub const CPU_FEATURES: Function = Function(0x04);

/// The features by their names in `std`. Each says whether it needs the registers of AVX-512. The
/// list only grows at its end.
pub const FEATURES: [(&str, bool); 12] = [
    ("sha", false),
    ("vaes", false),
    ("vpclmulqdq", false),
    ("gfni", false),
    ("avx512f", true),
    ("avx512bw", true),
    ("avx512cd", true),
    ("avx512dq", true),
    ("avx512vl", true),
    ("avx512ifma", true),
    ("avx512vbmi", true),
    ("avx512vbmi2", true),
];

/// The bits of XFRM under which AVX-512 works.
const XFRM_AVX512: u64 = 0xe7;

/// Whether an enclave with this `xfrm` may use the feature `name`, given the host's `hint`.
pub fn is_usable(name: &str, hint: u64, xfrm: u64) -> bool {
    let has_registers = xfrm & XFRM_AVX512 == XFRM_AVX512;
    let mut features = FEATURES.iter().enumerate();
    features.any(|(bit, it)| it.0 == name && hint >> bit & 1 == 1 && (has_registers || !it.1))
}

#[cfg(test)]
mod tests {
    use super::is_usable;

    #[test]
    fn a_hint_gives_only_listed_features_whose_registers_the_enclave_has() {
        assert!(is_usable("avx512bw", u64::MAX, 0xe7) && is_usable("sha", 1, 7));
        assert!(!is_usable("avx512bw", u64::MAX, 7) && !is_usable("sha", !1, 0xe7));
        // Without this one, the same bytes are another instruction and do not fault.
        assert!(!is_usable("lzcnt", u64::MAX, u64::MAX));
    }
}
