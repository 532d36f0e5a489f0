//! Where a service runs, and the choices that leave it unprotected. None of them is made in silence.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use samovar_command::{Error, Result};
use samovar_host::cpu::Model;
use samovar_host::{Backend, SGX_DEVICE};
use samovar_image::Image;
use samovar_image::code::Hardening;

/// Where a service runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// As a Linux program. Its quotes are the simulator's, with a measurement of zeros.
    Native,
    /// In an enclave.
    Enclave(Backend),
}

impl Place {
    /// The simulator.
    pub const SIM: Self = Self::Enclave(Backend::Sim);

    /// Real hardware.
    pub const SGX: Self = Self::Enclave(Backend::Sgx);

    /// What the user asked for with `--on`, or else the simulator. On a machine that has SGX the
    /// user must say, as one who has it may well think that it is used.
    pub fn chosen(asked: Option<Self>) -> Result<Self> {
        match asked {
            None if Path::new(SGX_DEVICE).exists() => Err(Error::usage(
                "this machine has SGX, and the default back end, sim, protects nothing; give --on \
                 sgx, or --on sim if you mean it",
            )),
            _ => Ok(asked.unwrap_or(Self::SIM)),
        }
    }

    /// Warns, unless it is `sgx`.
    pub fn warn_if_unprotected(self) {
        if self != Self::SGX {
            samovar_host::warn(format_args!("`{self}` protects nothing; deploy with --on sgx"));
        }
    }
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "native" => Ok(Self::Native),
            _ => name.parse().map(Self::Enclave).or(Err("choose native, sim or sgx")),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Native => "native",
            Self::Enclave(backend) => backend.name(),
        })
    }
}

/// The option that lets a service run on a CPU that its image is not hardened for.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct HardeningOption {
    /// On sgx: run on a CPU whose host can read this image's secrets by load value injection
    #[arg(long)]
    allow_unhardened: bool,
}

impl HardeningOption {
    /// The argument that passes the choice on to another `samovar`.
    pub fn argument(self) -> Option<&'static str> {
        self.allow_unhardened.then_some("--allow-unhardened")
    }

    pub(crate) fn check(self, image: &Image, on: Backend) -> Result<()> {
        match on {
            Backend::Sgx => self.check_for(&Model::current(), image.survey().hardening()),
            Backend::Sim => Ok(()),
        }
    }

    fn check_for(self, cpu: &Model, hardening: Hardening) -> Result<()> {
        if self.allow_unhardened || cpu.lvi_warning(hardening).is_none() {
            return Ok(());
        }
        Err(Error::usage(
            "this CPU is open to load value injection, and the service is not hardened against it, \
             so the host could read its secrets; use Ice Lake or later, or accept that with \
             --allow-unhardened",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unhardened_service_runs_on_an_affected_cpu_only_when_asked_to() {
        let cpu = |model| Model { vendor: "GenuineIntel".into(), family: 6, model };
        let (coffee_lake, ice_lake, usual) = (cpu(0x9e), cpu(0x6a), HardeningOption::default());
        let refusal = usual.check_for(&coffee_lake, Hardening::None).unwrap_err();
        assert!(refusal.to_string().contains("--allow-unhardened"));
        usual.check_for(&coffee_lake, Hardening::Lvi).unwrap();
        usual.check_for(&ice_lake, Hardening::None).unwrap();
        let asked = HardeningOption { allow_unhardened: true };
        asked.check_for(&coffee_lake, Hardening::None).unwrap();
    }
}
