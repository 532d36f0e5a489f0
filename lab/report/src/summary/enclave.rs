//! What an enclave costs, and what to do about it.

use samovar_results::text::{percent, quantity};
use samovar_results::{CaseId, Comparison, PredictedCause, Prediction, Results, Verdict};

use super::{Sentence, amount, certainty, modelled};

/// A smaller slowdown is not worth any work.
const NEGLIGIBLE: f64 = 1.1;

/// A case that is this much slower than the one that leads is told beside it.
const FAR_WORSE: f64 = 1.25;

pub(super) struct Lead {
    pub(super) headline: Sentence,
    pub(super) support: Vec<Sentence>,
    pub(super) advice: Sentence,
    /// The suite's other cases.
    pub(super) further: Vec<Sentence>,
}

/// `ratios` are those of a suite's enclaves to Linux. It leads with the case that the suite explains
/// first, and with the best evidence for it: hardware, or else a prediction, or else the simulator.
pub(super) fn lead(results: &Results, suite: &str, ratios: &[&Comparison]) -> Option<Lead> {
    let prediction_of = |ratio: &Comparison| {
        let figure = results.numerator(ratio)?;
        results.predictions.iter().find(|it| it.is_of(figure))
    };
    let rank = |ratio: &Comparison| {
        let term = results.terms.iter().position(|it| it.suite == suite && it.name == ratio.case);
        (term.unwrap_or(usize::MAX), prediction_of(ratio).is_none(), ratio.variant != "sgx")
    };
    let mut ratios = ratios.to_vec();
    ratios.sort_by_key(|it| rank(it));
    let (first, prediction) = (*ratios.first()?, prediction_of(ratios[0]));
    let (of_case, mut rest): (Vec<_>, Vec<_>) =
        ratios.iter().copied().partition(|it| it.id() == first.id());
    let subject = |id: &CaseId| subject(results, suite, id, &ratios);

    let mut support: Vec<_> = of_case.iter().map(|it| measured(results, "It".into(), it)).collect();
    let headline = match prediction.filter(|_| first.variant != "sgx") {
        Some(prediction) => predicted(subject(&first.id()), prediction),
        None => {
            support.remove(0);
            measured(results, subject(&first.id()), first)
        }
    };
    let mut what_to_do = advice(results, first, prediction);
    let ratio = |it: &Comparison| results.cost(it).ratio;
    let is_far_worse = |at: &usize| {
        results.cost(rest[*at]).verdict == Verdict::Worse
            && ratio(rest[*at]) > FAR_WORSE * ratio(first)
    };
    let worst = (0..rest.len())
        .filter(is_far_worse)
        .max_by(|a, b| ratio(rest[*a]).total_cmp(&ratio(rest[*b])));
    if let Some(worst) = worst.map(|at| rest.remove(at)) {
        support.push(measured(results, subject(&worst.id()), worst));
        what_to_do = advice(results, worst, prediction_of(worst));
    }
    let further = rest.iter().map(|it| measured(results, subject(&it.id()), it)).collect();
    Some(Lead { headline, support, advice: what_to_do, further })
}

/// The case in words. Its parameters are given only if they set it apart from another.
fn subject(results: &Results, suite: &str, id: &CaseId, all: &[&Comparison]) -> Sentence {
    let Some(meaning) = results.meaning(suite, &id.case) else {
        return Sentence::default().code(id.to_string());
    };
    let mut letters = meaning.chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    let sentence = Sentence::marked(&capital.chain(letters).collect::<String>());
    let mut params = id.params.clone();
    params.retain(|name, value| {
        all.iter().any(|it| it.case == id.case && it.params.get(name) != Some(value))
    });
    match params.is_empty() {
        true => sentence,
        false => sentence.then(format!(" ({})", samovar_results::text::params(&params))),
    }
}

fn measured(results: &Results, subject: Sentence, ratio: &Comparison) -> Sentence {
    let cost = results.cost(ratio);
    let place =
        if ratio.variant == "sgx" { "an enclave on this machine" } else { "the simulated enclave" };
    (subject.then(" ").then(amount(&[cost], &ratio.metric)))
        .then(format!(" in {place} as on plain Linux{}", certainty(results, cost)))
        .then(modelled(results, &[ratio]))
}

fn predicted(subject: Sentence, prediction: &Prediction) -> Sentence {
    let [times, low, high] = prediction.rounded_slowdown();
    let hardware = &prediction.details.hardware;
    (subject.then(" should take about ").strong(format!("{times}×")))
        .then(format!(" as long in {hardware} as on plain Linux"))
        .then(format!(" ({low} to {high}; predicted, not measured)."))
}

fn advice(results: &Results, ratio: &Comparison, prediction: Option<&Prediction>) -> Sentence {
    let cost = results.cost(ratio);
    let predicted = prediction.filter(|_| ratio.variant != "sgx").map(|it| it.slowdown()[0]);
    let share = results.numerator(ratio).map_or(0.0, |it| it.modelled_share);
    let cause = prediction.and_then(|it| it.details.causes.first());
    Sentence::marked(&match (predicted, cause) {
        (None, _) if cost.interval.is_none() => "Run it again with `--runs 6` or more.".into(),
        (None, _) if cost.verdict == Verdict::Inconclusive && cost.interval.is_some_and(|it| it.1 > NEGLIGIBLE) => {
            "Run it again on a quieter machine, or with more `--runs`.".into()
        }
        _ if predicted.unwrap_or(cost.ratio) < NEGLIGIBLE => "Nothing. The enclave should add little to such work.".into(),
        (_, Some(PredictedCause { name, saves_share, remedy, .. })) => {
            let name = name.replace("transitions", "entering and leaving the enclave");
            format!("To save the {} of the time that goes to {name}, {remedy}.", percent(*saves_share))
        }
        _ if share > (1.0 - cost.ratio.recip()) / 2.0 => {
            "Most of the added time goes to entering and leaving the enclave, so do more work in each call.".into()
        }
        _ => "Allow for that much more processor time. `samovar bench crate` finds the causes in your own program.".into(),
    })
}

/// A prediction's sentence, and below it one for each cause and each reason why its range is wide.
pub(super) fn explanation(prediction: &Prediction) -> (Sentence, Vec<Sentence>) {
    let doubts = prediction.details.doubts.iter().map(|it| format!("Why the range is wide: {it}"));
    let lines = prediction.details.causes.iter().map(cause).chain(doubts);
    let head = Sentence::default().code(prediction.comparison.id().to_string());
    (head.then(": ").then(prediction.sentence()), lines.map(|it| Sentence::marked(&it)).collect())
}

fn cause(cause: &PredictedCause) -> String {
    let time = cause.saves_seconds.map(|it| format!("{}, ", quantity(it, "s")));
    format!(
        "{} of the time ({}{}) goes to {}. To save it, {}.",
        percent(cause.saves_share),
        time.unwrap_or_default(),
        if cause.modelled { "modelled" } else { "measured here" },
        cause.name,
        cause.remedy
    )
}
