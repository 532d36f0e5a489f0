//! The findings about one image, as costs of its whole time and not only of that inside the enclave.

use samovar_command::text::{count, percent};

use crate::bill::Bill;
use crate::estimate::Estimate;
use crate::figures::Figures;
use crate::findings::Findings;
use crate::{Cause, Model};

// These factors are assumed. `samovar bench accuracy` shows how well the ranges cover hardware.

/// What is in no term, such as interrupts. The published scans and computations lie within it.
const UNMODELLED: f64 = 1.07;
/// How far off the replay may be about the time that waits for memory.
const MEMORY_ERROR: f64 = 1.3;
/// How far off it may be about the mitigation's cost, or about the rate of page faults.
const CORE_ERROR: f64 = 1.8;
/// How far off the time lost to a contended lock may be.
const CONTENTION_ERROR: f64 = 3.0;

/// The slowdown of the published histogram under the mitigation, to which the replay is fitted.
const FITTED_MITIGATION: f64 = 3.3;
const ENOUGH_EXCERPTS: usize = 10;
/// About what the simulator's trap for EREPORT or EGETKEY takes.
const SIMULATED_LEAF_NS: f64 = 5000.0;

pub(crate) struct Image<'a> {
    model: &'a Model,
    pub findings: &'a Findings,
    /// The part of its unpadded time that it spends inside the enclave.
    inside: f64,
}

impl<'a> Image<'a> {
    pub fn new(model: &'a Model, figures: &Figures, variant: &str, findings: &'a Findings) -> Self {
        let padding = figures.main(variant).map_or(0.0, |it| it.modelled_share);
        // A run that is too short for any sample may have been inside throughout.
        let of_busy = if findings.busy() > 0.0 {
            findings.totals.inside as f64 / findings.busy()
        } else {
            1.0 - padding
        };
        let inside = figures.busy_share(variant) * of_busy / (1.0 - padding).max(1e-6);
        Self { model, findings, inside: inside.min(1.0) }
    }

    /// What the store-bypass mitigation multiplies the time by.
    pub fn mitigation(&self) -> Estimate {
        let hardware = Estimate::from(&self.model.terms.store_bypass);
        let scale = hardware.map(|it| self.inside * (it - 1.0) / (FITTED_MITIGATION - 1.0));
        Estimate::exact(self.findings.mitigation)
            .excess_times(scale.times(Estimate::error(CORE_ERROR)))
    }

    /// What enclave memory multiplies it by.
    pub fn memory(&self) -> Estimate {
        let error =
            Estimate::error(self.model.terms.memory.error).times(Estimate::error(MEMORY_ERROR));
        self.findings.memory.excess_times(error.map(|it| it * self.inside))
    }

    /// Whether the profile is less sure of memory than the replay is.
    pub fn is_memory_unsure(&self) -> bool {
        self.model.terms.memory.error > MEMORY_ERROR
    }

    /// What paging adds, as a multiple of the time under the mitigation.
    pub fn paging(&self) -> Estimate {
        let each = Estimate::from(&self.model.terms.paging_ns).times(Estimate::error(CORE_ERROR));
        self.findings.faults.times(each).map(|it| it * self.inside)
    }

    /// The simulator's trap is in the measured time, so only the difference from it is added.
    pub fn add_leaves(&self, bill: &mut Bill) {
        let (terms, leaves) = (&self.model.terms, self.findings.totals.leaves);
        if self.findings.busy() == 0.0 {
            return;
        }
        let each = |count: u64, price| {
            Estimate::from(price).map(|it| (it - SIMULATED_LEAF_NS) * count as f64)
        };
        let all =
            each(leaves.reports, &terms.ereport_ns).plus(each(leaves.keys, &terms.egetkey_ns));
        let time = bill.time.value;
        let width =
            bill.add(Cause::Leaves, all.map(|it| time * (it / self.findings.busy()).max(-0.5)));
        bill.doubt(
            width,
            format!("It often runs EREPORT or EGETKEY, whose cost is {}.", terms.ereport_ns.source),
        );
    }

    /// Widens the range where the model does not reach.
    pub fn widen(&self, bill: &mut Bill) {
        let Findings { totals, excerpts, spinning, .. } = self.findings;
        bill.widen(Estimate::error(UNMODELLED));
        if *excerpts < ENOUGH_EXCERPTS {
            let width = bill.widen(Estimate::new(1.0, 1.0, 1.0 + self.inside));
            let excerpts = count(*excerpts, "excerpt");
            bill.doubt(width, format!("It works too briefly to show how it uses memory: its run gave {excerpts}, and 0.1 s in the enclave would give enough."));
            return;
        }
        let handovers = totals.handovers as f64 * self.model.round_trip_ns / self.findings.busy();
        let contended = (spinning + handovers).min(1.0);
        let width =
            bill.widen(Estimate::error(CONTENTION_ERROR).map(|it| 1.0 + contended * (it - 1.0)));
        bill.doubt(width, format!(
            "Its threads contend for locks in {} of their time, and that cost depends on the number of cores and the distance between them.",
            percent(contended)
        ));
    }
}
