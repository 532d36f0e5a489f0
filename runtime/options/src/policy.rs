//! A policy on the command line, or in a file that it names.

use std::path::{Path, PathBuf};

use samovar_attest::{Digest, Evidence, Policy, Root, TcbStatus};
use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result};

/// What evidence must say, for whatever checks it. Each flag outranks the file's key of that name.
#[derive(clap::Args, Debug)]
#[command(about = None, long_about = None, next_help_heading = "Policy")]
pub struct PolicyOptions {
    /// A TOML file whose keys are the names of these flags, which outrank it
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// An accepted measurement, from `samovar inspect`; may be repeated
    #[arg(long, value_name = "HEX", value_delimiter = ',')]
    mrenclave: Vec<Digest>,
    /// The accepted signer, from `samovar key show`
    #[arg(long, value_name = "HEX")]
    mrsigner: Option<Digest>,
    /// The accepted product of that signer
    #[arg(long, value_name = "N")]
    product_id: Option<u16>,
    /// The least security version
    #[arg(long, value_name = "N")]
    min_svn: Option<u16>,
    /// The hash of the service's settings, from `samovar policy hash`
    #[arg(long, value_name = "HEX")]
    settings_hash: Option<Digest>,
    /// A TCB state to accept besides a fully patched one, such as OutOfDate; may be repeated
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    allow_tcb: Vec<TcbStatus>,
    /// The least TCB evaluation number of the collateral
    #[arg(long, value_name = "N")]
    min_tcb_evaluation: Option<u32>,
    /// Accept a debug enclave, which keeps no secret
    #[arg(long)]
    allow_debug: bool,
    /// Accept the simulator's quotes, which anyone can forge
    #[arg(long)]
    allow_simulated: bool,
}

impl PolicyOptions {
    /// The policy that the file and the flags give together.
    pub fn policy(&self) -> Result<Policy> {
        let mut policy = self.policy.as_deref().map(read).transpose()?.unwrap_or_default();
        if !self.mrenclave.is_empty() {
            policy.mrenclave = self.mrenclave.iter().copied().collect();
        }
        if !self.allow_tcb.is_empty() {
            policy.allow_tcb = self.allow_tcb.iter().copied().collect();
        }
        let policy = Policy {
            mrsigner: self.mrsigner.or(policy.mrsigner),
            product_id: self.product_id.or(policy.product_id),
            min_svn: self.min_svn.unwrap_or(policy.min_svn),
            settings_hash: self.settings_hash.or(policy.settings_hash),
            min_tcb_evaluation: self.min_tcb_evaluation.unwrap_or(policy.min_tcb_evaluation),
            allow_debug: self.allow_debug || policy.allow_debug,
            allow_simulated: self.allow_simulated || policy.allow_simulated,
            ..policy
        };
        policy.check_signer_is_private().map_err(|refusal| Error::usage(refusal.reason))?;
        Ok(policy)
    }
}

/// Which machines to accept, for whatever writes a policy or fills in its measurement.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct TcbOptions {
    /// A TCB state to accept besides a fully patched one, such as OutOfDate; may be repeated
    #[arg(long, global = true, value_name = "STATUS", value_delimiter = ',')]
    allow_tcb: Vec<TcbStatus>,
    /// The least TCB evaluation number of the collateral
    #[arg(long, global = true, value_name = "N")]
    min_tcb_evaluation: Option<u32>,
}

impl TcbOptions {
    /// `policy`, with what was given in place of its own.
    pub fn over(&self, mut policy: Policy) -> Policy {
        if !self.allow_tcb.is_empty() {
            policy.allow_tcb = self.allow_tcb.iter().copied().collect();
        }
        Policy {
            min_tcb_evaluation: self.min_tcb_evaluation.unwrap_or(policy.min_tcb_evaluation),
            ..policy
        }
    }

    /// What was given, as arguments for another command.
    pub fn arguments(&self) -> Vec<String> {
        let states = self.allow_tcb.iter().map(|it| format!("--allow-tcb={it}"));
        states
            .chain(self.min_tcb_evaluation.map(|it| format!("--min-tcb-evaluation={it}")))
            .collect()
    }
}

/// Reads a policy from a TOML file.
pub fn read(path: &Path) -> Result<Policy> {
    Policy::from_toml(&input::read_toml(path)?).map_err(in_file(path))
}

/// The text of a valid policy.
pub fn read_text(path: &Path) -> Result<String> {
    let text = input::read_toml(path)?;
    Policy::from_toml(&text).map(|_| text).map_err(in_file(path))
}

/// Says what accepted evidence does not show.
pub fn warn_about(evidence: &Evidence, policy: &Policy) {
    for warning in warnings(evidence, policy) {
        samovar_host::warn(format_args!("{warning}"));
    }
}

/// The sentences that [`warn_about`] prints.
pub fn warnings(evidence: &Evidence, policy: &Policy) -> Vec<&'static str> {
    [
        (
            !policy.names_an_enclave(),
            "identity is unchecked, so this could be anyone's enclave; give --mrenclave, --mrsigner or --policy",
        ),
        (
            policy.settings_hash.is_none(),
            "settings are unchecked, so the host may have chosen its own peers or upgrade key; give --settings-hash",
        ),
        (evidence.root == Root::Simulator, "this evidence is simulated and proves nothing"),
        (evidence.identity.debug, "this is a debug enclave, whose host can read its memory"),
    ]
    .into_iter()
    .filter_map(|(applies, warning)| applies.then_some(warning))
    .collect()
}
