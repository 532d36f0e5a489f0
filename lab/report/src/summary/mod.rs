//! What the results mean, in the sentences with which every form of them opens.

mod enclave;
mod others;
mod sentence;

use samovar_results::text::{percent, significant, times};
use samovar_results::{Cause, Comparison, Cost, Results, Role, Verdict, causes};

pub(crate) use sentence::{Sentence, Style};

/// A suite with many cases has the rest in its tables.
const MOST_SENTENCES: usize = 6;

/// What stands above the predictions for single cases.
pub(crate) const PREDICTED: &str = "Predicted for SGX hardware (modelled, not measured)";
/// What stands above the comparisons with peers.
pub(crate) const PEERS: &str = "Compared with other software (not an enclave's cost)";

/// What one suite found.
pub(crate) struct Summary<'a> {
    pub(crate) suite: &'a str,
    /// The answer, with its interval.
    pub(crate) headline: Sentence,
    /// What the answer rests on.
    pub(crate) support: Vec<Sentence>,
    /// What to do about it.
    pub(crate) advice: Option<Sentence>,
    /// The other findings, which go with the suite's tables.
    pub(crate) further: Vec<Sentence>,
    pub(crate) peers: Vec<Sentence>,
}

/// One for each suite. Those that have a prediction, as the services do, come first.
pub(crate) fn summaries(results: &Results) -> Vec<Summary<'_>> {
    let mut suites = results.suite_names();
    suites.sort_by_key(|suite| results.predictions.iter().all(|it| it.comparison.suite != *suite));
    suites.into_iter().map(|suite| Summary::new(results, suite)).collect()
}

impl<'a> Summary<'a> {
    fn new(results: &'a Results, suite: &'a str) -> Self {
        let of_role = |role| -> Vec<&Comparison> {
            let all = results.comparisons.iter().filter(|it| it.suite == suite);
            let all = all.filter(|it| !it.control && it.cause.is_none() && results.is_main(it));
            all.filter(|it| results.role(it) == role).collect()
        };
        let mut further = others::ratios(results, &of_role(Role::Other));
        further.extend(Cause::summary(results, &causes(results, suite)).map(Sentence::from));
        further.extend(others::best_speedup(results, suite));
        let peers = others::ratios(results, &of_role(Role::Peer));
        let (headline, support, advice) =
            match enclave::lead(results, suite, &of_role(Role::Enclave)) {
                Some(lead) => {
                    further.splice(0..0, lead.further.into_iter().take(MOST_SENTENCES));
                    (lead.headline, lead.support, Some(lead.advice))
                }
                None if further.is_empty() => (others::extremes(results, suite), Vec::new(), None),
                None => {
                    let mut first = further.drain(..further.len().min(MOST_SENTENCES));
                    (first.next().unwrap_or_default(), first.collect(), None)
                }
            };
        Self { suite, headline, support, advice, further, peers }
    }
}

/// Says what an enclave is, and what the back ends' names mean, if they have been compared.
pub(crate) fn introduction(results: &Results) -> Option<Sentence> {
    results.comparisons.iter().any(|it| results.role(it) == Role::Enclave).then(|| {
        let enclave = match results.measurements.iter().any(|it| it.variant == "sgx") {
            true => "on hardware (`sgx`) or in Samovar's simulator (`sim`)",
            false => "in Samovar's simulator (`sim`), and not on SGX hardware",
        };
        Sentence::marked(&format!(
            "An SGX enclave hides a program's memory from the machine that runs it, and that costs \
             time. The same code ran as a plain Linux program (`native`) and as an enclave, {enclave}. \
             A ratio above 1 always means slower."
        ))
    })
}

/// "takes 1.25× as long", or its like for a cost that is no time.
fn amount(cost: &[Cost], metric: &str) -> Sentence {
    let ratios = cost.iter().map(|it| times(it.ratio)).collect::<Vec<_>>().join(" to ");
    match cost[0].is_time {
        true if metric.contains("cpu") => {
            Sentence::from("takes ").strong(ratios).then(" as much processor time")
        }
        true => Sentence::from("takes ").strong(ratios).then(" as long"),
        false => Sentence::from("costs ")
            .strong(ratios)
            .then(format!(" as much in {}", metric.replace('_', " "))),
    }
}

/// The end of a sentence about a cost: its interval, and what that shows.
fn certainty(results: &Results, cost: Cost) -> String {
    let (Some((low, high)), Some(bound)) = (cost.interval, cost.bound()) else {
        return ". There are too few runs for an interval, so this shows nothing yet.".into();
    };
    let criteria = results.criteria();
    let meaning = match cost.verdict {
        Verdict::Same => format!(", which is the same within {}", percent(criteria.margin)),
        Verdict::Inconclusive => format!("; no difference is shown, and it is {bound}"),
        Verdict::Worse | Verdict::Better => String::new(),
    };
    let [low, high] = [low, high].map(significant);
    format!(" ({} interval {low} to {high}){meaning}.", percent(1.0 - criteria.level))
}

/// A sentence on the largest modelled share among the numerators, unless that is negligible.
fn modelled(results: &Results, group: &[&Comparison]) -> String {
    let shares = group.iter().filter_map(|it| Some(results.numerator(it)?.modelled_share));
    match shares.fold(0.0, f64::max) {
        share if share < 0.005 || group[0].against.is_some() => String::new(),
        share => {
            let bound = if group.len() > 1 { "up to " } else { "" };
            format!(" Of that time, {bound}{} is modelled, not measured.", percent(share))
        }
    }
}

/// The sentences that explain each of a suite's predictions, under the name of its case.
pub(crate) fn predictions(results: &Results, suite: &str) -> Vec<(Sentence, Vec<Sentence>)> {
    let of_suite = results.predictions.iter().filter(|it| it.comparison.suite == suite);
    of_suite.map(enclave::explanation).collect()
}
