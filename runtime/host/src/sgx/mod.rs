//! Real SGX, through Linux's own driver (5.11 and later). It has not been run on hardware.

mod vdso;

use std::arch::x86_64::__cpuid_count;
use std::mem;

use samovar_image::{Image, XFRM_AVX, XFRM_AVX512};
use samovar_quoting::{Aesm, Quoter};
use sgx_isa::Attributes;
use sgxs::loader::{Load, MappingInfo};
use sgxs_loaders::isgx::{Device, DriverFamily};

use crate::cpu::Model;
use crate::{Error, Gate, Platform};

use vdso::Vdso;

/// The driver's device.
pub const SGX_DEVICE: &str = "/dev/sgx_enclave";

/// Whether the kernel has the function through which a thread enters an enclave.
pub fn kernel_can_enter_enclaves() -> bool {
    Vdso::find().is_some()
}

pub(crate) struct Hardware {
    base: u64,
    /// Each thread's TCS, as an offset.
    threads: Vec<u64>,
    vdso: Vdso,
}

pub(crate) fn check_available() -> Result<(), Error> {
    open().map(drop)
}

fn open() -> Result<(Device, Vdso), Error> {
    let device = Device::open(SGX_DEVICE, DriverFamily::Augusta).map_err(|cause| {
        Error::NoSgx(match cause.kind() {
            std::io::ErrorKind::NotFound => format!("there is no {SGX_DEVICE}"),
            kind => format!("{SGX_DEVICE}: {kind}"),
        })
    })?;
    let vdso =
        Vdso::find().ok_or_else(|| Error::NoSgx("the kernel has no SGX entry point".into()))?;
    Ok((device.build(), vdso))
}

impl Hardware {
    pub fn load(image: &Image) -> Result<Self, Error> {
        let (mut device, vdso) = open()?;
        if let Some(warning) = Model::current().lvi_warning(image.survey().hardening()) {
            crate::warn(format_args!("{warning}"));
        }
        let mut sgxs = Vec::new();
        image.layout().write_sgxs(&mut sgxs).map_err(Error::os("lay out the image"))?;
        let sigstruct = image.signature().sigstruct();
        // CPUID.(EAX=12H,ECX=1):ECX is the XFRM that this CPU offers to enclaves.
        let offered = u64::from(__cpuid_count(0x12, 1).ecx);
        let xfrm = xfrm(
            sigstruct.attributes.xfrm,
            image.signature().allowed_xfrm() & offered,
            // This detection also asks whether the kernel has enabled those registers.
            image.survey().uses_avx512 && is_x86_feature_detected!("avx512f"),
        );
        let attributes = Attributes { xfrm, ..sigstruct.attributes };
        let loaded = device
            .load(&mut sgxs.as_slice(), sigstruct, attributes, sigstruct.miscselect)
            .map_err(|cause| Error::Driver(format!("{cause:#}")))?;
        let base = loaded.info.address() as u64;
        // An enclave is unloaded by the end of its process, as its threads never stop by themselves.
        mem::forget(loaded);
        Ok(Self { base, threads: image.threads().iter().map(|it| it.tcs).collect(), vdso })
    }
}

/// What was signed, and as much more as the code has a use for and may have.
fn xfrm(signed: u64, possible: u64, uses_avx512: bool) -> u64 {
    let wanted = [uses_avx512.then_some(XFRM_AVX512), Some(XFRM_AVX)];
    signed | wanted.into_iter().flatten().find(|bits| possible & bits == *bits).unwrap_or(0)
}

impl Platform for Hardware {
    fn base(&self) -> u64 {
        self.base
    }

    fn gate(&self, thread: usize) -> Result<Box<dyn Gate + '_>, Error> {
        Ok(Box::new(self.vdso.gate(self.base + self.threads[thread])))
    }

    /// CPUs allow it if they have SGX2.
    fn allows_rdtsc(&self) -> bool {
        std::arch::x86_64::__cpuid_count(0x12, 0).eax & 2 != 0
    }

    fn quoter(&self) -> Box<dyn Quoter> {
        Box::new(Aesm::from_environment())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn avx512_is_enabled_only_where_used_and_possible() {
        assert_eq!(xfrm(0x7, 0xe7, false), 0x7);
        assert_eq!(xfrm(0x7, 0xe7, true), 0xe7);
        assert_eq!(xfrm(0x7, 0x7, true), 0x7);
        assert_eq!(xfrm(0x3, 0x3, false), 0x3);
        assert_eq!(xfrm(0x3, 0x1f, false), 0x7);
    }
}
