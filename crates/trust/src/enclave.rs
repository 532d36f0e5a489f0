//! The running enclave, bound to its settings.

use samovar_attest::{Digest, Identity, Policy, Release, TCB_EVALUATION_FLOOR};
use sgx_isa::AttributesFlags;

use crate::Error;
use crate::platform::Platform;

/// The running enclave, together with the settings that its host gave it.
///
/// The host is free to choose the settings, but their hash goes into every quote and sealing key.
/// Under other settings, the enclave cannot open its own data, and clients that pin the hash refuse
/// it.
#[derive(Clone, Debug)]
pub struct Enclave {
    pub(crate) platform: Platform,
    pub(crate) cpusvn: [u8; 16],
    identity: Identity,
    policy: Policy,
    settings_hash: Digest,
}

impl Enclave {
    /// Binds the running enclave to its settings.
    ///
    /// `policy` says which peers and successors to trust. `manifest` is every other setting that
    /// clients rely on, in any form, and may be empty.
    ///
    /// In a Linux process the identity is all zeros and quotes are the simulator's. The simulated
    /// machine's secret is then kept in a file, which is created on first use.
    pub fn new(policy: Policy, manifest: &[u8]) -> Result<Self, Error> {
        Ok(Self::on(Platform::current()?, policy, manifest))
    }

    /// Creates an enclave with any identity on any simulated machine, so that one test process can
    /// hold a whole cluster.
    #[cfg(not(target_env = "sgx"))]
    pub fn simulated(
        machine: samovar_sim_cpu::Machine,
        identity: Identity,
        policy: Policy,
        manifest: &[u8],
    ) -> Self {
        Self::on(Platform { machine, secs: identity.into() }, policy, manifest)
    }

    fn on(platform: Platform, policy: Policy, manifest: &[u8]) -> Self {
        let report = platform.report();
        let identity = Identity {
            mrenclave: Digest(report.mrenclave),
            mrsigner: Digest(report.mrsigner),
            product_id: report.isvprodid,
            svn: report.isvsvn,
            debug: report.attributes.flags.contains(AttributesFlags::DEBUG),
        };
        let settings_hash = policy.settings_hash_with(manifest);
        Self { platform, cpusvn: report.cpusvn, identity, policy, settings_hash }
    }

    /// Returns the enclave's identity as the CPU reports it.
    pub fn identity(&self) -> Identity {
        self.identity
    }

    /// Returns the enclave's measurement and the hash of its settings.
    pub fn release(&self) -> Release {
        Release { mrenclave: self.identity.mrenclave, settings_hash: self.settings_hash }
    }

    /// Returns the policy that the enclave was created with.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Returns the policy by which to judge the other enclaves of a cluster. Unless the enclave's
    /// own policy says otherwise, they must have this enclave's settings and measurement. Their
    /// collateral is never older than [`TCB_EVALUATION_FLOOR`].
    pub fn policy_for_peers(&self) -> Policy {
        let mut policy = self.policy.clone();
        policy.settings_hash.get_or_insert(self.settings_hash);
        policy.min_tcb_evaluation = policy.min_tcb_evaluation.max(TCB_EVALUATION_FLOOR);
        if !policy.names_an_enclave() {
            policy.mrenclave.insert(self.identity.mrenclave);
        }
        policy
    }

    /// Returns a quote that says that this enclave, with these settings, made `statement`.
    #[cfg(feature = "quotes")]
    pub fn quote(&self, statement: &[u8]) -> Result<Vec<u8>, Error> {
        self.quote_digest(Digest::of_statement(statement))
    }

    /// Asks the host for its newest collateral for one of this enclave's quotes. The collateral's
    /// signatures are not checked here.
    #[cfg(feature = "quotes")]
    pub fn collateral(
        &self,
        quote: &[u8],
        now: samovar_attest::Time,
    ) -> Result<samovar_attest::Collateral, Error> {
        self.platform.collateral(quote, now)
    }

    /// Not public: whoever can choose `data` can have any key certified as this enclave's.
    #[cfg(feature = "quotes")]
    pub(crate) fn quote_digest(&self, data: Digest) -> Result<Vec<u8>, Error> {
        let halves = [data.0, self.settings_hash.0];
        self.platform.quote(halves.as_flattened().try_into().expect("64 bytes"))
    }
}
