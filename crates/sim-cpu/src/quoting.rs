//! The simulated quoting enclave: it turns a report into a DCAP quote of version 3.

use dcap_qvl::INTEL_QE_VENDOR_ID;
use samovar_attest::{Digest, Identity};
use sgx_isa::{Report, Targetinfo};

use crate::authority::{Authority, PCE_SVN};
use crate::keys::target_of;
use crate::{Error, Machine, Secs};

const VERSION: u16 = 3;
const ECDSA_P256: u16 = 2;
const TEE_SGX: u32 = 0;
const PCK_CHAIN: u16 = 5;
const AUTHENTICATION_DATA: [u8; 32] = [0; 32];

pub(crate) const QUOTING_ENCLAVE: Identity = Identity {
    mrenclave: Digest(*b"Samovar simulated quoting image."),
    mrsigner: Digest(*b"Samovar simulated quoting signer"),
    product_id: 1,
    svn: 1,
    debug: false,
};

/// Whom a report must be for, if it is to become a quote.
pub fn quoting_enclave() -> Targetinfo {
    target_of(&QUOTING_ENCLAVE.into())
}

impl Machine {
    /// A quote under the simulator's root, for a report that EREPORT made on this machine.
    pub fn quote(&self, report: &Report) -> Result<Vec<u8>, Error> {
        if self.report_mac(&quoting_enclave(), report) != report.mac {
            return Err(Error::ForeignReport);
        }
        let authority = Authority::new()?;
        let signed = [
            &VERSION.to_le_bytes()[..],
            &ECDSA_P256.to_le_bytes(),
            &TEE_SGX.to_le_bytes(),
            &QUOTING_ENCLAVE.svn.to_le_bytes(),
            &PCE_SVN.to_le_bytes(),
            // Verifiers know no other vendor. It is the root that marks the quote as simulated.
            &INTEL_QE_VENDOR_ID,
            &[0; 20],
            report.mac_data(),
        ]
        .concat();

        // The quoting enclave's own report vouches for the attestation key.
        let key = authority.key.coordinates();
        let mut data = [0; 64];
        data[..32].copy_from_slice(&Digest::of(&[key, &AUTHENTICATION_DATA]).0);
        let own = self.ereport(&Secs::from(QUOTING_ENCLAVE), &Targetinfo::default(), &data);
        let chain = authority.platform_chain(self.cpusvn())? + "\0";
        let signatures = [
            &authority.sign(&signed)?[..],
            key,
            own.mac_data(),
            &authority.sign(own.mac_data())?,
            &with_length::<2>(&AUTHENTICATION_DATA),
            &PCK_CHAIN.to_le_bytes(),
            &with_length::<4>(chain.as_bytes()),
        ]
        .concat();
        Ok([signed, with_length::<4>(&signatures)].concat())
    }
}

/// `field` after its length, which takes `WIDTH` bytes.
fn with_length<const WIDTH: usize>(field: &[u8]) -> Vec<u8> {
    [&field.len().to_le_bytes()[..WIDTH], field].concat()
}
