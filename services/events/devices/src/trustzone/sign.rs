//! OP-TEE's signed form of a trusted application.

use graviola::signing::rsa::SigningKey;
use rustls::pki_types::PrivatePkcs1KeyDer;
use rustls::pki_types::pem::PemObject;

use super::{Part, parts};
use crate::{Error, sha256};

const MAGIC: u32 = 0x4f54_5348;
const BOOTSTRAP_TA: u32 = 1;
const RSASSA_PKCS1_V1_5_SHA256: u32 = 0x7000_4830;

/// Signs with OP-TEE's public test key, which is the only one that Debian's build takes.
pub(super) fn sign(part: Part, elf: &[u8]) -> Result<Vec<u8>, Error> {
    let path = parts::find()?.join("kit/keys/default.pem");
    let damaged = || Error::Failed(format!("cannot sign with {}; empty the cache", path.display()));
    let der = PrivatePkcs1KeyDer::from_pem_file(&path).map_err(|_| damaged())?;
    let key = SigningKey::from_pkcs1_der(der.secret_pkcs1_der()).map_err(|_| damaged())?;
    let mut signature = vec![0; key.modulus_len_bytes()];
    let [len, signature_len] =
        [elf.len(), signature.len()].map(|it| u32::try_from(it).unwrap_or(0));
    // The last word is two halves: the lengths of the hash and of the signature.
    let header = [MAGIC, BOOTSTRAP_TA, len, RSASSA_PKCS1_V1_5_SHA256, 32 | signature_len << 16];
    let (header, version) = (header.map(u32::to_le_bytes).concat(), [0; 4]);
    let body = [&part.uuid().to_be_bytes()[..], &version, elf].concat();
    let signed = [&header[..], &body].concat();
    key.sign_pkcs1_sha256(&mut signature, &signed).map_err(|_| damaged())?;
    Ok([&header[..], &sha256(&[&signed]), &signature, &body].concat())
}
