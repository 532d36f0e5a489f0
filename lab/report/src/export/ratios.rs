//! The tables of ratios, all in one direction.

use samovar_results::text::{self, Table};
use samovar_results::{Comparison, Results, causes};

/// It is no help to be told of more runs than this.
const MOST_RUNS_ADVISED: usize = 100;
/// A ratio that is further than this from that of the medians looks like a mistake.
const PUZZLING: f64 = 1.03;

/// The verdict. One that is inconclusive says what was shown, and what would settle it.
pub(crate) fn verdict(results: &Results, comparison: &Comparison) -> String {
    let mut words = results.cost(comparison).verdict_in_words();
    let runs = comparison.runs_needed.filter(|_| comparison.interval().is_some());
    words.extend(
        runs.filter(|it| *it <= MOST_RUNS_ADVISED).map(|it| format!("; needs about {it} runs")),
    );
    words + if comparison.control { " (control)" } else { "" }
}

fn interval_heading(results: &Results) -> String {
    format!("{} interval", text::percent(1.0 - results.criteria().level))
}

pub(super) fn of_causes(results: &Results, suite: &str) -> Table {
    let interval = interval_heading(results);
    let mut table = Table::new(["cause", "adds", "share", "cost ratio", &interval, "verdict"]);
    for cause in causes(results, suite) {
        table.row([
            cause.name.to_owned(),
            text::quantity(cause.added, "s"),
            cause.share.map(text::percent).unwrap_or_default(),
            text::times(cause.step.ratio),
            text::range(cause.step.interval(), ""),
            verdict(results, cause.step),
        ]);
    }
    table
}

pub(super) fn table(results: &Results, comparisons: &[&Comparison]) -> Table {
    let interval = interval_heading(results);
    let mut table = Table::new([
        "case",
        "variant",
        "baseline",
        "metric",
        "cost ratio",
        &interval,
        "noise",
        "verdict",
    ]);
    for comparison in comparisons {
        let noise = comparison.noise_floor.map(|floor| format!("±{}", text::percent(floor)));
        let cost = results.cost(comparison);
        table.row([
            comparison.id().to_string(),
            comparison.variant.clone(),
            comparison.baseline_label(),
            comparison.metric.clone(),
            text::times(cost.ratio),
            text::range(cost.interval, ""),
            noise.unwrap_or_default(),
            verdict(results, comparison),
        ]);
    }
    table
}

/// Explains the ratio that follows least from its two medians, if any would puzzle a reader.
pub(super) fn note_on_medians(results: &Results, comparisons: &[&Comparison]) -> Option<String> {
    let sides = |it: &Comparison| results.numerator(it).zip(results.denominator(it));
    let with_gap = comparisons.iter().filter_map(|it| {
        let (variant, baseline) = sides(it)?;
        Some(((variant.median / baseline.median / it.ratio).ln().abs(), it, variant, baseline))
    });
    let puzzling = with_gap.filter(|it| it.0 > PUZZLING.ln());
    let (_, comparison, variant, baseline) =
        puzzling.max_by(|one, other| one.0.total_cmp(&other.0))?;
    let of_medians =
        Comparison { ratio: variant.median / baseline.median, ..(*comparison).clone() };
    let method = match variant.imported_from {
        Some(_) => "is taken from the middle three fifths of each side's runs, and not from one",
        None => {
            "compares runs that were made side by side, so the machine's slow periods cancel. \
                 Two medians may come from different periods"
        }
    };
    Some(format!(
        "The medians of {} in {}, {} and {}, would give {} and not {}. A ratio {method}.",
        variant.metric,
        comparison.id(),
        text::quantity(variant.median, &variant.unit),
        text::quantity(baseline.median, &baseline.unit),
        text::times(results.cost(&of_medians).ratio),
        text::times(results.cost(comparison).ratio),
    ))
}
