//! Joins what was measured and what was modelled into one ratio, its range and its causes.
//!
//! Every time here is a multiple of the native time.

use samovar_command::text::{count, percent};
use samovar_lab::results::{
    Better, Comparison, Details, PREDICTED, PredictedCause, Prediction, Verdict,
};
use samovar_lab::stats::Criteria;

use crate::estimate::Estimate;
use crate::figures::Figures;
use crate::findings::Findings;
use crate::{Cause, Model, SIM, UNHARDENED};

// These factors are assumed. `samovar bench accuracy` shows how well the ranges cover hardware.

/// What is in no term, such as interrupts. The published scans and computations lie within it.
const UNMODELLED: f64 = 1.07;
/// How far off the replay may be about the time that waits for memory.
const MEMORY_ERROR: f64 = 1.3;
/// How far off it may be about the mitigation's cost, or about the rate of page faults.
const CORE_ERROR: f64 = 1.8;
/// How far the cost of a fence differs between CPUs.
const FENCE_ERROR: f64 = 1.6;
/// How far off the time lost to a contended lock may be.
const CONTENTION_ERROR: f64 = 3.0;

/// The slowdown of the published histogram under the mitigation, to which the replay is fitted.
const FITTED_MITIGATION: f64 = 3.3;
/// What the mitigation adds on one CPU has been from a third to over twice what it adds on another.
const MITIGATION_SPREAD: [f64; 2] = [0.33, 2.5];

/// A part of the time that is smaller than this gets no mention.
const SLIGHT: f64 = 0.02;
/// A cause that is unsure and makes up more of the time than this is named as a doubt.
const DOUBTFUL: f64 = 0.1;
const ENOUGH_EXCERPTS: usize = 10;
const SIMULATED_LEAF_NS: f64 = 5000.0;

/// The time so far, and what each cause added to it.
struct Bill {
    time: Estimate,
    items: Vec<(Cause, f64, Kind)>,
    doubts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Measured,
    Modelled,
}

impl Bill {
    fn multiply(&mut self, cause: Cause, factor: Estimate, kind: Kind) {
        self.items.push((cause, self.time.value * (factor.value - 1.0), kind));
        self.time = self.time.times(factor);
    }

    fn add(&mut self, cause: Cause, time: Estimate) {
        self.items.push((cause, time.value, Kind::Modelled));
        self.time = self.time.plus(time);
    }

    fn doubt(&mut self, share: f64, why: impl Into<String>) {
        self.doubts.extend((share > DOUBTFUL).then(|| why.into()));
    }
}

/// `unhardened` is of the same program without LVI hardening, if the `shipped` one has it.
pub(crate) fn predict(
    model: &Model,
    figures: &Figures,
    shipped: &Findings,
    unhardened: Option<&Findings>,
) -> Prediction {
    let plain =
        Image::new(model, figures, unhardened.map_or((SIM, shipped), |it| (UNHARDENED, it)));
    let shipped = Image::new(model, figures, (SIM, shipped));
    let mut bill = measured(figures, unhardened.is_some());

    let (mitigation, kind) = mitigation(model, figures, &plain, bill.time.value);
    bill.multiply(Cause::StoreBypass, mitigation, kind);
    if !model.has_same_cores {
        bill.doubt(mitigation.high / mitigation.low - 1.0 - DOUBTFUL, OTHER_CORES);
    }
    let without_memory = bill.time.value;
    bill.multiply(Cause::Memory, plain.memory(), Kind::Modelled);
    if model.terms.memory.error > MEMORY_ERROR {
        let source = &model.terms.memory.source;
        bill.doubt(plain.memory().high - 1.0, format!("The cost of memory is {source}."));
    }
    if unhardened.is_some() {
        let hardening = hardening(model, figures, mitigation.value, [&plain, &shipped]);
        bill.multiply(Cause::Lvi, hardening, Kind::Measured);
        if !model.has_same_cores {
            bill.doubt(hardening.value - 1.0, OTHER_FENCES);
        }
    }
    let paging = plain.paging().map(|it| it * without_memory);
    bill.doubt(paging.high / bill.time.value, PAGING);
    bill.add(Cause::Paging, paging);
    shipped.add_boundary(&mut bill, figures.padding());
    shipped.widen(&mut bill);
    finish(model, figures, bill, shipped.findings.totals.committed)
}

const OTHER_CORES: &str =
    "The store-bypass mitigation slows it, and that cost differs between CPU families.";
const OTHER_FENCES: &str =
    "LVI hardening was timed on this CPU, and a fence's cost differs between CPU families.";
const PAGING: &str = "Its data may not fit in enclave memory, and near that limit a little more data means far more paging.";

/// Starts the bill with what the simulator showed, apart from the mitigation and the hardening.
fn measured(figures: &Figures, is_hardened: bool) -> Bill {
    let apart = [Cause::StoreBypass, Cause::Lvi];
    let time = figures.whole_without(&apart[..1 + usize::from(is_hardened)]);
    let (mut items, mut left) = (Vec::new(), time.value - 1.0);
    let mut so_far = 1.0;
    for cause in [Cause::Allocator, Cause::CpuFeatures, Cause::SgxStd] {
        let step = figures.step(cause).map_or(1.0, |it| it.value);
        let added = (so_far * (step - 1.0)).min(left).max(0.0);
        items.push((cause, added, Kind::Measured));
        (so_far, left) = (so_far * step, left - added);
    }
    items.push((Cause::Unsplit, left, Kind::Measured));
    Bill { time, items, doubts: Vec::new() }
}

/// What the mitigation multiplies the time by, beyond what is in the `measured` time already.
fn mitigation(model: &Model, figures: &Figures, image: &Image, measured: f64) -> (Estimate, Kind) {
    let modelled = image.mitigation();
    let [least, most] = MITIGATION_SPREAD;
    match figures.step(Cause::StoreBypass) {
        _ if !model.is_mitigated_here => (modelled, Kind::Modelled),
        Some(here) if model.has_same_cores => (here, Kind::Measured),
        None if model.has_same_cores => (Estimate::exact(1.0), Kind::Measured),
        // This CPU's own cost caps the model's, and a far higher one here stretches the range.
        Some(here) => {
            let capped = modelled.map(|it| it.min(1.0 + (here.high - 1.0).max(0.0) * most));
            let high = capped.high.max(here.value.min(capped.value * most));
            (Estimate { high, ..capped }, Kind::Modelled)
        }
        // This CPU's cost is part of the measured time, and cannot be taken out.
        None => {
            let measured = measured.max(1.0);
            let low = modelled.low.max(1.0 + (measured - 1.0) * least) / measured;
            (Estimate::new(1.0, low, modelled.high / measured), Kind::Modelled)
        }
    }
}

/// What hardening multiplies the time by. Its fences stop loads from overlapping, so memory then
/// costs more. They also do the mitigation's work, so little of that cost remains beside them.
fn hardening(
    model: &Model,
    figures: &Figures,
    mitigation: f64,
    [plain, hardened]: [&Image; 2],
) -> Estimate {
    let excess = |image: &Image| image.findings.mitigation - 1.0;
    let remains = if excess(plain) > SLIGHT {
        (excess(hardened) / excess(plain)).clamp(0.0, 1.0)
    } else {
        1.0
    };
    let hidden = |slowdown: f64| slowdown / (1.0 + (slowdown - 1.0) * remains);
    let here = figures.step(Cause::StoreBypass).map_or(1.0, |it| it.value);
    let correction =
        hidden(here) / hidden(mitigation) * hardened.memory().value / plain.memory().value;
    let fences = figures.step(Cause::Lvi).unwrap_or(Estimate::exact(1.0)).map(|it| it * correction);
    fences.excess_times(Estimate::error(if model.has_same_cores { 1.0 } else { FENCE_ERROR }))
}

/// The findings about one image, as factors of its whole time and not only of that inside.
struct Image<'a> {
    model: &'a Model,
    findings: &'a Findings,
    /// The part of its unpadded time that it spends inside the enclave.
    inside: f64,
}

impl<'a> Image<'a> {
    fn new(model: &'a Model, figures: &Figures, (variant, findings): (&str, &'a Findings)) -> Self {
        let padding = figures.main(variant).map_or(0.0, |it| it.modelled_share);
        let of_busy = findings.totals.inside as f64 / findings.busy().max(1.0);
        let inside = figures.busy_share(variant) * of_busy / (1.0 - padding).max(1e-6);
        Self { model, findings, inside: inside.min(1.0) }
    }

    fn mitigation(&self) -> Estimate {
        let hardware = Estimate::from(&self.model.terms.store_bypass);
        let scale = hardware.map(|it| self.inside * (it - 1.0) / (FITTED_MITIGATION - 1.0));
        Estimate::exact(self.findings.mitigation)
            .excess_times(scale.times(Estimate::error(CORE_ERROR)))
    }

    fn memory(&self) -> Estimate {
        let error =
            Estimate::error(self.model.terms.memory.error).times(Estimate::error(MEMORY_ERROR));
        self.findings.memory.excess_times(error.map(|it| it * self.inside))
    }

    fn paging(&self) -> Estimate {
        let each = Estimate::from(&self.model.terms.paging_ns).times(Estimate::error(CORE_ERROR));
        self.findings.faults.times(each).map(|it| it * self.inside)
    }

    /// Adds the costs that are a count times a price.
    fn add_boundary(&self, bill: &mut Bill, padding: f64) {
        let (Model { terms, round_trip_ns, .. }, totals) = (self.model, &self.findings.totals);
        let range = &terms.round_trip_range_ns;
        let price = Estimate::new(*round_trip_ns, range.low, range.high);
        bill.add(Cause::Transitions, price.map(|it| padding * it / round_trip_ns.max(1.0)));

        // The simulator's trap is in the measured time, so only a higher price adds anything.
        let each = |count: u64, price| {
            Estimate::from(price).map(|it| (it - SIMULATED_LEAF_NS) * count as f64)
        };
        let leaves = each(totals.leaves.reports, &terms.ereport_ns)
            .plus(each(totals.leaves.keys, &terms.egetkey_ns));
        let time = bill.time.value;
        let leaves = leaves.map(|it| time * (it / self.findings.busy().max(1.0)).max(-0.9));
        bill.doubt(
            (leaves.high - leaves.low) / time,
            format!("It often runs EREPORT or EGETKEY, whose cost is {}.", terms.ereport_ns.source),
        );
        bill.add(Cause::Leaves, leaves);
    }

    /// Widens the range where the model does not reach.
    fn widen(&self, bill: &mut Bill) {
        let Findings { totals, excerpts, spinning, .. } = self.findings;
        let handovers =
            totals.handovers as f64 * self.model.round_trip_ns / self.findings.busy().max(1.0);
        let contended =
            if *excerpts < ENOUGH_EXCERPTS { 0.0 } else { (spinning + handovers).min(1.0) };
        let contention = Estimate::error(CONTENTION_ERROR).map(|it| 1.0 + contended * (it - 1.0));
        bill.doubt(contended, format!(
            "Its threads contend for locks in {} of their time, and that cost depends on the number of cores and the distance between them.",
            percent(contended)
        ));
        bill.time = bill.time.times(contention).times(Estimate::error(UNMODELLED));
        if *excerpts < ENOUGH_EXCERPTS && (self.inside > DOUBTFUL || self.findings.busy() == 0.0) {
            bill.time = bill.time.times(Estimate::new(1.0, 1.0, 2.0));
            bill.doubts.push(format!(
                "It works too briefly to show how it uses memory, and gave {}; give it at least 0.1 s of work.",
                count(*excerpts, "excerpt")
            ));
        }
    }
}

fn finish(model: &Model, figures: &Figures, bill: Bill, committed: u64) -> Prediction {
    let (Bill { time, mut items, doubts }, native) = (bill, figures.native);
    let seconds = (native.unit == "s").then_some(native.median * time.value);
    let margin = 1.0 + Criteria::default().margin;
    let verdict = match (time.low, time.high) {
        (low, high) if low >= margin.recip() && high <= margin => Verdict::Same,
        (low, _) if low > 1.0 => Verdict::Worse,
        (_, high) if high < 1.0 => Verdict::Better,
        _ => Verdict::Inconclusive,
    };
    // As with measurements, a slowdown that was not shown is not split.
    items.retain(|(_, added, _)| verdict == Verdict::Worse && added / time.value > SLIGHT);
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
            doubts,
        },
    }
}
