//! Predicts what a program would cost on SGX hardware, from runs on the simulator.
//!
//! What the simulator reproduces is measured, as ratios on this machine. What it lacks is modelled:
//! [excerpts](samovar_host::observe::excerpts) of a run are replayed on a model of the hardware's
//! core, inside an enclave and outside, and only the ratio of those two times is used. So this
//! machine's own speed is in neither. `docs/internals/prediction.md` explains the method.

mod bill;
mod causes;
mod combine;
mod estimate;
mod figures;
mod findings;
mod image;
mod replay;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use samovar_command::{Context, Error, Result};
use samovar_host::cost::{CostModel, Terms, unpadded_round_trip};
use samovar_host::cpu;
use samovar_host::observe::excerpts::{FOLDER_VARIABLE, Recording};
use samovar_lab::results::{Measurement, Prediction};
use samovar_lab::{Description, Predictor};

pub use causes::Cause;
use findings::Findings;

/// The baseline of every prediction.
pub const NATIVE: &str = "native";
/// The image as it would be shipped, under the cost model.
pub const SIM: &str = "sim";
/// In a chain of causes, the image without hardening.
pub const UNHARDENED: &str = "+sgx-std";
/// In a chain of causes, the step to the hardened image.
pub const HARDENED: &str = "+lvi";
/// A metric: the part of the main time in which the program had a processor. Without it, a case is
/// taken to be busy throughout.
pub const BUSY_SHARE: &str = "busy_share";

/// The model of one kind of hardware.
pub struct Model {
    round_trip_ns: f64,
    /// The part of a round trip that the simulator takes by itself, and does not pad.
    /// It is timed when first needed, by when a CPU that cannot run enclaves has been refused.
    unpadded_ns: LazyCell<f64>,
    terms: Terms,
    /// Whether this machine has the same cores, so that what depends on them can be measured.
    has_same_cores: bool,
    /// Whether the simulator really runs under the store-bypass mitigation.
    is_mitigated_here: bool,
}

impl Model {
    /// `None` unless the cost model is a machine profile.
    pub fn predictor(model: &CostModel) -> Option<Rc<dyn Predictor>> {
        let terms = model.terms.as_deref()?.clone();
        Some(Rc::new(Self {
            round_trip_ns: model.round_trip_ns,
            unpadded_ns: LazyCell::new(|| unpadded_round_trip().as_secs_f64() * 1e9),
            has_same_cores: terms.cpus.contains(&cpu::Model::current()),
            is_mitigated_here: model.store_bypass_mitigation && model.shortfall().is_none(),
            terms,
        }))
    }
}

/// What results must say of a cost model, and of the simulator that it applies to.
pub fn describe(model: &CostModel) -> Description {
    let mut description = Description::default();
    description.settings.insert("cost_model".into(), model.without_terms().to_value());
    description.variant_notes.insert(SIM.into(), "simulated, not hardware".into());
    description.notes.push(model.summary());
    match &model.terms {
        Some(terms) => {
            let size = samovar_image::Size(terms.epc_bytes.whole()).to_string();
            description.settings.insert("epc_size".into(), size.into());
        }
        None => description.notes.push(
            "Nothing is predicted for hardware, as that cost model is no machine profile; \
             `--cost-model ice-lake` is one."
                .into(),
        ),
    }
    description.notes.extend(model.shortfall());
    description
}

impl Predictor for Model {
    fn watches(&self, variants: &[&str]) -> Vec<&'static str> {
        let has = |names: [&str; 2]| names.iter().all(|name| variants.contains(name));
        match (has([NATIVE, SIM]), has([UNHARDENED, HARDENED])) {
            (true, true) => vec![UNHARDENED, SIM],
            (true, false) => vec![SIM],
            (false, _) => Vec::new(),
        }
    }

    fn variable(&self, folder: &Path) -> (&'static str, OsString) {
        (FOLDER_VARIABLE, folder.into())
    }

    fn predict(&self, figures: &[&Measurement], records: &[(&str, &Path)]) -> Result<Prediction> {
        let findings = |variant: &str| {
            let Some((_, folder)) = records.iter().find(|it| it.0 == variant) else {
                return Ok(None);
            };
            let recordings = Recording::read_all(folder).map_err(|cause| {
                Error::failed(Context::new("cannot read the records of its watched run", cause))
            })?;
            Ok((!recordings.is_empty()).then(|| Findings::new(&recordings, &self.terms)))
        };
        let shipped = findings(SIM)?.ok_or_else(|| Error::failed("its run was not watched"))?;
        let figures = figures::Figures::new(figures)
            .ok_or_else(|| Error::failed("its figures are not all above 0"))?;
        Ok(combine::predict(self, &figures, &shipped, findings(UNHARDENED)?.as_ref()))
    }
}
