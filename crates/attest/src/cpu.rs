//! What the cryptography needs of the CPU.

use crate::Invalid;

/// Returns an error on a CPU where this crate's cryptography would panic. An enclave need not call
/// this, because its host checks the CPU before loading it.
pub fn check_cpu() -> Result<(), Invalid> {
    if graviola::util::is_cpu_supported() {
        return Ok(());
    }
    Err(Invalid("attestation needs a CPU with AVX2, AES-NI and ADX; use one from 2015 on".into()))
}
