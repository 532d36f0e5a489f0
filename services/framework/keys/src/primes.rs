//! The order of an RSA key's primes.
//!
//! With the smaller prime first, as `keytool` may write it, up to a few in a hundred of `graviola`'s
//! signatures fail its own check, and so do those handshakes.

use rsa::PrivateKey;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use zeroize::Zeroizing;

fn parse(der: &[u8]) -> Option<PrivateKey> {
    PrivateKey::from_pkcs8_der(der).ok().or_else(|| PrivateKey::from_pkcs1_der(der).ok())
}

fn swapped(key: &PrivateKey) -> Option<Zeroizing<Vec<u8>>> {
    let [p, q] = key.primes() else { return None };
    let swapped =
        PrivateKey::from_p_q(q.as_ref().clone(), p.as_ref().clone(), key.e().clone()).ok()?;
    Some(swapped.to_pkcs8_der().ok()?.to_bytes())
}

/// The same key, with the larger prime first if it is an RSA key.
pub(crate) fn in_order(der: Zeroizing<Vec<u8>>) -> Zeroizing<Vec<u8>> {
    parse(&der)
        .filter(|it| !it.primes().is_sorted_by(|p, q| p > q))
        .and_then(|it| swapped(&it))
        .unwrap_or(der)
}

#[cfg(test)]
mod tests {
    use graviola::signing::rsa::{KeySize, SigningKey};

    use super::*;

    #[test]
    fn a_key_signs_every_time_whichever_prime_came_first() {
        let mut buffer = [0; 4096];
        let key = SigningKey::generate(KeySize::Rsa2048).unwrap();
        let first = Zeroizing::new(key.to_pkcs8_der(&mut buffer).unwrap().to_vec());
        for der in [swapped(&parse(&first).unwrap()).unwrap(), first] {
            let der = in_order(der);
            let ordered = parse(&der).unwrap();
            assert!(ordered.primes()[0] > ordered.primes()[1]);
            let signer = SigningKey::from_pkcs8_der(&der).unwrap();
            for message in 0..=u8::MAX {
                let signature = signer.sign_pkcs1_sha256(&mut buffer, &[message]).unwrap();
                key.public_key().verify_pkcs1_sha256(signature, &[message]).unwrap();
            }
        }
    }
}
