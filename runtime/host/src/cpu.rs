//! What this CPU can run.

use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::__cpuid;

use samovar_abi::cpu::FEATURES;
use samovar_image::code::{CpuidFeature, Hardening};
use samovar_image::{Image, XFRM_AVX512};

use crate::Error;

/// EAX, EBX, ECX and EDX for a leaf and a subleaf of CPUID, or zeros for a leaf that this CPU lacks.
pub fn cpuid(leaf: u32, subleaf: u32) -> [u32; 4] {
    let known = (leaf <= __cpuid(0).eax).then(|| std::arch::x86_64::__cpuid_count(leaf, subleaf));
    known.map_or([0; 4], |it| [it.eax, it.ebx, it.ecx, it.edx])
}

/// The bytes of enclave memory that `cpuid` reports, as the Intel SDM gives its leaf 0x12.
pub fn enclave_memory(cpuid: impl Fn(u32, u32) -> [u32; 4]) -> u64 {
    let sections =
        (2..64).map(|subleaf| cpuid(0x12, subleaf)).take_while(|[eax, ..]| eax & 0xf == 1);
    sections
        .map(|[_, _, low, high]| u64::from(high & 0xf_ffff) << 32 | u64::from(low & !0xfff))
        .sum()
}

/// The features that Samovar builds with by default, and whether this CPU has each.
pub fn default_features() -> [(CpuidFeature, &'static str, bool); 12] {
    [
        (CpuidFeature::AVX2, "AVX2", has!("avx2")),
        (CpuidFeature::AES, "AES-NI", has!("aes")),
        (CpuidFeature::AVX, "AVX", has!("avx")),
        (CpuidFeature::ADX, "ADX", has!("adx")),
        (CpuidFeature::BMI1, "BMI1", has!("bmi1")),
        (CpuidFeature::BMI2, "BMI2", has!("bmi2")),
        (CpuidFeature::FMA, "FMA", has!("fma")),
        (CpuidFeature::LZCNT, "LZCNT", has!("lzcnt")),
        (CpuidFeature::MOVBE, "MOVBE", has!("movbe")),
        (CpuidFeature::PCLMULQDQ, "PCLMULQDQ", has!("pclmulqdq")),
        (CpuidFeature::RDRAND, "RDRAND", has!("rdrand")),
        (CpuidFeature::XSAVE, "XSAVE", has!("xsave")),
    ]
}

/// Refuses a CPU that cannot run code built with the default features, such as the payloads.
pub fn check_default_features() -> Result<(), Error> {
    check(|_| true)
}

/// Other features are not checked: libraries carry code for them that an enclave never runs.
pub(crate) fn check_image(image: &Image) -> Result<(), Error> {
    check(|feature| image.survey().features.contains(&feature))
}

fn check(used: impl Fn(CpuidFeature) -> bool) -> Result<(), Error> {
    let features = default_features().into_iter();
    let missing: Vec<_> =
        features.filter(|&(it, _, present)| !present && used(it)).map(|it| it.1).collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::Cpu(missing.join(", "))) }
}

/// The answer to [`CPU_FEATURES`](samovar_abi::cpu::CPU_FEATURES) for an image.
pub(crate) fn hint(image: &Image) -> u64 {
    let present: [bool; FEATURES.len()] = [
        has!("sha"),
        has!("vaes"),
        has!("vpclmulqdq"),
        has!("gfni"),
        has!("avx512f"),
        has!("avx512bw"),
        has!("avx512cd"),
        has!("avx512dq"),
        has!("avx512vl"),
        has!("avx512ifma"),
        has!("avx512vbmi"),
        has!("avx512vbmi2"),
    ];
    // The simulator cannot limit the registers to those that the signature allows.
    let has_registers = image.signature().allows(XFRM_AVX512);
    let usable = present.iter().zip(FEATURES).map(|(has, it)| *has && (has_registers || !it.1));
    usable.rev().fold(0, |bits, it| bits << 1 | u64::from(it))
}

/// Which CPU this is, as CPUID tells it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Model {
    /// Such as `GenuineIntel`.
    pub vendor: String,
    /// The displayed family.
    pub family: u32,
    /// The displayed model.
    pub model: u32,
}

impl Model {
    /// This machine's CPU.
    pub fn current() -> Self {
        let (name, signature) = (__cpuid(0), __cpuid(1).eax);
        let vendor = [name.ebx, name.edx, name.ecx].map(u32::to_le_bytes).concat();
        let field = |shift: u32, mask: u32| signature >> shift & mask;
        Self {
            vendor: String::from_utf8_lossy(&vendor).into_owned(),
            family: field(8, 0xf) + field(20, 0xff),
            model: field(16, 0xf) << 4 | field(4, 0xf),
        }
    }

    /// Whether enclaves here are open to load value injection: the SGX parts from Skylake to Comet
    /// Lake (INTEL-SA-00334). Ice Lake and later are not.
    pub fn needs_lvi_hardening(&self) -> bool {
        const AFFECTED: [u32; 7] = [0x4e, 0x5e, 0x66, 0x8e, 0x9e, 0xa5, 0xa6];
        self.vendor == "GenuineIntel" && self.family == 6 && AFFECTED.contains(&self.model)
    }

    /// A warning if code with this much hardening is unsafe in an enclave on this CPU.
    pub fn lvi_warning(&self, hardening: Hardening) -> Option<&'static str> {
        (self.needs_lvi_hardening() && hardening != Hardening::Lvi).then_some(
            "this CPU is open to load value injection and the image is not fully hardened against \
             it; keep no secret in it here, or build it with `--hardening lvi`",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unhardened_code_on_an_affected_cpu_warns() {
        let cpu = |vendor: &str, model| Model { vendor: vendor.into(), family: 6, model };
        let (coffee_lake, ice_lake_server) = (cpu("GenuineIntel", 0x9e), cpu("GenuineIntel", 0x6a));
        assert!(coffee_lake.lvi_warning(Hardening::None).is_some());
        assert!(coffee_lake.lvi_warning(Hardening::Partial).is_some());
        assert!(coffee_lake.lvi_warning(Hardening::Lvi).is_none());
        assert!(ice_lake_server.lvi_warning(Hardening::None).is_none());
        assert!(cpu("AuthenticAMD", 0x9e).lvi_warning(Hardening::None).is_none());
    }

    #[test]
    fn the_model_is_the_one_that_linux_reports() {
        let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap();
        let field = |name| {
            let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(key, _)| key.trim() == name).unwrap().1.trim().to_owned()
        };
        let Model { vendor, family, model } = Model::current();
        assert_eq!(
            [vendor, family.to_string(), model.to_string()],
            ["vendor_id", "cpu family", "model"].map(field)
        );
    }
}
