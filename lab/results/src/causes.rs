//! A slowdown, split by a chain of variants that each add one cause.

use crate::text;
use crate::{Comparison, Results, Verdict};

/// One cause, and its part in the whole.
pub struct Cause<'a> {
    /// Its name in the results.
    pub name: &'a str,
    /// The comparison with the variant before it.
    pub step: &'a Comparison,
    /// What it adds to the time, in seconds. It may be negative.
    pub added: f64,
    /// Its share of what all the causes that slow the case add.
    pub share: f64,
}

/// The causes of a suite's `seconds`, in the order in which they were switched on.
pub fn causes<'a>(results: &'a Results, suite: &'a str) -> Vec<Cause<'a>> {
    let steps =
        || results.comparisons.iter().filter(|it| it.suite == suite && it.metric == "seconds");
    let cause = |step: &'a Comparison| {
        let (name, added) = (step.cause.as_deref()?, step.added?);
        let of_its_case = steps().filter(|other| other.id() == step.id());
        let slowdown: f64 = of_its_case.filter_map(|other| other.added).map(|it| it.max(0.0)).sum();
        Some(Cause { name, step, added, share: if added > 0.0 { added / slowdown } else { 0.0 } })
    };
    steps().filter_map(cause).collect()
}

impl Cause<'_> {
    /// Names the largest of `causes` that was shown to slow the work, if there are any causes.
    pub fn summary(results: &Results, causes: &[Self]) -> Option<String> {
        causes.first()?;
        let shown = causes.iter().filter(|cause| cause.step.verdict == Verdict::Worse);
        let Some(largest) = shown.max_by(|one, other| one.added.total_cmp(&other.added)) else {
            return Some(
                "No single cause was shown to slow it; more --runs would show smaller ones.".into(),
            );
        };
        let share = |variant: &str| {
            let figure = Comparison { variant: variant.into(), ..largest.step.clone() };
            results.numerator(&figure).map_or(0.0, |figure| figure.modelled_share)
        };
        let how = if share(&largest.step.variant) > share(&largest.step.baseline) {
            "modelled"
        } else {
            "measured"
        };
        Some(format!(
            "The largest cause is {}: it adds {} ({how}), {} of the slowdown.",
            text::one_line(largest.name),
            text::quantity(largest.added, "s"),
            text::percent(largest.share),
        ))
    }
}
