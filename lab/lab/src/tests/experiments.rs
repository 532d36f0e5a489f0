//! Replication, failures, controls and sweeps, on synthetic trials.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::{assert_warns, measure, replication, synthetic, taking};
use crate::results::{Verdict, distinct};
use crate::run::Replication;
use crate::scaling::{Scaling, Step, Sweep};
use crate::{Case, Error, Metric, Result, Results, Runner, Sample, Trial, Variant};

/// A variant that gives these times in turn, and then the last for ever.
fn scripted(name: &str, times: &'static [f64]) -> Variant {
    let mut times = times.iter().chain(std::iter::repeat(&times[times.len() - 1]));
    Variant::from_fn(name, move |_| {
        Ok(Sample::new().with(Metric::seconds(), *times.next().unwrap()))
    })
}

#[test]
fn each_block_runs_every_variant_and_the_twin_in_a_seeded_random_order() {
    let orders = |seed| {
        let log = Rc::new(RefCell::new(vec![String::new(); 30]));
        let logging = |name: &'static str| {
            let log = log.clone();
            Variant::from_fn(name, move |runner| {
                log.borrow_mut()[runner.block()] += name;
                Ok(Sample::seconds(Duration::from_secs(1)))
            })
        };
        let case = Case::new("work").variants(["a", "b", "c"].map(logging));
        let results = measure([case], &Replication { seed, ..replication(30) });
        assert_eq!(results.measurements.len(), 3, "the twin is hidden");
        assert_eq!(results.measurements[0].twin_samples.len(), 30);
        log.take()
    };
    for order in orders(1) {
        assert_eq!(["a", "b", "c"].map(|name| order.matches(name).count()), [2, 1, 1]);
    }
    let is_paired = |orders: &[String], pairs: [&str; 2]| {
        orders.iter().zip(pairs.iter().cycle()).all(|(order, pair)| order.contains(pair))
    };
    assert!(is_paired(&orders(1), ["ab", "ba"]) || is_paired(&orders(1), ["ba", "ab"]));
    assert!(distinct(orders(1)).len() > 6);
    assert_eq!(orders(1), orders(1));
    assert_ne!(orders(1), orders(2));
}

#[test]
fn one_failed_or_impossible_run_voids_its_variant_and_no_other() {
    let wrong = Variant::from_fn("wrong", |runner| match runner.block() {
        4 => Err(Error::failed("wrong checksum")),
        _ => Ok(Sample::seconds(Duration::from_nanos(1))),
    });
    let variants = [taking("base", 1.0, 0.01), wrong, scripted("nan", &[1.0, f64::NAN])];
    let case = Case::new("work").variants(variants).variant(taking("slow", 2.0, 0.01));
    let results = measure([case], &replication(8));
    let measured: Vec<_> =
        results.measurements.iter().map(|one| (&*one.variant, one.samples.len())).collect();
    assert_eq!(measured, [("base", 8), ("slow", 8)]);
    assert_eq!((&*results.skipped[0].why, results.skipped[0].failed), ("wrong checksum", true));
    assert!(results.skipped[1].why.contains("impossible figure"));
    assert_eq!(results.comparisons.len(), 1);
}

#[test]
fn warm_up_and_building_are_kept_out_of_the_samples() {
    struct Built;
    impl Trial for Built {
        fn prepare(&mut self, _: &Runner<'_>) -> Result<Option<Duration>> {
            Ok(Some(Duration::from_secs(130)))
        }
        fn run(&mut self, _: &Runner<'_>) -> Result<Sample> {
            Ok(Sample::new().with(Metric::startup(), 2.0))
        }
    }
    let cold = scripted("cold", &[9.0, 4.0, 2.0, 1.0]).warm_up();
    let results = measure(
        [Case::new("work").variants([cold, Variant::new("built", Built)])],
        &replication(2),
    );
    let figures: Vec<_> =
        results.measurements.iter().map(|one| (&*one.metric, &one.samples[..])).collect();
    let expected: [(_, &[f64]); 3] =
        [("seconds", &[1.0; 2]), ("startup_seconds", &[2.0; 2]), ("build_seconds", &[130.0])];
    assert_eq!(figures, expected);
}

#[test]
fn only_inconclusive_cases_go_on() {
    let case = |name, ratio, spread| {
        Case::new(name).variants([taking("old", 1.0, spread), taking("new", ratio, spread)])
    };
    let cases = [case("clear", 3.0, 0.01), case("noisy", 1.15, 0.4)];
    let results = measure(cases, &Replication { max_runs: 400, ..replication(6) });
    assert!(results.comparisons.iter().all(|comparison| comparison.verdict == Verdict::Worse));
    assert_eq!(results.measurements[0].samples.len(), 6);
    assert!((12..400).contains(&results.measurements[2].samples.len()));
}

#[test]
fn further_time_goes_to_wide_intervals_and_to_no_other() {
    let case = |name, spread| {
        let variants = [("old", 1.0, 0.01), ("new", 2.0, spread), ("peer", 5.0, 0.01)];
        Case::new(name).variants(variants.map(|(name, time, spread)| taking(name, time, spread)))
    };
    let results = measure(
        [case("quiet", 0.01), case("noisy", 0.7)],
        &Replication { tops_up: true, ..replication(10) },
    );
    let runs: Vec<_> = results.measurements.iter().map(|it| it.samples.len()).collect();
    assert!(runs[3] > 20 && runs == [10, 10, 10, runs[3], runs[3], 10], "{runs:?}");
    assert!(results.comparisons.iter().all(|it| it.high.unwrap() / it.ratio < 1.1));
}

#[test]
fn further_runs_keep_false_verdicts_near_their_level() {
    let is_fooled = |seed: &u32| {
        let variant = |name| {
            synthetic(name, f64::from(*seed), 0.15, |noise| {
                Sample::new().with(Metric::seconds(), noise)
            })
        };
        let case = Case::new("equal").variants(["old", "new"].map(variant));
        measure([case], &Replication { tops_up: true, ..replication(10) }).comparisons[0]
            .verdict
            .differs()
    };
    let fooled = (1..=400).filter(is_fooled).count();
    println!("false verdicts: {fooled} of 400");
    assert!(fooled <= 24, "{fooled} of 400");
}

#[test]
fn a_simulated_time_without_its_share_is_refused() {
    let variant = |name, backend: &'static str, share: Option<f64>| {
        Variant::from_fn(name, move |runner| {
            let _ = runner.launcher().server(backend, &[]);
            Ok(share.into_iter().fold(Sample::seconds(Duration::from_secs(1)), Sample::modelled))
        })
    };
    let variants =
        [variant("a", "native", None), variant("b", "sim", Some(0.25)), variant("c", "sim", None)];
    let results = measure([Case::new("work").variants(variants)], &replication(1));
    assert_eq!(
        Vec::from_iter(results.measurements.iter().map(|it| it.modelled_share)),
        [0.0, 0.25]
    );
    assert!(results.skipped[0].why.contains("how much of seconds is modelled"));
}

#[test]
fn a_difference_below_the_noise_floor_is_no_finding() {
    let mut results = measure(
        [Case::new("work").variants([taking("old", 1.0, 0.001), taking("new", 1.1, 0.001)])],
        &replication(10),
    );
    assert_eq!(results.comparisons[0].verdict, Verdict::Worse);
    assert!(results.comparisons[0].noise_floor.unwrap() < 0.01);
    results.measurements[0].twin_samples.fill(1.2);
    let doubted = &crate::results::compare_variants(&results.measurements, results.criteria())[0];
    assert_eq!(doubted.verdict, Verdict::Inconclusive);
    assert!(doubted.noise_floor.unwrap() > 0.19);
}

#[test]
fn a_fence_that_speeds_code_up_and_a_control_that_differs_are_named() {
    let cell = |(mitigation, seconds): (&str, f64)| {
        let case =
            Case::new("ecall").param("mitigation", mitigation).against_param("mitigation", "none");
        case.control(mitigation == "cache").variant(taking("sim", seconds, 0.01))
    };
    let results =
        measure([("none", 1.0), ("lfence", 0.55), ("cache", 1.5)].map(cell), &replication(8));
    let labels: Vec<_> =
        results.comparisons.iter().map(|one| (one.baseline_label(), one.control)).collect();
    assert_eq!(labels, [("mitigation=none".into(), false), ("mitigation=none".into(), true)]);
    assert_warns(
        &results,
        "added work seems to speed up 1 case, most of all test ecall (mitigation=lfence)",
    );
    assert_warns(&results, "(mitigation=cache) on sim is a control");
}

fn sweep(sweep: &Sweep, seconds: fn(&Step) -> f64) -> Results {
    let case = |step: Step| {
        let case = Case::new("add").step(&step);
        case.variant(Variant::from_fn("native", move |_| Ok(step.sample(seconds(&step), 0.0))))
    };
    measure(sweep.steps().unwrap().into_iter().map(case), &replication(6))
}

fn medians(results: &Results, metric: &str) -> Vec<f64> {
    results.metric("test", metric).map(|figure| figure.median).collect()
}

#[test]
fn perfect_scaling_has_an_efficiency_of_one_over_the_threads_that_ran() {
    for scaling in [Scaling::Weak, Scaling::Strong] {
        let capped = Sweep { cap: Some(4), ..Sweep::threads(scaling, [1, 2, 32], 1024) };
        let results = sweep(&capped, |step| step.size as f64 / step.executed as f64);
        assert_eq!(medians(&results, "throughput"), [1.0, 2.0, 4.0]);
        assert_eq!(medians(&results, "speedup"), [1.0, 2.0, 4.0]);
        assert_eq!(medians(&results, "efficiency"), [1.0; 3]);
        assert!(!results.warnings.iter().any(|warning| warning.contains("efficiency")));
    }
}

#[test]
fn superlinear_scaling_and_too_many_threads_are_named() {
    let results = sweep(&Sweep::threads(Scaling::Weak, [1, 4096], 1), |step| match step.executed {
        1 => 5.0,
        _ => 1.0,
    });
    assert_warns(&results, "an efficiency of 5.00 is above 1");
    assert_warns(&results, "threads=4096): it has more threads than");
}

#[test]
fn a_time_budget_cuts_the_runs_unless_the_user_chose_their_number() {
    let case = || Case::new("slow").variants([taking("old", 1.0, 0.0), taking("new", 2.0, 0.0)]);
    for (keeps_to_budgets, runs) in [(true, 1), (false, 10)] {
        let replication = Replication { keeps_to_budgets, ..replication(10) };
        let results = measure([case().time_budget(std::time::Duration::ZERO)], &replication);
        assert_eq!(results.measurements[1].samples.len(), runs);
        assert_eq!(results.warnings.iter().any(|it| it.contains("--runs 6")), keeps_to_budgets);
    }
}

#[test]
fn a_modelled_cause_adds_no_more_than_was_injected_and_only_a_shown_slowdown_is_shared_out() {
    let chain = |whole: f64| {
        let padded = move |noise| {
            Sample::new().with_modelled(Metric::seconds(), whole * noise, 1e-5 / whole)
        };
        let variants = [
            taking("native", 1.0, 0.01),
            taking("faster", 0.8, 0.01).adds("luck", "native"),
            synthetic("sim", 0.0, 0.01, padded).adds("transitions", "faster"),
        ];
        let results = measure([Case::new("chain").variants(variants)], &replication(10));
        let causes = crate::results::causes(&results, "test");
        (causes[1].added, causes.iter().map(|it| it.share).collect::<Vec<_>>())
    };
    let ((added, shares), (_, unshown)) = (chain(2.0), chain(1.0));
    assert!((0.9e-5..1.1e-5).contains(&added), "{added}");
    assert_eq!((shares, unshown), (vec![None, Some(1.0)], vec![None, None]));
}
