//! A service's code.

use samovar_command::{Error, Result};
use samovar_host::{Build, Payload, Payloads};

/// The code that a [`Launch`](crate::Launch) runs.
#[derive(Clone, Copy)]
pub enum Program {
    /// A payload of `samovar`, of which only the build that is used gets unpacked.
    BuiltIn {
        /// The build for enclaves.
        sgx: &'static Payload,
        /// The build for Linux.
        native: &'static Payload,
    },
    /// An ELF that was built for the back end on which it is to run.
    Given(&'static [u8]),
}

impl Program {
    /// The payload of this name.
    pub fn built_in(payloads: Payloads, name: &str) -> Result<Self> {
        let find = |build| payloads.find(name, build).map_err(Error::usage);
        Ok(Self::BuiltIn { sgx: find(Build::Sgx)?, native: find(Build::Native)? })
    }

    /// The ELF of its enclave.
    pub fn sgx(self) -> &'static [u8] {
        match self {
            Self::BuiltIn { sgx, .. } => sgx.elf(),
            Self::Given(elf) => elf,
        }
    }

    /// Its Linux program.
    pub fn native(self) -> &'static [u8] {
        match self {
            Self::BuiltIn { native, .. } => native.elf(),
            Self::Given(elf) => elf,
        }
    }
}
