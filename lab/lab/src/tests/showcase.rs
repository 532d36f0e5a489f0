//! Synthetic results that hold one of everything a report can show.

use std::time::Duration;

use super::{measure_plan, replication, synthetic, taking};
use crate::latency::Latencies;
use crate::results::{Published, Skipped, Term, this_machine};
use crate::run::Planned;
use crate::scaling::{Scaling, Step, Sweep};
use crate::{Case, Error, Metric, Results, Sample, Variant};

/// Markup, a formula, a path, a control character and a very long word.
pub(super) const HOSTILE: &str = "=<script>alert(1)</script><img src=x>\"'&|../[a](b)\u{1b}\
    wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww";

/// `sim` is the name of the second variant everywhere.
pub(super) fn results(sim: &'static str) -> Results {
    let in_suite =
        |suite, cases: Vec<Case>| cases.into_iter().map(move |case| Planned { suite, case });
    let plan = in_suite("boundary", matrix(sim))
        .chain(in_suite("oblivious", sorts(sim)))
        .chain(in_suite("stream", sweeps(sim)));
    let mut results = measure_plan(plan.collect(), &replication(10));
    results.machine = this_machine(crate::run::cores());
    results.settings.insert("command".into(), format!("samovar bench --on native,{sim}").into());
    results.settings.insert("cost_model".into(), "synthetic".into());
    results.notes.push("These figures are `synthetic`.".into());
    let [suite, name, meaning] = ["oblivious", "sort", "sorting records"].map(String::from);
    results.terms.push(Term { suite, name, meaning });
    results.variant_notes.insert(sim.into(), "simulated, not hardware".into());
    results.suites.insert("boundary".into(), "Crossing the enclave boundary".into());
    results.skipped.push(Skipped::new("sgx", "there is no SGX device"));
    let published = Published::new("Ticks per operation", sim, "another machine");
    let published = published.columns(["operation", "none", "all"]).row("ecall", [14000, 14100]);
    results.published.push(Published { suite: "boundary".into(), ..published });
    results
}

fn matrix(sim: &str) -> Vec<Case> {
    let mitigations =
        [("none", 0.0), ("lfence", 0.1), ("mfence", 0.3), ("cache", 1.5), ("constant", 0.0)];
    let mut cases = Vec::new();
    for (operation, work) in [("ecall", 4e-8), ("sealed_file", 3e-6), ("crypto", 2e-5)] {
        for (mitigation, overhead) in mitigations {
            let native = work * (1.0 + overhead);
            let sim = synthetic(sim, native, 0.05, move |noise| {
                let seconds = (native + 6.6e-6) * noise;
                Sample::new().with_modelled(Metric::seconds(), seconds, 6e-6 / seconds)
            });
            let case = Case::new(operation)
                .param("mitigation", mitigation)
                .against_param("mitigation", "none");
            cases.push(
                case.control(mitigation == "constant")
                    .variants([taking("native", native, 0.05), sim]),
            );
        }
    }
    cases
}

fn sorts(sim: &str) -> Vec<Case> {
    let case = |exponent: i32| {
        let seconds = 2_f64.powi(exponent - 20) * f64::from(exponent) / 25.0;
        let variants = [("native", 1.0), (sim, 1.2), ("peer", 2.3)];
        let variants = variants.map(|(name, slowness)| taking(name, seconds * slowness, 0.06));
        Case::new("sort").param("records", 1 << exponent).variants(variants)
    };
    [10, 15, 20].map(case).into()
}

fn sweeps(sim: &str) -> Vec<Case> {
    let step_case = |step: Step| {
        let variants = [("native", 0.02), (sim, 0.1)].map(|(name, serial)| {
            let (seconds, step) = (serial + 1.0 / step.executed as f64, step.clone());
            synthetic(name, seconds, 0.05, move |noise| step.sample(seconds * noise, 0.0))
        });
        Case::new("strong")
            .param("work", "light")
            .param("server_threads", 16)
            .step(&step)
            .variants(variants)
    };
    let latency = |(name, microseconds): (&str, f64)| {
        synthetic(name, microseconds, 0.1, move |noise| {
            let mut latencies = Latencies::default();
            for rank in 1..=2000 {
                let tail = (2000.0 / f64::from(rank)).powf(0.4);
                latencies.record(Duration::from_secs_f64(microseconds * noise * tail / 1e6));
            }
            Sample::new().with_latencies(latencies)
        })
    };
    let steps = Sweep::threads(Scaling::Strong, [1, 2, 4, 8], 100_000).steps().unwrap();
    let broken = Variant::from_fn("broken", |_| Err(Error::failed("a checksum was wrong")));
    let latencies = Case::new("latency").variants([("native", 30.0), (sim, 48.0)].map(latency));
    steps.into_iter().map(step_case).chain([latencies.variant(broken)]).collect()
}

/// Writes every file into a new folder.
pub(super) fn written(results: &Results) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    crate::export::write_files(results, &crate::Output::create(Some(folder.path())).unwrap())
        .unwrap();
    folder
}

/// For looking at: `SHOWCASE=folder cargo test -p samovar-lab -- --ignored showcase`.
#[test]
#[ignore = "a tool for work on the report's design"]
fn keep_the_showcase() {
    let folder = std::env::var_os("SHOWCASE").expect("set SHOWCASE to a folder");
    let output = crate::Output::create(Some(folder.as_ref())).unwrap();
    crate::export::write_files(&results("sim"), &output).unwrap();
}
