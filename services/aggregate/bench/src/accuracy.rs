//! Error against the number of values. The variants are the mechanisms, which run in this process.

use samovar_aggregate_mechanism::{Budget, Mechanism, Parameters};
use samovar_command::{Error, Result};
use samovar_lab::{Case, Metric, Runner, Sample, Variant};

use samovar_aggregate_host::fresh_total;

pub const WORST: &str = "exact_worst_error";
const RHO: f64 = 0.5;

/// Each run measures at least this many answers, of as many totals as that takes.
const LEAST_ANSWERS: u64 = 1 << 16;

pub fn cases(full: bool) -> Result<Vec<Case>> {
    let case = |power: u32| {
        let variant = |mechanism: Mechanism| {
            let parameters = Parameters::new(mechanism, 1 << power, [0.0, 1.0], Budget::Rho(RHO));
            let parameters = parameters.map_err(Error::usage)?;
            Ok(Variant::from_fn(mechanism, move |runner| sample(&parameters, runner)))
        };
        let variants = [Mechanism::Tree, Mechanism::Honaker, Mechanism::Blt].map(variant);
        let case = Case::new("error").param("n", 1_u64 << power).param("rho", RHO);
        Ok(case.variants(variants.into_iter().collect::<Result<Vec<_>>>()?).without_noise_floor())
    };
    (4..=if full { 24 } else { 20 }).step_by(2).map(case).collect()
}

/// In units of the bounds' width. The root mean square is over all steps.
fn sample(parameters: &Parameters, runner: &Runner<'_>) -> Result<Sample> {
    let n = parameters.capacity();
    let (totals, mut measured) = (LEAST_ANSWERS.div_ceil(n), 0.0);
    for _ in 0..totals {
        runner.check_interrupt()?;
        let mut total = fresh_total(parameters)?;
        for _ in 0..n {
            let answer = total.add(0.5).map_err(Error::failed)?;
            measured += (answer.sum - 0.5 * answer.count as f64).powi(2);
        }
    }
    let add =
        |(worst, squares): (f64, f64), error: f64| (worst.max(error), squares + error * error);
    let (worst, squares) = parameters.errors().fold((0.0, 0.0), add);
    let metric = |name| Metric::lower_is_better(name, "");
    Ok(Sample::new()
        .with(metric(WORST), worst)
        .with(metric("measured_rms_error"), (measured / (totals * n) as f64).sqrt())
        .with(metric("exact_rms_error").not_compared(), (squares / n as f64).sqrt()))
}
