//! Joining made-up measurements with made-up findings.

use samovar_host::observe::excerpts::Totals;
use samovar_lab::Metric;
use samovar_lab::results::{Addition, CaseId, Verdict};

use super::*;
use crate::estimate::Estimate;

fn model(has_same_cores: bool) -> Model {
    let terms = *CostModel::default().terms.unwrap();
    Model {
        round_trip_ns: 5490.0,
        unpadded_ns: std::cell::LazyCell::new(|| 0.0),
        terms,
        has_same_cores,
        is_mitigated_here: true,
    }
}

fn findings(mitigation: f64, memory: f64) -> Findings {
    Findings {
        totals: Totals { inside: 1_000_000_000, committed: 380 << 20, ..Totals::default() },
        excerpts: 100,
        mitigation,
        memory: Estimate::exact(memory),
        faults: Estimate::exact(0.0),
        spinning: 0.0,
    }
}

/// Ten runs that scatter by 2%.
fn figure(variant: &str, metric: Metric, value: f64) -> Measurement {
    let mut random = fastrand::Rng::with_seed(variant.len() as u64);
    let samples = (0..10).map(|_| value * (0.98 + 0.04 * random.f64())).collect();
    Measurement::new("test", CaseId::default(), variant, metric, samples)
}

/// A chain from `native` by the mitigation to `sim`.
fn chain([native, mitigated, sim]: [f64; 3]) -> Vec<Measurement> {
    let adds = Some(Addition { cause: Cause::StoreBypass.name().into(), to: NATIVE.into() });
    vec![
        figure(NATIVE, Metric::seconds(), native),
        Measurement { adds, ..figure("+store-bypass", Metric::seconds(), mitigated) },
        figure(SIM, Metric::seconds(), sim),
    ]
}

fn predict(model: &Model, figures: &[Measurement], findings: &Findings) -> Prediction {
    let figures = Vec::from_iter(figures);
    combine::predict(model, &figures::Figures::new(&figures).unwrap(), findings, None)
}

fn causes(prediction: &Prediction) -> Vec<&str> {
    prediction.details.causes.iter().map(|it| it.name.as_str()).collect()
}

#[test]
fn the_speed_of_this_machine_cancels_out() {
    let [fast, slow] =
        [1.0, 3.0].map(|it| predict(&model(false), &chain([it; 3]), &findings(1.0, 2.0)));
    assert_eq!(fast.sentence(), slow.sentence());
    let said = "About 2.0 times as long on an Ice Lake enclave (1.7 to 2.5), mostly from random memory access; it starts in 0.70 s.";
    assert_eq!((fast.sentence().as_str(), &fast.details.doubts), (said, &vec![]));
    let saved = slow.details.causes[0].saves_seconds.unwrap();
    assert!((2.9..3.1).contains(&saved), "{saved}");
}

#[test]
fn a_slowdown_that_is_not_shown_gets_no_causes() {
    let found = predict(&model(false), &chain([1.0, 1.0, 1.04]), &findings(1.0, 1.0));
    assert_eq!((found.comparison.verdict, causes(&found)), (Verdict::Inconclusive, vec![]));
}

#[test]
fn the_mitigation_is_measured_on_the_same_cores_and_modelled_with_a_wide_range_on_others() {
    let [same, other] =
        [true, false].map(|it| predict(&model(it), &chain([1.0, 6.0, 6.0]), &findings(3.3, 1.0)));
    let ([measured, low, high], [modelled, lowest, highest]) = (same.slowdown(), other.slowdown());
    assert!((5.8..6.2).contains(&measured) && high / low < 1.2 && same.details.doubts.is_empty());
    assert!((3.2..3.4).contains(&modelled) && lowest < 2.5 && highest > 5.8);
    assert!(other.details.doubts[0].contains("CPU families") && other.details.causes[0].modelled);
    // A cost that this CPU does not show at all is not believed, but stays in the range.
    let [unseen, _, high] =
        predict(&model(false), &chain([1.0; 3]), &findings(2.0, 1.0)).slowdown();
    assert!(unseen < 1.1 && high > 2.0, "{unseen} to {high}");
}

#[test]
fn contended_locks_and_a_brief_run_widen_the_range_and_say_so() {
    for (findings, why) in [
        (Findings { spinning: 0.6, ..findings(1.0, 1.0) }, "contend for locks in 60%"),
        (Findings { excerpts: 2, ..findings(1.0, 1.0) }, "too briefly"),
    ] {
        let found = predict(&model(true), &chain([1.0; 3]), &findings);
        assert!(found.slowdown()[2] > 2.0 && found.details.doubts[0].contains(why), "{found:?}");
    }
}

#[test]
fn only_the_time_in_the_enclave_pays_for_its_memory() {
    let mut waiting = chain([1.0; 3]);
    waiting.push(figure(SIM, Metric::lower_is_better(BUSY_SHARE, ""), 0.1));
    let slowdown = predict(&model(true), &waiting, &findings(1.0, 2.0)).slowdown()[0];
    assert!((1.09..1.11).contains(&slowdown), "{slowdown}");
}

#[test]
fn a_rate_that_transitions_halve_is_a_ratio_of_a_half() {
    let sim = Measurement { modelled_share: 0.5, ..figure(SIM, Metric::throughput(), 50.0) };
    let found = predict(
        &model(true),
        &[figure(NATIVE, Metric::throughput(), 100.0), sim],
        &findings(1.0, 1.0),
    );
    assert!((0.48..0.52).contains(&found.comparison.ratio) && found.comparison.low < Some(0.48));
    assert_eq!((found.comparison.verdict, causes(&found)), (Verdict::Worse, vec!["transitions"]));
}

#[test]
fn a_noisy_link_does_not_hide_a_slowdown_that_was_shown() {
    let mut figures = chain([1.0, 1.0, 2.8]);
    figures[1].samples = [0.7, 3.2].repeat(5);
    let found = predict(&model(false), &figures, &findings(1.0, 1.0));
    assert!((2.7..2.9).contains(&found.comparison.ratio), "{found:?}");
}
