//! A time that is split into the stages that follow one another in it.

use super::{Measurement, Results, grouped};

/// What goes before a stage's name, without the cost of its probes and with it.
pub(crate) const STAGE_PREFIXES: [&str; 2] = ["stage_", "raw_stage_"];

/// One variant of one case, with its stages in their order.
pub(crate) struct Stages<'a> {
    /// The time that they split.
    pub(crate) whole: &'a Measurement,
    pub(crate) parts: Vec<Stage<'a>>,
}

pub(crate) struct Stage<'a> {
    pub(crate) name: String,
    pub(crate) net: &'a Measurement,
    pub(crate) raw: &'a Measurement,
}

/// Those of a suite that have any.
pub(crate) fn stages<'a>(results: &'a Results, suite: &'a str) -> Vec<Stages<'a>> {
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
