//! A predicted time as it is added up, with what each cause adds. Every time is a multiple of the
//! native time.

use samovar_lab::results::{
    Better, Comparison, Details, PREDICTED, PredictedCause, Prediction, Verdict,
};
use samovar_lab::stats::Criteria;

use crate::estimate::Estimate;
use crate::figures::Figures;
use crate::{Cause, Model};

/// A cause that is less of the time than this gets no mention.
const SLIGHT: f64 = 0.02;
/// Nor does a doubt that widens the range by less of it than this.
const DOUBTFUL: f64 = 0.25;

pub(crate) struct Bill {
    pub time: Estimate,
    items: Vec<(Cause, f64, Kind)>,
    /// How much each widens the range, and why.
    doubts: Vec<(f64, String)>,
}

/// Where a cause's size comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Measured,
    Modelled,
}

impl Bill {
    /// Starts with a measured `time`, and with the `parts` of its slowdown.
    pub fn new(time: Estimate, parts: Vec<(Cause, f64)>) -> Self {
        let items = parts.into_iter().map(|(cause, added)| (cause, added, Kind::Measured));
        Self { time, items: items.collect(), doubts: Vec::new() }
    }

    /// Returns the width of the range that the factor alone would give.
    pub fn multiply(&mut self, cause: Cause, factor: Estimate, kind: Kind) -> f64 {
        self.items.push((cause, self.time.value * (factor.value - 1.0), kind));
        self.widen(factor)
    }

    /// The same for a factor that is no cause.
    pub fn widen(&mut self, factor: Estimate) -> f64 {
        let width = self.time.value * (factor.high - factor.low);
        self.time = self.time.times(factor);
        width
    }

    /// The same for a modelled time that is added.
    pub fn add(&mut self, cause: Cause, time: Estimate) -> f64 {
        self.items.push((cause, time.value, Kind::Modelled));
        self.time = self.time.plus(time);
        time.high - time.low
    }

    /// Says why the range has grown by `width`.
    pub fn doubt(&mut self, width: f64, why: impl Into<String>) {
        self.doubts.push((width, why.into()));
    }

    /// `committed` is the size of the largest enclave.
    pub fn into_prediction(self, model: &Model, figures: &Figures, committed: u64) -> Prediction {
        let (Bill { time, mut items, doubts }, native) = (self, figures.native);
        let seconds = (native.unit == "s").then_some(native.median * time.value);
        let margin = 1.0 + Criteria::default().margin;
        let verdict = match (time.low, time.high) {
            (low, high) if low >= margin.recip() && high <= margin => Verdict::Same,
            (low, _) if low > 1.0 => Verdict::Worse,
            (_, high) if high < 1.0 => Verdict::Better,
            _ => Verdict::Inconclusive,
        };
        // As with measurements, a slowdown that was not shown is not split. Noise casts no doubt on what
        // is modelled.
        let is_shown =
            |kind: Kind| verdict == Verdict::Worse || kind == Kind::Modelled && time.value > margin;
        items.retain(|(_, added, kind)| is_shown(*kind) && added / time.value > SLIGHT);
        items.sort_by(|one, other| other.1.total_cmp(&one.1));
        let cause = |(cause, added, kind): (Cause, f64, Kind)| PredictedCause {
            name: cause.name().into(),
            modelled: kind == Kind::Modelled,
            saves_share: (added / time.value).min(1.0),
            saves_seconds: seconds.map(|_| added * native.median),
            remedy: cause.remedy(model.terms.needs_lvi_hardening).into(),
        };
        let [ratio, low, high] = match native.direction() {
            Better::Lower => [time.value, time.low, time.high],
            Better::Higher => [time.value, time.high, time.low].map(f64::recip),
        };
        Prediction {
            comparison: Comparison {
                suite: native.suite.clone(),
                case: native.case.clone(),
                params: native.params.clone(),
                metric: native.metric.clone(),
                variant: PREDICTED.into(),
                baseline: native.variant.clone(),
                ratio,
                low: Some(low),
                high: Some(high),
                verdict,
                ..Comparison::default()
            },
            details: Details {
                hardware: model.terms.title.clone(),
                better: native.direction(),
                seconds,
                start_seconds: model.terms.creation_seconds(committed)[0],
                causes: items.into_iter().map(cause).collect(),
                doubts: doubts
                    .into_iter()
                    .filter(|it| it.0 / time.value > DOUBTFUL)
                    .map(|it| it.1)
                    .collect(),
            },
        }
    }
}
