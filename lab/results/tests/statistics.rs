//! The statistics keep their promises on seeded synthetic data.

use fastrand::Rng;
use samovar_results::stats::{Criteria, Judgement, LogRatio, judge, median, median_interval};
use samovar_results::{Better, Verdict};

const TRIALS: usize = 2000;
/// Three standard errors of such a count, and the error of the approximations.
const NEAR_95: std::ops::Range<f64> = 0.925..0.975;

/// A factor by which noise stretches a time. Its median is 1.
type Noise = fn(&mut Rng) -> f64;

const NOISES: [(&str, Noise); 4] = [
    ("normal", one_percent),
    ("skewed", |random| (0.5 * normal(random)).exp()),
    ("one-sided", |random| 1.0 + 0.1 * (-(1.0 - random.f64()).ln() - 2_f64.ln())),
    // One run in twenty stalls; the rest are shifted to keep the median at 1.
    ("outliers", |random| match random.f64() < 0.05 {
        true => 2.0 + 8.0 * random.f64(),
        false => one_percent(random) - 0.01 * 0.066,
    }),
];

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

fn one_percent(random: &mut Rng) -> f64 {
    1.0 + 0.01 * normal(random)
}

/// Blocks of two runs in random order, on a machine that slows by `drift` with each run.
fn blocks(random: &mut Rng, runs: usize, ratio: f64, noise: Noise, drift: f64) -> [Vec<f64>; 2] {
    let (mut sides, mut slowness) = ([Vec::new(), Vec::new()], 1.0);
    for _ in 0..runs {
        for side in if random.bool() { [0, 1] } else { [1, 0] } {
            slowness *= 1.0 + drift;
            sides[side].push([ratio, 1.0][side] * slowness * noise(random));
        }
    }
    sides
}

fn paired(random: &mut Rng, runs: usize, ratio: f64, noise: Noise) -> (LogRatio, Better) {
    let [variant, baseline] = blocks(random, runs, ratio, noise, 0.0);
    (LogRatio::paired(&variant, &baseline).unwrap(), Better::Lower)
}

fn judge_one(random: &mut Rng, runs: usize, ratio: f64, noise: Noise) -> Judgement {
    judge(&[paired(random, runs, ratio, noise)], Criteria::default())[0]
}

/// The share of seeded trials in which `trial` holds.
fn share(trials: usize, mut trial: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut random = Rng::with_seed(2025);
    (0..trials).filter(|_| trial(&mut random)).count() as f64 / trials as f64
}

fn covers(interval: Option<(f64, f64)>, truth: f64) -> bool {
    interval.is_some_and(|(low, high)| low <= truth && truth <= high)
}

#[test]
fn a_median_is_covered_95_times_in_100() {
    for (name, noise) in NOISES {
        for runs in [6, 10, 31] {
            let coverage = share(TRIALS, |random| {
                covers(median_interval(&Vec::from_iter((0..runs).map(|_| noise(random)))), 1.0)
            });
            println!("median, {name}, {runs} runs: {coverage}");
            assert!(NEAR_95.contains(&coverage), "{name}, {runs} runs: {coverage}");
        }
    }
}

#[test]
fn a_ratio_is_covered_95_times_in_100_under_skew_drift_and_outliers() {
    for (name, noise) in NOISES {
        for (runs, drift) in [6, 10, 30].into_iter().flat_map(|runs| [(runs, 0.0), (runs, 0.01)]) {
            let coverage = share(TRIALS, |random| {
                let [variant, baseline] = blocks(random, runs, 1.3, noise, drift);
                covers(LogRatio::paired(&variant, &baseline).unwrap().interval(0.05), 1.3)
            });
            println!("paired, {name}, {runs} runs, drift {drift}: {coverage}");
            assert!(NEAR_95.contains(&coverage), "{name}, {runs} runs, drift {drift}: {coverage}");
        }
    }
}

#[test]
fn a_ratio_between_two_files_is_covered_too() {
    for (name, noise) in NOISES {
        let coverage = share(TRIALS, |random| {
            let [new, old] = blocks(random, 20, 1.3, noise, 0.0);
            covers(LogRatio::unpaired(&new[..10], &old).unwrap().interval(0.05), 1.3)
        });
        println!("unpaired, {name}: {coverage}");
        assert!(NEAR_95.contains(&coverage), "{name}: {coverage}");
    }
}

#[test]
fn with_one_percent_of_noise_nine_in_ten_self_comparisons_say_same() {
    for runs in [6, 10] {
        let same = share(TRIALS, |random| {
            judge_one(random, runs, 1.0, one_percent).verdict == Verdict::Same
        });
        println!("same, {runs} runs: {same}");
        assert!(same >= 0.9, "{runs} runs: {same}");
    }
}

#[test]
fn a_ratio_just_outside_the_margin_is_seldom_called_same() {
    let same =
        share(TRIALS, |random| judge_one(random, 10, 1.051, one_percent).verdict == Verdict::Same);
    assert!(same < 0.05, "{same}");
}

#[test]
fn a_table_of_many_ratios_is_fooled_no_more_often_than_one() {
    let fooled = |judge_together: usize| {
        share(400, |random| {
            let table = Vec::from_iter((0..40).map(|_| paired(random, 10, 1.0, NOISES[1].1)));
            let mut verdicts =
                table.chunks(judge_together).flat_map(|part| judge(part, Criteria::default()));
            verdicts.any(|judgement| judgement.verdict.differs())
        })
    };
    let (corrected, uncorrected) = (fooled(40), fooled(1));
    println!("40 ratios: fooled {corrected} corrected, {uncorrected} uncorrected");
    assert!(corrected < 0.085 && uncorrected > 0.75, "{corrected}, {uncorrected}");
}

#[test]
fn a_large_effect_survives_the_correction_with_six_runs() {
    let mut random = Rng::with_seed(1);
    let mut table = Vec::from_iter((0..99).map(|_| paired(&mut random, 6, 1.0, one_percent)));
    let (slow, _) = paired(&mut random, 6, 3.0, one_percent);
    table.extend([(slow, Better::Lower), (slow, Better::Higher)]);
    let verdicts = judge(&table, Criteria::default());
    assert_eq!([verdicts[99].verdict, verdicts[100].verdict], [Verdict::Worse, Verdict::Better]);
}

#[test]
fn the_forecast_number_of_runs_usually_settles_it() {
    let noise: Noise = |random| (0.12 * normal(random)).exp();
    for ratio in [1.0, 1.1] {
        let settled = share(300, |random| {
            let forecast = loop {
                if let Some(runs) = judge_one(random, 10, ratio, noise).runs_needed {
                    break runs;
                }
            };
            judge_one(random, forecast, ratio, noise).verdict != Verdict::Inconclusive
        });
        println!("forecast, ratio {ratio}: {settled}");
        assert!(settled > 0.7, "ratio {ratio}: {settled}");
    }
}

#[test]
fn five_runs_give_no_interval_and_no_verdict() {
    let mut random = Rng::with_seed(1);
    let (ratio, better) = paired(&mut random, 5, 100.0, one_percent);
    assert_eq!((ratio.interval(0.05), median_interval(&[1.0; 5])), (None, None));
    let expected = Judgement { verdict: Verdict::Inconclusive, runs_needed: Some(6) };
    assert_eq!(judge(&[(ratio, better)], Criteria::default()), [expected]);
}

#[test]
fn exact_figures_give_exact_answers() {
    assert_eq!(median(&[4.0, 1.0, 3.0, 2.0]), 2.5);
    assert_eq!(LogRatio::paired(&[0.0; 6], &[1.0; 6]), None);
    for estimate in [LogRatio::paired, LogRatio::unpaired] {
        let table =
            [2.0, 4.0].map(|value| (estimate(&[value; 6], &[2.0; 6]).unwrap(), Better::Lower));
        let verdicts = judge(&table, Criteria::default());
        assert_eq!([verdicts[0].verdict, verdicts[1].verdict], [Verdict::Same, Verdict::Worse]);
    }
}
