//! What a newcomer must be told: what names mean, and which ratios are an enclave's cost.

use serde::{Deserialize, Serialize};

use crate::{Comparison, Measurement, Results};

/// The meaning of the name of a case or a metric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    /// The suite that uses the name.
    pub suite: String,
    /// The name.
    pub name: String,
    /// What it stands for, as a phrase with no capital and no full stop.
    pub meaning: String,
}

/// What a comparison tells its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It sets the same code in an enclave, real or simulated, against a Linux program.
    Enclave,
    /// It sets other software beside Samovar's, and so says nothing of an enclave's cost.
    Peer,
    /// It is about commands, imported figures, added work or one of several causes.
    Other,
}

impl Results {
    /// What a case or a metric of a suite stands for, if the suite has said so.
    pub fn meaning(&self, suite: &str, name: &str) -> Option<&str> {
        self.terms.iter().find(|it| it.suite == suite && it.name == name).map(|it| &*it.meaning)
    }

    /// Whether Samovar ran this figure beside its back ends. Commands may have any names.
    fn is_beside_backends(&self, figure: &Measurement) -> bool {
        self.settings.contains_key("cost_model")
            && figure.imported_from.is_none()
            && figure.suite != "command"
    }

    /// Says what a comparison is about.
    pub fn role(&self, comparison: &Comparison) -> Role {
        let is_plain = comparison.against.is_none() && comparison.cause.is_none();
        let figure =
            self.numerator(comparison).filter(|it| is_plain && self.is_beside_backends(it));
        let is_backend =
            |name: &str| ["native", "sim", "sgx"].contains(&name) || name.starts_with('+');
        match (figure, &*comparison.variant, &*comparison.baseline) {
            (Some(_), "sim" | "sgx", "native") => Role::Enclave,
            (Some(_), variant, baseline) if !is_backend(variant) || !is_backend(baseline) => {
                Role::Peer
            }
            _ => Role::Other,
        }
    }

    /// Whether a comparison is of its case's first compared metric, which is the one to read.
    pub fn is_main(&self, comparison: &Comparison) -> bool {
        let of_case = |it: &&Measurement| {
            !it.auxiliary && it.case == comparison.case && it.params == comparison.params
        };
        self.suite(&comparison.suite).find(of_case).is_some_and(|it| it.metric == comparison.metric)
    }
}
