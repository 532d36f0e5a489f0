//! SIGSTRUCT: who vouches for a measurement, and what the enclave may use.

use num_bigint::BigUint;
use num_integer::Integer;
use rsa::{BoxedUint, PublicKey};
use sgx_isa::{Attributes, AttributesFlags, SIGSTRUCT_HEADER1, SIGSTRUCT_HEADER2, Sigstruct};
use sgxs::sigstruct::{self, EnclaveHash};
use sha2::{Digest, Sha256};

use crate::key::KEY_LEN;
use crate::{Error, Signer, SigningKey};

/// The XFRM under which x87, SSE and AVX work. Under the usual default, 0x3, AVX faults.
pub const XFRM_AVX: u64 = 0x7;

/// The XFRM under which AVX-512 works too.
pub const XFRM_AVX512: u64 = 0xe7;

/// What a signer says about an image besides its measurement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Product {
    /// ISVPRODID: which of the signer's products this is.
    pub id: u16,
    /// ISVSVN: its security version.
    pub svn: u16,
}

/// A SIGSTRUCT that waits for its RSA signature, which may be made elsewhere.
#[derive(Clone, Debug)]
pub struct Unsigned(Box<Sigstruct>);

impl Unsigned {
    /// It demands AVX, allows AVX-512, and fixes `debug`, so that a host cannot open a production
    /// image to a debugger.
    pub fn new(mrenclave: [u8; 32], debug: bool, product: Product) -> Self {
        let mut flags = AttributesFlags::MODE64BIT;
        flags.set(AttributesFlags::DEBUG, debug);
        let sigstruct = sigstruct::Signer::new(EnclaveHash::new(mrenclave))
            .attributes_flags(flags, u64::MAX)
            .attributes_xfrm(XFRM_AVX, !(XFRM_AVX512 ^ XFRM_AVX))
            .isvprodid(product.id)
            .isvsvn(product.svn)
            .unsigned_sig();
        // Nothing reads the date. Without it, the same inputs give the same bytes on any day.
        Self(Box::new(Sigstruct { date: 0, ..sigstruct }))
    }

    /// The 256 bytes to sign.
    pub fn signing_data(&self) -> Vec<u8> {
        let (header, body) = self.0.signature_data();
        [header, body].concat()
    }

    /// Adds `signature`: RSASSA-PKCS1-v1_5 with SHA-256 over those bytes, big-endian.
    pub fn complete(mut self, signer: &Signer, signature: &[u8]) -> Result<Signature, Error> {
        let modulus = BigUint::from_bytes_le(&signer.modulus);
        let signature = BigUint::from_bytes_be(signature);
        if signature >= modulus {
            return Err(Error::ForeignSignature);
        }
        self.0.modulus = signer.modulus;
        self.0.signature = little_endian(&signature);
        (self.0.q1, self.0.q2) = quotients(&signature, &modulus);
        Signature::parse((*self.0).as_ref()).map_err(|_| Error::ForeignSignature)
    }
}

/// A SIGSTRUCT whose RSA signature is valid.
#[derive(Clone, Debug)]
pub struct Signature(Box<Sigstruct>);

impl Signature {
    /// Signs a measurement, with the attributes that [`Unsigned::new`] gives it.
    pub fn sign(
        mrenclave: [u8; 32],
        debug: bool,
        product: Product,
        key: &SigningKey,
    ) -> Result<Self, Error> {
        let unsigned = Unsigned::new(mrenclave, debug, product);
        let signature = key.sign(&digest(&unsigned.0))?;
        unsigned.complete(&key.signer(), &signature)
    }

    /// Reads a SIGSTRUCT and checks it as EINIT does.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let sigstruct = Sigstruct::try_copy_from(bytes)
            .ok_or(Error::BadSignature("it is not 1808 bytes long"))?;
        if (sigstruct.header, sigstruct.header2) != (SIGSTRUCT_HEADER1, SIGSTRUCT_HEADER2)
            || ![0, 0x8086].contains(&sigstruct.vendor)
            || sigstruct.exponent != 3
            || sigstruct._reserved4 != [0; 12]
        {
            return Err(Error::BadSignature("its fixed fields are wrong"));
        }
        let modulus = BigUint::from_bytes_le(&sigstruct.modulus);
        let signature = BigUint::from_bytes_le(&sigstruct.signature);
        let mut big_endian = sigstruct.signature;
        big_endian.reverse();
        PublicKey::new(BoxedUint::from_le_slice_vartime(&sigstruct.modulus), BoxedUint::from(3u8))
            .and_then(|key| key.pkcs1v15_verify_prehash::<Sha256>(&digest(&sigstruct), &big_endian))
            .map_err(|_| Error::BadSignature("RSA verification failed"))?;
        if quotients(&signature, &modulus) != (sigstruct.q1, sigstruct.q2) {
            return Err(Error::BadSignature("its Q1 or Q2 is wrong"));
        }
        Ok(Self(Box::new(sigstruct)))
    }

    /// The structure itself.
    pub fn sigstruct(&self) -> &Sigstruct {
        &self.0
    }

    /// MRSIGNER: the hash of the key's modulus.
    pub fn mrsigner(&self) -> [u8; 32] {
        Signer { modulus: self.0.modulus }.mrsigner()
    }

    /// Whether the signer is the key that everyone has.
    pub fn is_built_in(&self) -> bool {
        self.0.modulus == SigningKey::built_in().signer().modulus
    }

    /// The product and its security version.
    pub fn product(&self) -> Product {
        Product { id: self.0.isvprodid, svn: self.0.isvsvn }
    }

    /// Whether a host may launch the enclave with a debugger's access.
    pub fn allows_debug(&self) -> bool {
        let debug = AttributesFlags::DEBUG;
        self.0.attributes.flags.contains(debug) || self.0.attributemask[0] & debug.bits() == 0
    }

    /// Refuses attributes under which Linux would not launch an enclave of ours.
    pub fn check_launchable(&self) -> Result<(), Error> {
        let Attributes { flags, xfrm } = self.0.attributes;
        if !flags.contains(AttributesFlags::MODE64BIT) || xfrm & 3 != 3 {
            return Err(Error::BadSignature("it must ask for 64-bit mode, x87 and SSE"));
        }
        if flags.intersects(AttributesFlags::PROVISIONKEY | AttributesFlags::EINITTOKENKEY) {
            return Err(Error::BadSignature("it asks for the provisioning or launch key"));
        }
        Ok(())
    }

    /// Whether a host may turn on all these XFRM bits.
    pub fn allows(&self, xfrm: u64) -> bool {
        self.allowed_xfrm() & xfrm == xfrm
    }

    /// Every XFRM bit that a host may turn on.
    pub fn allowed_xfrm(&self) -> u64 {
        self.0.attributes.xfrm | !self.0.attributemask[1]
    }
}

fn digest(sigstruct: &Sigstruct) -> [u8; 32] {
    let (header, body) = sigstruct.signature_data();
    Sha256::new().chain_update(header).chain_update(body).finalize().into()
}

/// Q1 and Q2, with which the CPU verifies without dividing. All of this is public.
fn quotients(signature: &BigUint, modulus: &BigUint) -> ([u8; KEY_LEN], [u8; KEY_LEN]) {
    let (q1, rest) = (signature * signature).div_rem(modulus);
    let q2 = rest * signature / modulus;
    (little_endian(&q1), little_endian(&q2))
}

/// For numbers below the modulus.
fn little_endian(number: &BigUint) -> [u8; KEY_LEN] {
    let mut bytes = [0; KEY_LEN];
    bytes.iter_mut().zip(number.to_bytes_le()).for_each(|(to, from)| *to = from);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed(debug: bool) -> Signature {
        Signature::sign([7; 32], debug, Product { id: 3, svn: 9 }, &SigningKey::built_in()).unwrap()
    }

    #[test]
    fn a_signature_allows_avx_and_fixes_debug() {
        assert_eq!(signed(false).sigstruct().attributes.xfrm, XFRM_AVX);
        assert_eq!(signed(false).allowed_xfrm(), XFRM_AVX512);
        assert!(signed(true).allows_debug() && !signed(false).allows_debug());
        assert_eq!(signed(false).product(), Product { id: 3, svn: 9 });
    }

    #[test]
    fn a_change_to_any_byte_is_refused() {
        let good = AsRef::<[u8]>::as_ref(signed(false).sigstruct()).to_vec();
        let mut random = fastrand::Rng::with_seed(2);
        for index in 0..good.len() {
            let mut bad = good.clone();
            bad[index] ^= 1 << random.u8(..8);
            assert!(Signature::parse(&bad).is_err(), "byte {index}");
        }
        assert!(Signature::parse(&good[1..]).is_err());
        assert!(Signature::parse(&good).is_ok());
    }
}
