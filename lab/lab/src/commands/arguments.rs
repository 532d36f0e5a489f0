//! The options that every suite shares.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use samovar_report::options::{invocation, level, percentage};

use crate::results::Params;
use crate::run::{Pinning, Replication};
use crate::stats::Criteria;
use crate::text::time;
use crate::{Error, Output, Result};

const USUAL_RUNS: usize = 10;
const MOST_RUNS: u64 = 100_000;

/// The options of `bench`, which may stand before or after a suite's name.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Benchmark options", about = None, long_about = None)]
pub struct BenchArgs {
    /// Run only these variants: back ends, peers or other runtimes
    #[arg(long, visible_alias = "variants", global = true)]
    #[arg(value_name = "VARIANT", value_delimiter = ',')]
    pub on: Vec<String>,
    /// Fresh processes for each variant; intervals take at least 6 [default: 10, and with no suite
    /// or with --threshold, more where a ratio is in doubt]
    #[arg(long, global = true, value_name = "N", value_parser = runs())]
    pub runs: Option<usize>,
    /// Run only the cases of these names
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub case: Vec<String>,
    /// List the cases and run nothing
    #[arg(long, global = true)]
    pub list: bool,
    /// Run every case, at the published sizes
    #[arg(long, global = true)]
    pub full: bool,
    /// The folder for the results [default: samovar-results/<date-time>]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Go on with inconclusive cases, up to this many runs
    #[arg(long, global = true, value_name = "N", value_parser = runs())]
    pub max_runs: Option<usize>,
    /// Exit with 1 if a variant is this much slower than its baseline, and with 2 if that cannot be told
    #[arg(long, global = true, value_name = "PERCENT", value_parser = percentage)]
    pub threshold: Option<f64>,
    /// Ratios shown to lie this close to 1 are `same`
    #[arg(long, global = true, value_name = "PERCENT", default_value = "5")]
    #[arg(value_parser = percentage)]
    pub margin: f64,
    /// The accepted chance of a false `worse` or `better` in a table
    #[arg(long, global = true, value_name = "PERCENT", default_value = "5", value_parser = level)]
    pub level: f64,
    /// CPUs to run on: auto, none, or a list such as 2,4-7
    #[arg(long, global = true, value_name = "CPUS", default_value = "auto")]
    pub(crate) pin: Pinning,
    /// The longest that one process may take, such as 90s or 2h
    #[arg(long, global = true, value_name = "TIME", default_value = "30m", value_parser = time)]
    pub timeout: Duration,
    /// Seeds the order of the runs [default: random]
    #[arg(long, global = true, value_name = "N")]
    pub order_seed: Option<u64>,
}

fn runs() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MOST_RUNS)
}

impl BenchArgs {
    /// `is_bare` says that it is the default run, which has few cases.
    pub(crate) fn replication(&self, is_bare: bool) -> Result<Replication> {
        let runs = self.runs.unwrap_or(USUAL_RUNS);
        let max_runs = self.max_runs.unwrap_or(runs);
        if max_runs < runs {
            return Err(Error::usage(format!("--max-runs must be at least --runs, here {runs}")));
        }
        let runs_are_open = self.runs.or(self.max_runs).is_none();
        // A slowdown past the threshold must not count as `same`.
        let margin = self.margin.min(self.threshold.unwrap_or(f64::MAX));
        Ok(Replication {
            runs,
            max_runs,
            keeps_to_budgets: runs_are_open && self.threshold.is_none(),
            tops_up: runs_are_open && (is_bare || self.threshold.is_some()),
            criteria: Criteria { level: self.level, margin },
            seed: self.order_seed.unwrap_or_else(|| fastrand::u32(..).into()),
            pinning: self.pin.clone(),
        })
    }

    /// The `settings` of the results.
    pub(crate) fn settings(&self, replication: &Replication, output: &Output) -> Params {
        let pin = match &self.pin {
            Pinning::Auto => "auto".into(),
            Pinning::None => "none".into(),
            Pinning::To(cpus) => cpus.clone().into(),
        };
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now());
        let mut settings = invocation(output);
        settings.extend([
            ("version".into(), env!("CARGO_PKG_VERSION").into()),
            ("started".into(), now.to_string().into()),
            ("runs".into(), replication.runs.into()),
            ("max_runs".into(), replication.max_runs.into()),
            ("looks".into(), replication.looks().len().into()),
            ("full".into(), self.full.into()),
            ("level".into(), self.level.into()),
            ("margin".into(), replication.criteria.margin.into()),
            ("tops_up".into(), replication.tops_up.into()),
            ("order_seed".into(), replication.seed.into()),
            ("pin".into(), pin),
        ]);
        settings
    }
}
