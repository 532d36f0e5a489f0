//! EGETKEY and EREPORT, with the key dependencies of Intel's manual (volume 3D), for a CPU without
//! the Key Separation and Sharing extension.

use aes::Aes128;
use cmac::{Cmac, KeyInit, Mac};
use samovar_attest::Identity;
use sgx_isa::{
    Attributes, AttributesFlags, ErrorCode, Keyname, Keypolicy, Keyrequest, Miscselect, Report,
    Sigstruct, Targetinfo,
};

use crate::Machine;

/// What the CPU knows of an initialised enclave.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the manual's names")]
pub struct Secs {
    pub mrenclave: [u8; 32],
    pub mrsigner: [u8; 32],
    pub isvprodid: u16,
    pub isvsvn: u16,
    pub attributes: Attributes,
    pub miscselect: Miscselect,
}

impl Secs {
    /// What EINIT makes of a signature.
    pub fn new(sigstruct: &Sigstruct, mrsigner: [u8; 32]) -> Self {
        let flags = sigstruct.attributes.flags | AttributesFlags::INIT;
        Self {
            mrenclave: sigstruct.enclavehash,
            mrsigner,
            isvprodid: sigstruct.isvprodid,
            isvsvn: sigstruct.isvsvn,
            attributes: Attributes { flags, ..sigstruct.attributes },
            miscselect: sigstruct.miscselect,
        }
    }
}

impl From<Identity> for Secs {
    /// For code that has no image.
    fn from(identity: Identity) -> Self {
        let mut flags = AttributesFlags::INIT | AttributesFlags::MODE64BIT;
        flags.set(AttributesFlags::DEBUG, identity.debug);
        Self {
            mrenclave: identity.mrenclave.0,
            mrsigner: identity.mrsigner.0,
            isvprodid: identity.product_id,
            isvsvn: identity.svn,
            attributes: Attributes { flags, xfrm: 0x7 },
            miscselect: Miscselect::empty(),
        }
    }
}

/// Why EGETKEY gives no key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyError {
    /// A reserved field of the request is not zero: a general-protection fault.
    Reserved,
    /// The instruction returns this code.
    Code(ErrorCode),
}

/// The manual's KEYDEPENDENCIES. What a kind of key does not depend on stays zero.
#[derive(Default)]
struct Dependencies {
    keyname: u16,
    keypolicy: u16,
    enclave: Secs,
    attributemask: [u64; 2],
    miscmask: u32,
    cpusvn: [u8; 16],
    keyid: [u8; 32],
}

impl Machine {
    /// EGETKEY, as run by the enclave `secs`.
    pub fn egetkey(&self, secs: &Secs, request: &Keyrequest) -> Result<[u8; 16], KeyError> {
        if request._reserved1 != 0
            || request._reserved2 != [0; 436]
            || Keypolicy::from_bits(request.keypolicy.bits()).is_none()
        {
            return Err(KeyError::Reserved);
        }
        let refuse = |code| Err(KeyError::Code(code));
        let Ok(name) = Keyname::try_from(request.keyname) else {
            return refuse(ErrorCode::InvalidKeyname);
        };
        let needed = match name {
            Keyname::Report => return Ok(self.report_key(&target_of(secs), request.keyid)),
            Keyname::Seal => AttributesFlags::empty(),
            Keyname::Einittoken => AttributesFlags::EINITTOKENKEY,
            Keyname::Provision | Keyname::ProvisionSeal => AttributesFlags::PROVISIONKEY,
        };
        if !secs.attributes.flags.contains(needed) {
            return refuse(ErrorCode::InvalidAttribute);
        }
        if request.cpusvn.iter().zip(self.cpusvn()).any(|(wanted, own)| *wanted > own) {
            return refuse(ErrorCode::InvalidCpusvn);
        }
        if request.isvsvn > secs.isvsvn {
            return refuse(ErrorCode::InvalidIsvsvn);
        }
        Ok(self.derive(&dependencies(name, secs, request)))
    }

    /// EREPORT, as run by the enclave `secs`.
    pub fn ereport(&self, secs: &Secs, target: &Targetinfo, data: &[u8; 64]) -> Report {
        let mut report = Report {
            cpusvn: self.cpusvn(),
            miscselect: secs.miscselect,
            attributes: secs.attributes,
            mrenclave: secs.mrenclave,
            mrsigner: secs.mrsigner,
            isvprodid: secs.isvprodid,
            isvsvn: secs.isvsvn,
            reportdata: *data,
            // Hardware draws it at each boot. It is not zero, so that code which forgets it fails.
            keyid: [0x5a; 32],
            ..Report::default()
        };
        report.mac = self.report_mac(target, &report);
        report
    }

    pub(crate) fn report_mac(&self, target: &Targetinfo, report: &Report) -> [u8; 16] {
        cmac(&self.report_key(target, report.keyid), &[report.mac_data()])
    }

    fn report_key(&self, target: &Targetinfo, keyid: [u8; 32]) -> [u8; 16] {
        let Targetinfo { measurement: mrenclave, attributes, miscselect, .. } = *target;
        self.derive(&Dependencies {
            keyname: Keyname::Report as u16,
            enclave: Secs { mrenclave, attributes, miscselect, ..Secs::default() },
            cpusvn: self.cpusvn(),
            keyid,
            ..Dependencies::default()
        })
    }

    /// Data that users have sealed depends on this order.
    fn derive(&self, on: &Dependencies) -> [u8; 16] {
        let fields: [&[u8]; 13] = [
            &on.keyname.to_le_bytes(),
            &on.keypolicy.to_le_bytes(),
            &on.enclave.mrenclave,
            &on.enclave.mrsigner,
            &on.enclave.isvprodid.to_le_bytes(),
            &on.enclave.isvsvn.to_le_bytes(),
            on.enclave.attributes.as_ref(),
            &on.enclave.miscselect.bits().to_le_bytes(),
            &on.attributemask[0].to_le_bytes(),
            &on.attributemask[1].to_le_bytes(),
            &on.miscmask.to_le_bytes(),
            &on.cpusvn,
            &on.keyid,
        ];
        cmac(&self.secret, &fields)
    }
}

/// For every key but the report key.
fn dependencies(name: Keyname, secs: &Secs, request: &Keyrequest) -> Dependencies {
    let [flags_mask, xfrm_mask] = request.attributemask;
    let always = AttributesFlags::INIT | AttributesFlags::DEBUG;
    let flags = secs.attributes.flags & (AttributesFlags::from_bits_truncate(flags_mask) | always);
    // Only a seal key lets the request choose whose it is.
    let whose = if name == Keyname::Seal { request.keypolicy } else { Keypolicy::MRSIGNER };
    let chosen = |bit, value| if whose.contains(bit) { value } else { [0; 32] };
    let all = Dependencies {
        keyname: request.keyname,
        keypolicy: request.keypolicy.bits(),
        enclave: Secs {
            mrenclave: chosen(Keypolicy::MRENCLAVE, secs.mrenclave),
            mrsigner: chosen(Keypolicy::MRSIGNER, secs.mrsigner),
            isvprodid: secs.isvprodid,
            isvsvn: request.isvsvn,
            attributes: Attributes { flags, xfrm: secs.attributes.xfrm & xfrm_mask },
            miscselect: secs.miscselect & Miscselect::from_bits_truncate(request.miscmask),
        },
        attributemask: request.attributemask,
        miscmask: !request.miscmask,
        cpusvn: request.cpusvn,
        keyid: request.keyid,
    };
    match name {
        Keyname::Einittoken => {
            Dependencies { keypolicy: 0, attributemask: [0; 2], miscmask: 0, ..all }
        }
        Keyname::Provision => Dependencies { keypolicy: 0, keyid: [0; 32], ..all },
        Keyname::ProvisionSeal => Dependencies { keyid: [0; 32], ..all },
        Keyname::Seal | Keyname::Report => all,
    }
}

pub(crate) fn target_of(secs: &Secs) -> Targetinfo {
    let Secs { mrenclave: measurement, attributes, miscselect, .. } = *secs;
    Targetinfo { measurement, attributes, miscselect, ..Targetinfo::default() }
}

fn cmac(key: &[u8; 16], parts: &[&[u8]]) -> [u8; 16] {
    let mac = parts.iter().fold(Cmac::<Aes128>::new(key.into()), Mac::chain_update);
    mac.finalize().into_bytes().into()
}
