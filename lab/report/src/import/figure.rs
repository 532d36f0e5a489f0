//! Measurements made from other tools' figures.

use samovar_results::scaling::Step;
use samovar_results::{CaseId, Measurement, grouped};
use samovar_results::{Observation, Sample};

/// The variant of a file that does not say what its figures ran on.
pub const UNNAMED_VARIANT: &str = "imported";

/// One measurement for each figure of `sample`.
pub fn figures(suite: &str, id: &CaseId, variant: &str, sample: Sample) -> Vec<Measurement> {
    let figure = |one: Observation| Measurement {
        modelled_share: one.modelled_share,
        ..Measurement::new(suite, id.clone(), variant, one.metric, vec![one.value])
    };
    sample.observations.into_iter().map(figure).collect()
}

/// The figures of one row of a sweep, whose work took `milliseconds`.
pub fn step_figures(
    suite: &str,
    variant: &str,
    step: &Step,
    milliseconds: f64,
) -> Vec<Measurement> {
    let id = CaseId { case: step.scaling.name().into(), params: step.params() };
    let figures = figures(suite, &id, variant, step.sample(milliseconds / 1e3, 0.0));
    figures.into_iter().map(|figure| Measurement { step: Some(step.clone()), ..figure }).collect()
}

/// Makes the repeats of a figure, as in a file that runs were appended to, into its samples.
pub(super) fn pool(figures: Vec<Measurement>) -> Vec<Measurement> {
    let key = |one: &Measurement| (one.label(), one.metric.clone());
    let pooled = |(_, repeats): (_, Vec<Measurement>)| {
        let samples = repeats.iter().flat_map(|repeat| repeat.samples.clone()).collect();
        repeats[0].clone().with_samples(samples)
    };
    grouped(figures, key).into_iter().map(pooled).collect()
}
