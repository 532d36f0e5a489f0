//! The steps of a strong or weak sweep.

use samovar_command::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Params;
use crate::{Metric, Sample};

/// How the work grows with the workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// The same work, shared among more.
    Strong,
    /// The same work for each.
    Weak,
}

impl Scaling {
    /// Its name in files and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Weak => "weak",
        }
    }
}

/// A series of worker counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// Strong or weak.
    pub scaling: Scaling,
    /// The parameter that counts the workers: `threads`, `clients`, `servers`.
    pub axis: &'static str,
    /// The counts that were asked for, in any order.
    pub counts: Vec<usize>,
    /// The most that can really run.
    pub cap: Option<usize>,
    /// The total work at the smallest count.
    pub base_size: u64,
}

/// One point of a sweep; give it to `Case::step`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Strong or weak.
    pub scaling: Scaling,
    /// The parameter that counts the workers.
    pub axis: String,
    /// The workers that were asked for.
    pub requested: usize,
    /// The workers that run. Efficiency counts these.
    pub executed: usize,
    /// The work of all of them together.
    pub size: u64,
}

impl Sweep {
    /// A sweep over threads, with no cap.
    pub fn threads(scaling: Scaling, counts: impl Into<Vec<usize>>, base_size: u64) -> Self {
        Self { scaling, axis: "threads", counts: counts.into(), cap: None, base_size }
    }

    /// The steps, by rising count.
    pub fn steps(&self) -> Result<Vec<Step>> {
        let mut counts = self.counts.clone();
        counts.sort_unstable();
        counts.dedup();
        let executed = |requested: usize| requested.min(self.cap.unwrap_or(usize::MAX));
        let base = counts.first().map_or(0, |&fewest| executed(fewest)) as u128;
        let axis = self.axis;
        if base == 0 || self.base_size == 0 {
            return Err(Error::usage(format!("a sweep needs a size and {axis} of at least 1")));
        }
        let step = |requested| {
            let executed = executed(requested);
            let size = match self.scaling {
                Scaling::Strong => self.base_size.into(),
                Scaling::Weak => (u128::from(self.base_size) * executed as u128 + base / 2) / base,
            };
            let size = u64::try_from(size)
                .map_err(|_| Error::usage(format!("{requested} {axis} are too many; use fewer")))?;
            Ok(Step { scaling: self.scaling, axis: axis.into(), requested, executed, size })
        };
        counts.into_iter().map(step).collect()
    }
}

impl Step {
    /// The sample of a run that did the step's whole work in `seconds`: `throughput`, from which
    /// the lab derives `speedup` and `efficiency`, and `seconds`.
    pub fn sample(&self, seconds: f64, modelled_share: f64) -> Sample {
        Sample::new()
            .with_modelled(Metric::throughput(), self.size as f64 / seconds, modelled_share)
            .with_modelled(Metric::seconds().not_compared(), seconds, modelled_share)
    }

    /// The parameters that change along the sweep.
    pub fn params(&self) -> Params {
        Params::from([
            (self.axis.clone(), self.requested.into()),
            ("size".into(), self.size.into()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(scaling: Scaling) -> Vec<(usize, usize, u64)> {
        let sweep = Sweep { cap: Some(4), ..Sweep::threads(scaling, [8, 2, 3, 2], 101) };
        sweep.steps().unwrap().iter().map(|at| (at.requested, at.executed, at.size)).collect()
    }

    #[test]
    fn weak_work_grows_with_the_threads_that_really_run() {
        assert_eq!(steps(Scaling::Weak), [(2, 2, 101), (3, 3, 152), (8, 4, 202)]);
        assert_eq!(steps(Scaling::Strong), [(2, 2, 101), (3, 3, 101), (8, 4, 101)]);
    }

    #[test]
    fn empty_and_absurd_sweeps_are_refused() {
        for (counts, size) in [(vec![], 1), (vec![0, 1], 1), (vec![1], 0), (vec![1, 9], u64::MAX)] {
            assert!(Sweep::threads(Scaling::Weak, counts, size).steps().is_err());
        }
    }
}
