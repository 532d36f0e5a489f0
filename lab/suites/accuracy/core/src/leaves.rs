//! The two instructions by which an enclave attests and seals.

use sgx_isa::{Keyname, Keyrequest, Report, Targetinfo};

use crate::Kernel;

pub(crate) fn ereport() -> Kernel {
    let (target, data) = (Targetinfo::default(), [7; 64]);
    Box::new(move |count| (0..count).all(|_| Report::for_target(&target, &data).reportdata == data))
}

pub(crate) fn egetkey() -> Kernel {
    let request = Keyrequest { keyname: Keyname::Report as u16, ..Keyrequest::default() };
    Box::new(move |count| (0..count).all(|_| request.egetkey().is_ok()))
}
