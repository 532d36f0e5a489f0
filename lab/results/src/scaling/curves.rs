//! Speed-up and efficiency. No suite computes them, so none can get them wrong.

use crate::{CaseId, Measurement, grouped};
use crate::{Metric, Results, text};

/// The name of the metric for the work done in a second.
pub const THROUGHPUT: &str = "throughput";
/// The name of the metric for a step's throughput as a multiple of the first step's.
pub const SPEEDUP: &str = "speedup";
/// The name of the metric for the speed-up for each worker.
pub const EFFICIENCY: &str = "efficiency";

/// What the steps of one sweep have in common; none outside a sweep.
pub fn curve_id(measurement: &Measurement) -> Option<CaseId> {
    let step = measurement.step.as_ref()?;
    let mut id = measurement.id();
    let changing = step.params();
    id.params.retain(|name, _| !changing.contains_key(name));
    Some(id)
}

/// Adds `speedup` and `efficiency` to each sweep, relative to its smallest step and block by block.
///
/// Throughput is the total of all workers, so one formula serves strong and weak sweeps.
pub fn add_speedups(results: &mut Results) {
    let steps = results.measurements.iter().filter(|found| found.metric == THROUGHPUT);
    let steps = steps.filter_map(|found| Some((found, found.step.as_ref()?)));
    let (mut derived, mut warnings) = (Vec::new(), Vec::new());
    for (_, mut curve) in grouped(steps, |&(at, _)| (&at.suite, &at.variant, curve_id(at))) {
        curve.sort_by_key(|(_, step)| step.requested);
        let (base, base_step) = curve[0];
        if base.samples.contains(&0.0) {
            continue;
        }
        let mut efficiencies = Vec::new();
        for (throughput, step) in curve {
            let ideal = step.executed as f64 / base_step.executed as f64;
            derived.push(relative(SPEEDUP, throughput, base, 1.0));
            efficiencies.push(relative(EFFICIENCY, throughput, base, ideal));
        }
        warnings.extend(superlinear(&efficiencies, results.criteria().margin));
        derived.append(&mut efficiencies);
    }
    results.measurements.append(&mut derived);
    results.warnings.append(&mut warnings);
}

fn relative(name: &str, step: &Measurement, base: &Measurement, ideal: f64) -> Measurement {
    let pairs = step.samples.iter().zip(&base.samples);
    let samples = pairs.map(|(step, base)| step / base / ideal).collect();
    let metric = Metric::higher_is_better(name, "ratio").not_compared();
    Measurement {
        step: step.step.clone(),
        imported_from: step.imported_from.clone(),
        modelled_share: step.modelled_share,
        ..Measurement::new(&step.suite, step.id(), &step.variant, metric, samples)
    }
}

fn superlinear(efficiencies: &[Measurement], margin: f64) -> Option<String> {
    let above_one = |at: &&Measurement| at.low.map_or(at.median > 1.0 + margin, |low| low > 1.0);
    let highest =
        efficiencies.iter().filter(above_one).max_by(|a, b| a.median.total_cmp(&b.median))?;
    Some(format!(
        "{}: an efficiency of {} is above 1; check that every step does all its work, and that the \
         smallest is not cold, waiting or short of cache",
        highest.label(),
        text::significant(highest.median),
    ))
}
