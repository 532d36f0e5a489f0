//! The RSA key that signs images.

use std::fmt;
use std::path::Path;

use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, LineEnding};
use rsa::traits::PublicKeyParts;
use rsa::{BoxedUint, PrivateKey, PublicKey};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{Error, file};

/// Bytes in the modulus and in a signature.
pub(crate) const KEY_LEN: usize = 384;

const EXPONENT: u8 = 3;

const LARGEST_KEY_FILE: u64 = 1 << 20;

/// An RSA-3072 key with exponent 3, the only kind that SGX takes. It is wiped when dropped.
pub struct SigningKey(PrivateKey);

impl SigningKey {
    /// The key that everyone has. It lets an image load; no policy may trust it as a signer.
    pub fn built_in() -> Self {
        Self::from_pem(include_bytes!("../built-in-key.pem")).expect("the built-in key is valid")
    }

    /// Reads a PKCS#1 or PKCS#8 key in PEM.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::from_pem(&Zeroizing::new(file::read_at_most(path, LARGEST_KEY_FILE)?))
    }

    /// Parses a PKCS#1 or PKCS#8 key in PEM, whatever an editor did to its white space.
    pub fn from_pem(file: &[u8]) -> Result<Self, Error> {
        let pem = pem_block(file, "PRIVATE KEY");
        if pem.contains("ENCRYPTED") {
            return Err(Error::BadKey("is encrypted"));
        }
        let key = (PrivateKey::from_pkcs8_pem(&pem).ok())
            .or_else(|| PrivateKey::from_pkcs1_pem(&pem).ok())
            .ok_or(Error::BadKey("is not an RSA private key in PEM"))?;
        Signer::new(&key)?;
        Ok(Self(key))
    }

    /// A new key. Finding its primes takes a few seconds.
    pub fn generate() -> Result<Self, Error> {
        PrivateKey::new_with_exp(&mut getrandom::SysRng, KEY_LEN * 8, EXPONENT.into())
            .map(Self)
            .map_err(|_| Error::BadKey("could not be made"))
    }

    /// The key as PKCS#8 in PEM.
    pub fn to_pem(&self) -> Result<Zeroizing<String>, Error> {
        self.0.to_pkcs8_pem(LineEnding::LF).map_err(|_| Error::BadKey("could not be written"))
    }

    /// Its public half.
    pub fn signer(&self) -> Signer {
        Signer::new(&self.0).expect("it was checked when it was made")
    }

    /// RSASSA-PKCS1-v1_5 over a SHA-256 digest, big-endian.
    pub(crate) fn sign(&self, digest: &[u8; 32]) -> Result<Vec<u8>, Error> {
        self.0.pkcs1v15_sign_prehash::<Sha256>(digest).map_err(|_| Error::BadKey("cannot sign"))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningKey(..)")
    }
}

/// The public half of a [`SigningKey`]: all that is needed here of a key that stays in an HSM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signer {
    /// Little-endian, as in a SIGSTRUCT.
    pub(crate) modulus: [u8; KEY_LEN],
}

impl Signer {
    /// Parses a public key in PEM, or takes the public half of a private one.
    pub fn from_pem(file: &[u8]) -> Result<Self, Error> {
        let pem = pem_block(file, "PUBLIC KEY");
        if pem.is_empty() {
            return Ok(SigningKey::from_pem(file)?.signer());
        }
        let key = (PublicKey::from_public_key_pem(&pem).ok())
            .or_else(|| PublicKey::from_pkcs1_pem(&pem).ok())
            .ok_or(Error::BadKey("is not an RSA public key in PEM"))?;
        Self::new(&key)
    }

    fn new(key: &impl PublicKeyParts) -> Result<Self, Error> {
        if key.n().bit_width() as usize != KEY_LEN * 8 {
            return Err(Error::BadKey("does not have 3072 bits"));
        }
        if *key.e() != BoxedUint::from(EXPONENT) {
            return Err(Error::BadKey("does not have the public exponent 3"));
        }
        let mut modulus = [0; KEY_LEN];
        modulus.iter_mut().zip(key.n_bytes().iter().rev()).for_each(|(to, from)| *to = *from);
        Ok(Self { modulus })
    }

    /// MRSIGNER: the hash of the modulus.
    pub fn mrsigner(&self) -> [u8; 32] {
        Sha256::digest(self.modulus).into()
    }
}

/// The lines of the first PEM block whose label ends with `label`, without what stands around them.
/// Dropping every byte that is not printable ASCII also undoes byte-order marks and UTF-16.
pub fn pem_block(file: &[u8], label: &str) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::with_capacity(file.len()));
    let kept = file.iter().filter(|byte| byte.is_ascii_graphic() || b" \r\n".contains(byte));
    text.extend(kept.map(|&byte| char::from(byte)));

    let mut block = Zeroizing::new(String::with_capacity(text.len() + 1));
    let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    let ending = format!("{label}-----");
    for line in lines.skip_while(|line| !line.ends_with(&ending)) {
        block.extend([line, "\n"]);
        if line.starts_with("-----END") {
            break;
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    const PEM: &str = include_str!("../built-in-key.pem");

    #[test]
    fn a_key_reads_the_same_however_it_was_saved() {
        let utf16 = format!("\u{feff}{PEM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved: [Vec<u8>; 5] = [
            PEM.replace('\n', "\r\n").into(),
            format!("\u{feff}{}", PEM.trim_end()).into(),
            PEM.replace('\n', "  \n\n\t").into(),
            format!("{PEM}-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n").into(),
            utf16,
        ];
        for file in saved {
            assert_eq!(
                SigningKey::from_pem(&file).unwrap().signer(),
                SigningKey::built_in().signer()
            );
        }
    }

    #[test]
    fn half_a_key_is_refused_and_a_whole_one_never_prints() {
        assert!(SigningKey::from_pem(&PEM.as_bytes()[..PEM.len() / 2]).is_err());
        assert_eq!(format!("{:?}", SigningKey::built_in()), "SigningKey(..)");
    }
}
