//! In a Linux process, which has no measurement and calls the simulated machine directly.

use samovar_attest::{Identity, Time, check_cpu};
use samovar_sim_cpu::{KeyError, Machine, Secs};
use sgx_isa::{ErrorCode, Keyrequest, Report, Targetinfo};

use crate::Error;

#[derive(Clone, Debug)]
pub(crate) struct Platform {
    pub machine: Machine,
    pub secs: Secs,
}

impl Platform {
    /// The user's machine, and an identity of zeros.
    pub fn current() -> Result<Self, Error> {
        check_cpu()?;
        let machine = Machine::for_user().map_err(Error::platform)?.clone();
        Ok(Self { machine, secs: Identity::default().into() })
    }

    pub fn report(&self) -> Report {
        self.machine.ereport(&self.secs, &Targetinfo::default(), &[0; 64])
    }

    pub fn key(&self, request: &Keyrequest) -> Result<[u8; 16], ErrorCode> {
        self.machine.egetkey(&self.secs, request).map_err(|error| match error {
            KeyError::Code(code) => code,
            KeyError::Reserved => unreachable!("sealing sets no reserved field"),
        })
    }

    #[cfg(feature = "quotes")]
    pub fn quote(&self, data: &[u8; 64]) -> Result<Vec<u8>, Error> {
        let report = self.machine.ereport(&self.secs, &samovar_sim_cpu::quoting_enclave(), data);
        self.machine.quote(&report).map_err(Error::platform)
    }

    #[cfg(feature = "quotes")]
    pub fn collateral(
        &self,
        _quote: &[u8],
        now: Time,
    ) -> Result<samovar_attest::Collateral, Error> {
        samovar_sim_cpu::collateral(now).map_err(Error::platform)
    }
}
