//! Joins what was measured and what was modelled into one ratio, its range and its causes.

use samovar_lab::results::Prediction;

use crate::bill::{Bill, Kind};
use crate::estimate::Estimate;
use crate::figures::Figures;
use crate::findings::Findings;
use crate::image::Image;
use crate::{Cause, Model, SIM, UNHARDENED};

/// How far the cost of a fence is assumed to differ between CPUs.
const FENCE_ERROR: f64 = 1.6;
/// How far the effect of a difference in code is, as a factor on its logarithm.
const CODE_ERROR: f64 = 1.5;
/// What the mitigation adds on one CPU has been from a third to over twice what it adds on another.
const MITIGATION_SPREAD: [f64; 2] = [0.33, 2.5];
/// A modelled slowdown that is smaller than this is none.
const SLIGHT: f64 = 0.02;

const OTHER_CORES: &str =
    "The store-bypass mitigation slows it, and that cost differs between CPU families.";
const OTHER_FENCES: &str =
    "LVI hardening was timed on this CPU, and a fence's cost differs between CPU families.";
const PAGING: &str = "Its data may not fit in enclave memory, and near that limit a little more data means far more paging.";

/// `unhardened` is of the same program without LVI hardening, if the `shipped` one has it.
pub(crate) fn predict(
    model: &Model,
    figures: &Figures,
    shipped: &Findings,
    unhardened: Option<&Findings>,
) -> Prediction {
    let (variant, findings) = unhardened.map_or((SIM, shipped), |it| (UNHARDENED, it));
    let (plain, shipped) =
        (Image::new(model, figures, variant, findings), Image::new(model, figures, SIM, shipped));
    let elsewhere = |width| if model.has_same_cores { 0.0 } else { width };
    // The simulator's own part of each round trip was measured, and belongs with the padding.
    let padding = figures.padding();
    let unpadded =
        padding * (*model.unpadded_ns / (model.round_trip_ns - *model.unpadded_ns)).clamp(0.0, 1.0);
    let (mut bill, unpadded) = measured(model, figures, unhardened.is_some(), unpadded);

    let (mitigation, kind) = mitigation(model, figures, &plain, bill.time.value);
    let width = bill.multiply(Cause::StoreBypass, mitigation, kind);
    bill.doubt(elsewhere(width), OTHER_CORES);
    let mitigated = bill.time.value;
    let width = bill.multiply(Cause::Memory, plain.memory(), Kind::Modelled);
    if plain.is_memory_unsure() {
        bill.doubt(width, format!("The cost of memory is {}.", model.terms.memory.source));
    }
    if unhardened.is_some() {
        let hardening = hardening(model, figures, mitigation.value, [&plain, &shipped]);
        let width = bill.multiply(Cause::Lvi, hardening, Kind::Measured);
        bill.doubt(elsewhere(width), OTHER_FENCES);
    }
    let width = bill.add(Cause::Paging, plain.paging().map(|it| it * mitigated));
    bill.doubt(width, PAGING);
    let range = &model.terms.round_trip_range_ns;
    let price = Estimate::new(model.round_trip_ns, range.low, range.high);
    bill.add(
        Cause::Transitions,
        price.map(|it| (padding + unpadded) * it / model.round_trip_ns.max(1.0)),
    );
    shipped.add_leaves(&mut bill);
    shipped.widen(&mut bill);
    bill.into_prediction(model, figures, shipped.findings.totals.committed)
}

/// Starts the bill with what the simulator showed, apart from the mitigation and the hardening. It
/// leaves out as much as it can of the time for `transitions`, and returns how much that was.
fn measured(model: &Model, figures: &Figures, is_hardened: bool, transitions: f64) -> (Bill, f64) {
    let apart = [Cause::StoreBypass, Cause::Lvi];
    let whole = figures.whole_without(&apart[..1 + usize::from(is_hardened)]);
    let transitions = transitions.min(whole.value - 1.0).max(0.0);
    let time = whole.map(|it| (it - transitions).max(it.min(1.0)));
    let (mut parts, mut so_far, mut left) = (Vec::new(), 1.0, time.value - 1.0);
    for cause in [Cause::Allocator, Cause::CpuFeatures, Cause::SgxStd] {
        let step = figures.step(cause).map_or(1.0, |it| it.value);
        let added = (so_far * (step - 1.0)).min(left).max(0.0);
        parts.push((cause, added));
        (so_far, left) = (so_far * step, left - added);
    }
    parts.push((Cause::Unsplit, left));
    let mut bill = Bill::new(time, parts);
    if !model.has_same_cores {
        // A difference in code, such as another `memcpy`, weighs more on some CPUs than on others.
        let [less, more] = [CODE_ERROR.recip(), CODE_ERROR].map(|it| time.value.powf(it - 1.0));
        bill.widen(Estimate::new(1.0, less.min(more), less.max(more)));
    }
    (bill, transitions)
}

/// What the mitigation multiplies the time by, beyond what is in the `measured` time already.
fn mitigation(model: &Model, figures: &Figures, image: &Image, measured: f64) -> (Estimate, Kind) {
    let modelled = image.mitigation();
    let [least, most] = MITIGATION_SPREAD;
    match figures.step(Cause::StoreBypass) {
        _ if !model.is_mitigated_here => (modelled, Kind::Modelled),
        Some(here) if model.has_same_cores => (here, Kind::Measured),
        None if model.has_same_cores => (Estimate::exact(1.0), Kind::Measured),
        // This CPU's own cost caps the model's. The range holds both, unless they are far apart.
        Some(here) => {
            let value = modelled.value.min(1.0 + (here.high - 1.0).max(0.0) * most);
            let capped = modelled
                .map(|it| 1.0 + (it - 1.0) * (value - 1.0) / (modelled.value - 1.0).max(1e-9));
            let [here, model] =
                [here.value, modelled.value].map(|it| it.clamp(value / most, value * most));
            (
                Estimate::new(value, capped.low.min(here), capped.high.max(here).max(model)),
                Kind::Modelled,
            )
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
