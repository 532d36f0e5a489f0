//! The further runs of a case from which its cost on hardware is predicted.

use tempfile::TempDir;

use super::Runner;
use crate::results::{Measurement, Skipped};
use crate::{Case, Error, Result, Results};

/// What the watched runs of one case left.
#[derive(Default)]
pub(super) struct Watched {
    records: Vec<(&'static str, TempDir)>,
    failure: Option<String>,
}

impl Watched {
    /// Runs `variant` once under the eyes of the case's predictor. Only Ctrl-C is an error here.
    pub(super) fn run(
        &mut self,
        case: &mut Case,
        variant: &'static str,
        runner: &Runner<'_>,
    ) -> Result<()> {
        let trial = case.variants.iter_mut().find(|it| it.name == variant);
        let Some((predictor, trial)) = case.predictor.as_ref().zip(trial) else { return Ok(()) };
        let outcome = tempfile::tempdir().map_err(Error::failed).and_then(|folder| {
            let runner =
                Runner { watch: Some(predictor.variable(folder.path())), ..runner.clone() };
            trial.trial.run(&runner).map(|_| folder)
        });
        match outcome {
            Ok(folder) => self.records.push((variant, folder)),
            Err(why) => {
                self.failure = Some(format!("its watched run, which is slower, failed: {why}"))
            }
        }
        runner.check_interrupt()
    }

    /// Adds the case's prediction to `results`, which hold its figures, or else says why not.
    pub(super) fn predict(&self, suite: &str, case: &Case, results: &mut Results) {
        let Some(predictor) = &case.predictor else { return };
        let figures: Vec<&Measurement> =
            results.suite(suite).filter(|it| it.id() == case.id).collect();
        let variants: Vec<_> = figures.iter().map(|it| it.variant.as_str()).collect();
        // A variant that failed has been reported already.
        if predictor.watches(&variants).is_empty() {
            return;
        }
        let records: Vec<_> = self.records.iter().map(|(name, it)| (*name, it.path())).collect();
        let predict = || predictor.predict(&figures, &records).map_err(|why| why.to_string());
        match self.failure.clone().map_or_else(predict, Err) {
            Ok(prediction) => results.predictions.push(prediction),
            Err(why) => results.skipped.push(Skipped::new(case.id.label(suite, "hardware"), why)),
        }
    }
}
