//! Encrypting under a key that only this enclave on this machine can get again.
//!
//! ```text
//! "SEAL" | format (1) | ISVSVN (2, little-endian) | CPUSVN (16) | KEYID (32) | as in `DataKey`
//! ```
//!
//! The key is HKDF-SHA256 of EGETKEY's seal key, with the settings hash as the salt and the header
//! as the info.

use hkdf::Hkdf;
use samovar_attest::BUILT_IN_SIGNER;
use sgx_isa::{ErrorCode, Keyname, Keypolicy, Keyrequest};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::platform::random;
use crate::{DataKey, Enclave, Error};

const MAGIC: &[u8] = b"SEAL";
const FORMAT: u8 = 1;

/// The number of bytes by which sealed data is longer than its secret.
pub(crate) const OVERHEAD: usize = MAGIC.len() + 1 + 2 + 16 + 32 + DataKey::OVERHEAD;

/// The set of enclaves that can open sealed data.
///
/// In either case, an enclave must be on the same machine, have the same settings, product and
/// debug mode, and have at least the security version of the enclave that sealed the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SealTo {
    /// Only enclaves with the same measurement can open the data.
    Measurement,
    /// Any enclave that is signed with the same key, now or later, can open the data.
    Signer,
}

/// What it takes to ask the CPU for the same key again.
struct Header {
    isvsvn: u16,
    cpusvn: [u8; 16],
    keyid: [u8; 32],
}

impl Header {
    fn to_bytes(&self) -> Vec<u8> {
        [MAGIC, &[FORMAT], &self.isvsvn.to_le_bytes(), &self.cpusvn, &self.keyid].concat()
    }

    /// Also returns what follows the header.
    fn parse(sealed: &[u8]) -> Result<(Self, &[u8]), Error> {
        fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], Error> {
            let (field, after) = rest.split_first_chunk().ok_or(Error::NotSealed)?;
            *rest = after;
            Ok(*field)
        }
        let mut rest = sealed.strip_prefix(MAGIC).ok_or(Error::NotSealed)?;
        let [format] = take(&mut rest)?;
        if format != FORMAT {
            return Err(Error::UnknownFormat(format));
        }
        let isvsvn = u16::from_le_bytes(take(&mut rest)?);
        Ok((Self { isvsvn, cpusvn: take(&mut rest)?, keyid: take(&mut rest)? }, rest))
    }
}

impl Enclave {
    /// Encrypts `secret` under a key that only the enclaves named by `to` can derive. `label` says
    /// what the secret is. It is not stored, and must be given again to unseal.
    ///
    /// The host can always hand back an older sealed copy, or none. For many records, or data that
    /// must outlive this release, seal a [`DataKey`] instead.
    pub fn seal(&self, to: SealTo, label: &[u8], secret: &[u8]) -> Result<Vec<u8>, Error> {
        let header = Header { isvsvn: self.identity().svn, cpusvn: self.cpusvn, keyid: random()? };
        Ok([header.to_bytes(), self.key(to, &header)?.encrypt(label, secret)?].concat())
    }

    /// Decrypts the output of [`seal`](Self::seal).
    ///
    /// The caller passes `to` again. If it were read from the data, a host could plant data that
    /// another of the signer's enclaves had sealed.
    ///
    /// Data from every earlier security version opens too. Use [`is_outdated`](Self::is_outdated)
    /// to detect such data.
    pub fn unseal(
        &self,
        to: SealTo,
        label: &[u8],
        sealed: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        let (header, stored) = Header::parse(sealed)?;
        self.key(to, &header)?.decrypt(label, stored)
    }

    /// Returns whether `sealed` is from an older security version or older microcode than the
    /// present ones. The answer is authentic once [`unseal`](Self::unseal) has opened the same
    /// bytes.
    ///
    /// Whoever broke those versions can read such data, and may have written it. Seal it again
    /// after an update, and refuse it where no update is expected.
    pub fn is_outdated(&self, sealed: &[u8]) -> Result<bool, Error> {
        let (header, _) = Header::parse(sealed)?;
        // Only the CPU can order CPUSVNs, and it gives no key for one that is ahead of its own.
        Ok(header.isvsvn < self.identity().svn || header.cpusvn != self.cpusvn)
    }

    fn key(&self, to: SealTo, header: &Header) -> Result<DataKey, Error> {
        let identity = self.identity();
        // A debug enclave has no secrets to lose, and `cargo test` signs with the built-in key.
        if to == SealTo::Signer && identity.mrsigner == BUILT_IN_SIGNER && !identity.debug {
            return Err(Error::PublicSigner);
        }
        let request = Keyrequest {
            keyname: Keyname::Seal as u16,
            keypolicy: match to {
                SealTo::Measurement => Keypolicy::MRENCLAVE,
                SealTo::Signer => Keypolicy::MRSIGNER,
            },
            isvsvn: header.isvsvn,
            cpusvn: header.cpusvn,
            // Every flag, and no bit of XFRM: a release that starts to use AVX-512 keeps its data.
            attributemask: [u64::MAX, 0],
            miscmask: u32::MAX,
            keyid: header.keyid,
            ..Keyrequest::default()
        };
        let seal_key = Zeroizing::new(self.platform.key(&request).map_err(|code| match code {
            ErrorCode::InvalidIsvsvn => {
                Error::NewerVersion { sealed: header.isvsvn, own: identity.svn }
            }
            ErrorCode::InvalidCpusvn => Error::NewerMicrocode,
            _ => Error::platform(format!("EGETKEY returned {code:?}")),
        })?);
        let mut key = DataKey::zeroed(1);
        Hkdf::<Sha256>::new(Some(&self.release().settings_hash.0), &*seal_key)
            .expand(&header.to_bytes(), &mut key.0[0])
            .expect("HKDF gives far more than 32 bytes");
        Ok(key)
    }
}
