//! Privacy budgets, and the rho that each allows.

use serde::{Deserialize, Serialize};

use crate::Error;

/// What all the answers of one stream may reveal about one value, or those of a series about one person.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Budget {
    /// Approximate differential privacy.
    Approximate {
        /// The bound on the logarithm of the likelihood ratio.
        epsilon: f64,
        /// The probability that is exempt from it.
        delta: f64,
    },
    /// Zero-concentrated differential privacy, up to
    /// [`sampling_delta`](crate::Parameters::sampling_delta).
    Rho(f64),
}

impl Budget {
    /// Whether this budget, which comes to `rho` at that `distance`, keeps to `limit`.
    pub(crate) fn is_within(self, rho: f64, distance: f64, limit: Self) -> bool {
        let is_no_larger = match (self, limit) {
            (
                Self::Approximate { epsilon, delta },
                Self::Approximate { epsilon: most, delta: highest },
            ) => epsilon <= most && delta <= highest,
            _ => false,
        };
        limit.rho(distance).is_ok_and(|most| is_no_larger || rho <= most)
    }

    /// The largest rho of an ideal mechanism that keeps a real one within the budget, if the two
    /// are at most `distance` apart in total variation.
    pub(crate) fn rho(self, distance: f64) -> Result<f64, Error> {
        match self {
            Self::Rho(rho) => Ok(rho),
            Self::Approximate { epsilon, .. } if !(epsilon > 0.0 && epsilon.is_finite()) => {
                Err(Error::Epsilon(epsilon))
            }
            Self::Approximate { delta, .. } if !(1e-15..1.0).contains(&delta) => {
                Err(Error::Delta(delta))
            }
            Self::Approximate { epsilon, delta } => {
                // The distance costs (1 + e^epsilon) times itself. Where that would take over half
                // of delta, a smaller epsilon is kept to.
                let epsilon = epsilon.min((delta / (2.0 * distance) - 1.0).ln());
                Ok(largest_rho(epsilon, delta - (1.0 + epsilon.exp()) * distance))
            }
        }
    }
}

/// By the conversion of Canonne, Kamath and Steinke (2020). It is sound at every Rényi order, so
/// a search that misses the best one only adds noise.
fn largest_rho(epsilon: f64, delta: f64) -> f64 {
    let rho_at = |log_excess: f64| {
        let excess = log_excess.exp();
        let order = 1.0 + excess;
        (epsilon + (delta.ln() + excess.ln_1p()) / excess + excess.recip().ln_1p()) / order
    };
    let best_near = |centre: f64, step: f64| {
        let tried = (-32..=32).map(|steps| centre + f64::from(steps) * step);
        let tried = tried.map(|place| (place, rho_at(place)));
        tried.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(centre, |best| best.0)
    };
    rho_at([1.0, 1.0 / 32.0, 1.0 / 1024.0].into_iter().fold(8.0, best_near))
}
