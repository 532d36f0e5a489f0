//! Time that is split by what was being done.

use crate::{Measurement, Results, grouped};

/// What goes before and after a phase's name in the name of its metric.
pub const PHASE_AFFIXES: [&str; 2] = ["phase_", "_seconds"];

/// One variant of one case, with its phases.
pub struct Phases<'a> {
    /// Its first time that is no phase, such as a latency.
    pub headline: &'a Measurement,
    /// Each phase's name and median, the largest first.
    pub parts: Vec<(String, f64)>,
}

impl Phases<'_> {
    /// Adds up the phases.
    pub fn total(&self) -> f64 {
        self.parts.iter().map(|part| part.1).sum()
    }
}

/// Those of a suite that have any.
pub fn phases<'a>(results: &'a Results, suite: &'a str) -> Vec<Phases<'a>> {
    let part = |figure: &&Measurement| {
        let name = figure.metric.strip_prefix(PHASE_AFFIXES[0])?.strip_suffix(PHASE_AFFIXES[1])?;
        (figure.median > 0.0).then(|| (name.replace('_', " "), figure.median))
    };
    let split = |figures: Vec<&'a Measurement>| {
        let headline = *figures.iter().find(|it| !it.auxiliary && it.unit == "s")?;
        let mut parts: Vec<_> = figures.iter().filter_map(part).collect();
        parts.sort_by(|one, other| other.1.total_cmp(&one.1));
        (!parts.is_empty()).then_some(Phases { headline, parts })
    };
    let variants = grouped(results.suite(suite), |figure| (figure.id(), &figure.variant));
    variants.into_iter().filter_map(|(_, figures)| split(figures)).collect()
}
