//! `crypto`: SHA-256 over 4 KiB, and a key derived from the hash by HKDF.

use std::hint::black_box;

use hkdf::Hkdf;
use samovar_enclave::Host;
use samovar_enclave::timing::Failure;
use sha2::{Digest, Sha256};

use crate::Mitigations;
use crate::calls::Handler;
use crate::defences::Lines;
use crate::protocol::WORK_ADDS;

const MESSAGE_BYTES: usize = 4096;
const BYTES_PER_BARRIER: usize = 128;
const KEY_INFO: &[u8] = b"samovar boundary";

/// The key as Python's `hashlib` and `hmac` derive it, in big-endian halves.
const KNOWN_KEY: [u128; 2] =
    [0x2c77df3849cfea653fcdee24f97e1b82, 0x9275360d7926d81929836501916f6581];

pub(crate) struct Crypto {
    mitigations: Mitigations,
    message: Vec<u8>,
    buffer: Box<Lines<MESSAGE_BYTES>>,
}

impl Crypto {
    pub(crate) fn new(mitigations: Mitigations) -> Self {
        let message = (0..=250).cycle().take(MESSAGE_BYTES).collect();
        Self { mitigations, message, buffer: Lines::zeroed() }
    }
}

impl Handler for Crypto {
    fn handle(&mut self, _: &mut dyn Host, request: u64) -> Result<u64, Failure> {
        let Self { mitigations, message, buffer } = self;
        mitigations.stop_speculation();
        buffer.copy_from_slice(black_box(message));
        let mut hasher = Sha256::new();
        for part in buffer.chunks(BYTES_PER_BARRIER) {
            mitigations.stop_speculation();
            hasher.update(part);
        }
        let (hash, mut key) = (hasher.finalize(), [[0; 16]; 2]);
        Hkdf::<Sha256>::new(None, &hash)
            .expand(KEY_INFO, key.as_flattened_mut())
            .expect("HKDF gives far more than 32 bytes");
        mitigations.flush(buffer);
        mitigations.flush(&hash);
        mitigations.wipe(buffer);
        match key.map(u128::from_be_bytes) {
            KNOWN_KEY => Ok(request.wrapping_add(WORK_ADDS)),
            _ => Err("the derived key is wrong".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use samovar_abi::NoFunctions;

    use super::*;

    #[test]
    fn the_key_depends_on_the_whole_message() {
        assert!(Crypto::new(Mitigations::ALL).handle(&mut NoFunctions, 0).is_ok());
        for index in [0, MESSAGE_BYTES - 1] {
            let mut crypto = Crypto::new(Mitigations::NONE);
            crypto.message[index] ^= 1;
            assert!(crypto.handle(&mut NoFunctions, 0).is_err());
        }
    }
}
