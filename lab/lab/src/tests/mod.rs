//! Tests of the lab's parts working together, and what they share.

mod browser;
mod experiments;
mod exports;
mod processes;
mod showcase;

use std::time::Duration;

use crate::run::{Experiment, Pinning, Planned, Replication};
use crate::stats::Criteria;
use crate::{Case, Metric, NoBackends, Output, Results, Runner, Sample, Variant};

const PATIENCE: Duration = Duration::from_secs(120);

fn replication(runs: usize) -> Replication {
    let criteria = Criteria::default();
    Replication {
        runs,
        max_runs: runs,
        keeps_to_budgets: false,
        tops_up: false,
        criteria,
        seed: 7,
        pinning: Pinning::Auto,
    }
}

fn with_runner<T>(timeout: Duration, work: impl FnOnce(&Runner<'_>) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    work(&Runner::new(&NoBackends, &Output::create(Some(folder.path())).unwrap(), timeout))
}

fn measure_plan(plan: Vec<Planned>, replication: &Replication) -> Results {
    let mut results = Results::new();
    with_runner(PATIENCE, |runner| Experiment::new(plan, replication).run(runner, &mut results))
        .unwrap();
    results
}

fn measure(cases: impl IntoIterator<Item = Case>, replication: &Replication) -> Results {
    measure_plan(
        cases.into_iter().map(|case| Planned { suite: "test", case }).collect(),
        replication,
    )
}

/// A variant whose sample is made from a seeded factor within `spread` of 1.
fn synthetic(
    name: &str,
    seed: f64,
    spread: f64,
    sample: impl Fn(f64) -> Sample + 'static,
) -> Variant {
    let seed =
        name.bytes().fold(seed.to_bits(), |seed, byte| seed.rotate_left(7) ^ u64::from(byte));
    let mut random = fastrand::Rng::with_seed(seed);
    Variant::from_fn(name, move |_| Ok(sample(1.0 + spread * (random.f64() - random.f64()))))
}

/// A variant that takes about `seconds`.
fn taking(name: &str, seconds: f64, spread: f64) -> Variant {
    synthetic(name, seconds, spread, move |noise| {
        Sample::new().with(Metric::seconds(), seconds * noise)
    })
}

fn assert_warns(results: &Results, text: &str) {
    let warnings = &results.warnings;
    assert!(warnings.iter().any(|warning| warning.contains(text)), "no {text:?} in {warnings:#?}");
}
