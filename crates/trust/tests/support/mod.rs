//! Simulated enclaves that differ in one thing at a time.
#![allow(dead_code, reason = "each test file uses a part")]

use std::sync::Arc;

use samovar_sim_cpu::Machine;
use samovar_trust::attest::{Digest, Identity, Policy, Time};
use samovar_trust::{Credentials, Enclave};

pub const NOW: Time = Time(1_800_000_000);

#[derive(Clone)]
pub struct Setup {
    pub machine: u8,
    pub cpu_svn: u8,
    pub identity: Identity,
    pub policy: Policy,
    pub manifest: &'static [u8],
}

pub type Change = fn(&mut Setup);

impl Setup {
    pub fn new() -> Self {
        let (mrenclave, mrsigner) = (Digest([1; 32]), Digest([2; 32]));
        Self {
            machine: 1,
            cpu_svn: Machine::UP_TO_DATE,
            identity: Identity { mrenclave, mrsigner, product_id: 3, svn: 4, debug: false },
            policy: Policy { allow_simulated: true, ..Policy::default() },
            manifest: b"manifest",
        }
    }

    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    pub fn enclave(&self) -> Enclave {
        let machine = Machine::new([self.machine; 16], self.cpu_svn);
        Enclave::simulated(machine, self.identity, self.policy.clone(), self.manifest)
    }

    pub fn credentials(&self) -> Arc<Credentials> {
        Credentials::new(&self.enclave(), &["localhost"], NOW).unwrap()
    }
}
