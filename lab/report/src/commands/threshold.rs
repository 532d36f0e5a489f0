//! The exit status of a job that must fail on a slowdown.

use samovar_command::{Error, Result};
use samovar_results::stats::MIN_RUNS;
use samovar_results::{Cost, Gate, Results, Role, text};

/// Fails with status 1 if any of the named costs is a regression, or else with 2 if any cannot be judged.
pub(super) fn hold(costs: impl IntoIterator<Item = (String, Cost)>, threshold: f64) -> Result<()> {
    let mut costs: Vec<_> = costs.into_iter().collect();
    costs.sort_by(|one, other| other.1.ratio.total_cmp(&one.1.ratio));
    let worst = |gate| {
        let mut found = costs.iter().filter(|it| it.1.gate(threshold) == gate);
        found.next().map(|(name, cost)| (text::one_line(name), cost, 1 + found.count()))
    };
    let limit = text::percent(threshold);
    if let Some((name, cost, count)) = worst(Gate::Regression) {
        let (count, ratio) = (text::count(count, "regression"), text::times(cost.ratio));
        return Err(Error::failed(format!(
            "{count} beyond {limit}; the worst is {name}, at {ratio}"
        )));
    }
    let Some((name, cost, count)) = worst(Gate::Unjudged) else { return Ok(()) };
    let why = match cost.interval {
        None => format!("it has fewer than {MIN_RUNS} runs"),
        interval => format!("its interval is {}", text::range(interval, "")),
    };
    Err(Error::usage(format!(
        "{} cannot be judged against {limit}, such as {name} at {}: {why}; raise --runs",
        text::count(count, "figure"),
        text::times(cost.ratio),
    )))
}

/// Holds each variant's main ratio to its baseline, and each prediction, against `threshold`. Peers
/// and the single causes of a slowdown are left out.
pub fn hold_results(results: &Results, threshold: f64) -> Result<()> {
    for prediction in &results.predictions {
        let [times, ..] = prediction.slowdown();
        if times > 1.0 + threshold {
            return Err(Error::failed(format!(
                "{} is predicted to take {} as long on {}, which is beyond {}",
                prediction.subject(),
                text::times(times),
                text::one_line(&prediction.details.hardware),
                text::percent(threshold),
            )));
        }
    }
    let ratios = results.comparisons.iter().filter(|it| {
        it.against.is_none()
            && it.cause.is_none()
            && results.is_main(it)
            && results.role(it) != Role::Peer
    });
    let costs: Vec<_> =
        ratios.map(|it| (it.id().label(&it.suite, &it.variant), results.cost(it))).collect();
    if costs.is_empty() {
        return Err(Error::usage(
            "--threshold has no ratio to judge; run a baseline and another variant",
        ));
    }
    hold(costs, threshold)
}
