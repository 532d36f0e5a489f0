//! Whether a manifest deserves a user's trust. It comes from the operator, who is the adversary.

use samovar_attest::{Digest, TCB_EVALUATION_FLOOR, TcbStatus};
use samovar_command::{Error, Result};
use samovar_launch::Program;
use samovar_messaging_client::Manifest;

/// What a user accepts beyond a real enclave that runs a release of Samovar on a patched machine.
#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "What to accept, at your own risk")]
pub struct Allowances {
    /// Use a cluster of simulated or debug enclaves, which hides no metadata; texts stay encrypted
    #[arg(long)]
    allow_simulated: bool,
    /// A measurement that you have computed yourself, from source that you trust; may be repeated
    #[arg(long, value_name = "HEX", value_delimiter = ',')]
    mrenclave: Vec<Digest>,
    /// A signer whose every enclave you trust
    #[arg(long, value_name = "HEX")]
    mrsigner: Option<Digest>,
    /// A TCB state besides a fully patched one, such as OutOfDate; may be repeated
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    allow_tcb: Vec<TcbStatus>,
    /// The oldest TCB evaluation by which the servers may judge one another
    #[arg(long, value_name = "N", default_value_t = TCB_EVALUATION_FLOOR)]
    min_tcb_evaluation: u32,
    /// Use a cluster from 0.1.0 whose upgrade key lets its holder learn who talks to whom
    #[arg(long)]
    trust_upgrade_key: bool,
}

/// Whether the servers' hosts can read all metadata.
pub(super) fn protects_nothing(manifest: &Manifest) -> bool {
    manifest.policy.allow_simulated || manifest.policy.allow_debug
}

/// Under format 1, accounts may be stored with their secrets, and nothing vouches for their tags.
fn trusts_upgrade_key(manifest: &Manifest) -> bool {
    manifest.format == 1 && manifest.policy.upgrade_key.is_some()
}

fn refuse(reason: impl std::fmt::Display) -> Result<()> {
    Err(Error::failed(format!("refused: {reason}")))
}

impl Allowances {
    /// `present` is the manifest that the user has had until now, and `program` is this release's.
    pub fn vet(
        &self,
        manifest: &Manifest,
        present: Option<&Manifest>,
        program: Program,
    ) -> Result<()> {
        let policy = &manifest.policy;
        if manifest.close_at_uploads.is_some() {
            return refuse(
                "the manifest sets close-at-uploads, with which the operator can close an epoch \
                 around one user; ask for a cluster without it",
            );
        }
        if protects_nothing(manifest) && !self.allow_simulated {
            return refuse(
                "the manifest admits simulated or debug enclaves, whose hosts see who talks to \
                 whom; for tests, --allow-simulated",
            );
        }
        self.vet_code(manifest, program)?;
        let is_weak = |it: &&TcbStatus| **it != TcbStatus::UpToDate && !self.allow_tcb.contains(it);
        if let Some(status) = policy.allow_tcb.iter().find(is_weak) {
            return refuse(format_args!(
                "the manifest admits machines that Intel rates {status}, whose hosts may be able \
                 to read an enclave; ask the operator why, and accept it with --allow-tcb {status}"
            ));
        }
        let least = policy.min_tcb_evaluation;
        if least < self.min_tcb_evaluation && !protects_nothing(manifest) {
            return refuse(format_args!(
                "the manifest lets servers judge one another by TCB evaluation {least}, under \
                 which a machine with known flaws passes; ask for a new one, or accept that with \
                 --min-tcb-evaluation {least}"
            ));
        }
        let is_no_worse = protects_nothing(manifest) || present.is_some_and(trusts_upgrade_key);
        if trusts_upgrade_key(manifest) && !self.trust_upgrade_key && !is_no_worse {
            return refuse(
                "the manifest has format 1 and an upgrade key, whose holder can learn who talks to \
                 whom; ask for a new cluster, or accept that with --trust-upgrade-key",
            );
        }
        Ok(())
    }

    fn vet_code(&self, manifest: &Manifest, program: Program) -> Result<()> {
        let policy = &manifest.policy;
        if let Some(signer) = policy.mrsigner.filter(|_| policy.mrenclave.is_empty())
            && self.mrsigner != Some(signer)
        {
            return refuse(format_args!(
                "the manifest names a signer in place of a measurement, so whoever has that key \
                 can run any program; if you trust them, give --mrsigner {signer}"
            ));
        }
        let own = crate::operator::launch(program, manifest)?.mrenclave()?;
        let is_native = |it: &Digest| policy.allow_simulated && *it == Digest::default();
        let is_known = |it: &&Digest| {
            **it == own
                || is_native(it)
                || self.mrenclave.contains(it)
                || crate::releases::is_earlier(**it)
        };
        match policy.mrenclave.iter().find(|it| !is_known(it)) {
            None => Ok(()),
            Some(unknown) => refuse(format_args!(
                "the manifest pins the measurement {unknown}, which may be of any program: this \
                 samovar computes {own} for those settings, and knows no release that has the \
                 other. Use the operator's release of samovar, or if you have computed that \
                 measurement yourself, give it with --mrenclave"
            )),
        }
    }
}
