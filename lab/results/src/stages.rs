//! A time that is split into the stages that follow one another in it.

use crate::{Measurement, Results, grouped};

/// What goes before a stage's name, without the cost of its probes and with it.
pub const STAGE_PREFIXES: [&str; 2] = ["stage_", "raw_stage_"];

/// One variant of one case, with its stages in their order.
pub struct Stages<'a> {
    /// The time that they split.
    pub whole: &'a Measurement,
    /// The stages, in their order.
    pub parts: Vec<Stage<'a>>,
}

/// One stage of a time.
pub struct Stage<'a> {
    /// Its name in the results.
    pub name: String,
    /// Its time without the cost of the probes.
    pub net: &'a Measurement,
    /// Its time as the probes saw it.
    pub raw: &'a Measurement,
}

/// Those of a suite that have any.
pub fn stages<'a>(results: &'a Results, suite: &'a str) -> Vec<Stages<'a>> {
    let part = |net: &&'a Measurement| {
        let rest = net.metric.strip_prefix(STAGE_PREFIXES[0])?;
        let raw = results.sibling(net, &format!("{}{rest}", STAGE_PREFIXES[1]))?;
        Some(Stage { name: rest.strip_suffix("_seconds")?.replace('_', " "), net, raw })
    };
    let split = |figures: Vec<&'a Measurement>| {
        let whole = *figures.iter().find(|it| !it.auxiliary && it.unit == "s")?;
        let parts: Vec<_> = figures.iter().filter_map(part).collect();
        (!parts.is_empty()).then_some(Stages { whole, parts })
    };
    let variants = grouped(results.suite(suite), |figure| (figure.id(), &figure.variant));
    variants.into_iter().filter_map(|(_, figures)| split(figures)).collect()
}
