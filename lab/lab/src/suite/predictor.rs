//! How the lab gets a prediction without knowing the model.

use std::ffi::OsString;
use std::path::Path;

use crate::Result;
use crate::results::{Measurement, Prediction};

/// Predicts what a case would cost on hardware, from its figures and from one further run of some
/// variants. That run is watched so closely that it is not timed.
pub trait Predictor {
    /// Which of these variants it must watch. With none, nothing is predicted.
    fn watches(&self, variants: &[&str]) -> Vec<&'static str>;

    /// The environment variable that makes a run's processes leave their records in `folder`.
    fn variable(&self, folder: &Path) -> (&'static str, OsString);

    /// `figures` are those of one case, its main metric first. `records` gives each watched
    /// variant with its folder.
    fn predict(&self, figures: &[&Measurement], records: &[(&str, &Path)]) -> Result<Prediction>;
}
