//! The shape of a variant's latencies.

use serde::{Deserialize, Serialize};

use crate::CaseId;

/// The latencies of all runs of one variant together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// The suite.
    pub suite: String,
    /// The case.
    #[serde(flatten)]
    pub id: CaseId,
    /// The variant.
    pub variant: String,
    /// How many replies there were.
    pub count: u64,
    /// Pairs of a quantile, from 0 to 1, and its latency in seconds.
    pub quantiles: Vec<(f64, f64)>,
}
