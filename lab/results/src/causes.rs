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
    /// Its share of what the causes that were shown to slow the case add. It has none unless it is
    /// one of them, and the whole chain was shown to be slower too.
    pub share: Option<f64>,
}

/// The causes of a suite's `seconds`, in the order in which they were switched on.
pub fn causes<'a>(results: &'a Results, suite: &'a str) -> Vec<Cause<'a>> {
    let steps =
        || results.comparisons.iter().filter(|it| it.suite == suite && it.metric == "seconds");
    let cause = |step: &'a Comparison| {
        let (name, added) = (step.cause.as_deref()?, step.added?);
        let of_its_case = || steps().filter(|other| other.id() == step.id());
        let shown =
            |it: &Comparison| it.added.filter(|added| it.verdict == Verdict::Worse && *added > 0.0);
        let last = of_its_case().rfind(|it| it.cause.is_some())?;
        // A chain of one link is its own whole.
        let whole = of_its_case().find(|it| it.variant == last.variant && it.cause.is_none());
        let share = shown(step)
            .filter(|_| whole.unwrap_or(last).verdict == Verdict::Worse)
            .map(|added| added / of_its_case().filter_map(shown).sum::<f64>());
        Some(Cause { name, step, added, share })
    };
    steps().filter_map(cause).collect()
}

impl Cause<'_> {
    /// Names the largest of `causes` that was shown to slow the work, if there are any causes.
    pub fn summary(results: &Results, causes: &[Self]) -> Option<String> {
        causes.first()?;
        let shown = causes.iter().filter_map(|cause| Some((cause, cause.share?)));
        let Some((largest, part)) = shown.max_by(|one, other| one.1.total_cmp(&other.1)) else {
            return Some(
                "No single cause was shown to make the whole slower in the simulator. Showing one takes at least 6 --runs, and more if it is small."
                    .into(),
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
            "The largest cause is {}: it adds {} ({how}), {} of the slowdown in the simulator.",
            text::one_line(largest.name),
            text::quantity(largest.added, "s"),
            text::percent(part),
        ))
    }
}
