//! What a series publishes, and what that costs each person. All of it is public.

use serde::{Deserialize, Serialize};

use crate::parameters::check_bounds;
use crate::{Budget, Error, Gaussian};

const MOST_ROWS: u32 = 100_000;

/// Which statistics are published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "their names say it")]
pub struct Statistics {
    pub count: bool,
    pub sum: bool,
    pub mean: bool,
}

impl Statistics {
    /// The number of rows alone.
    pub const COUNT: Self = Self { count: true, sum: false, mean: false };
}

/// What a release costs each person: zero-concentrated differential privacy with `rho`, apart from an
/// event whose chance is `delta`. Over several releases, each of the three adds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// The rho with ideal noise.
    pub rho: f64,
    /// The chance that a key is shown which only one person has.
    pub delta: f64,
    /// How far the noise that covers one person is from the ideal, in total variation.
    pub distance: f64,
}

impl Cost {
    /// The delta of each release under a budget of rho that selects its keys.
    pub const SELECTION_DELTA: f64 = 1e-9;

    /// The delta that a limit of rho allows, over all releases.
    pub const MOST_DELTA: f64 = 1e-6;

    /// The cost of both.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            rho: self.rho + other.rho,
            delta: self.delta + other.delta,
            distance: self.distance + other.distance,
        }
    }

    /// The most rho that `limit` allows beside this delta and distance.
    pub fn most_rho(self, limit: Budget) -> f64 {
        match limit {
            Budget::Rho(rho) if self.delta <= Self::MOST_DELTA => rho,
            Budget::Rho(_) => 0.0,
            Budget::Approximate { epsilon, delta } => {
                Budget::Approximate { epsilon, delta: delta - self.delta }
                    .rho(self.distance)
                    .unwrap_or(0.0)
            }
        }
    }

    /// Whether it keeps to `limit`. The grids leave more of a budget unspent than this allows for rounding.
    pub fn is_within(self, limit: Budget) -> bool {
        self.rho <= self.most_rho(limit) * (1.0 + 1e-10)
    }
}

/// The statistics, bounds, rows of a person and budget, known to be valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    statistics: Statistics,
    bounds: Option<[f64; 2]>,
    max_rows: u32,
    budget: Budget,
}

impl Plan {
    /// Values are clipped to `bounds`, at most `max_rows` rows of each person count, and `budget` covers
    /// all that is published about one person.
    pub fn new(
        statistics: Statistics,
        bounds: Option<[f64; 2]>,
        max_rows: u32,
        budget: Budget,
    ) -> Result<Self, Error> {
        if statistics == Statistics::default()
            || bounds.is_some() != (statistics.sum || statistics.mean)
        {
            return Err(Error::Statistics);
        }
        bounds.map_or(Ok(()), check_bounds)?;
        if !(1..=MOST_ROWS).contains(&max_rows) {
            return Err(Error::MaxRows(max_rows));
        }
        let plan = Self { statistics, bounds, max_rows, budget };
        plan.cost(1, false).map(|_| plan)
    }

    /// Which statistics are published.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The least and the greatest value, unless rows are only counted.
    pub fn bounds(&self) -> Option<[f64; 2]> {
        self.bounds
    }

    /// The most rows of one person that count.
    pub fn max_rows(&self) -> u32 {
        self.max_rows
    }

    /// The budget, as it was given.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The cost of a release in which each key has so many noisy `steps`.
    pub(super) fn cost(&self, steps: u64, selects_keys: bool) -> Result<Cost, Error> {
        // A person's rows reach that many keys. The noise of all other keys is alike with and without them.
        let distance = f64::from(self.max_rows) * (2 * steps + 1) as f64 * Gaussian::DISTANCE;
        self.budget.rho(distance)?;
        let delta = match self.budget {
            _ if !selects_keys => 0.0,
            Budget::Rho(_) => Cost::SELECTION_DELTA,
            Budget::Approximate { delta, .. } => delta / 2.0,
        };
        let cost = Cost { rho: 0.0, delta, distance };
        match cost.most_rho(self.budget) {
            rho if !(1e-12..=1e12).contains(&rho) => Err(Error::Rho(rho)),
            // No part of a release gets under a twentieth of rho, and the grids reach down to this.
            rho if rho / 20.0 / f64::from(self.max_rows).powi(2) < 1e-12 => Err(Error::TooThin),
            rho => Ok(Cost { rho, ..cost }),
        }
    }

    pub(super) fn counts(&self) -> bool {
        self.statistics.count || self.statistics.mean
    }

    /// What is summed is each value less this. A count gives the rest back, with less noise in all.
    pub(super) fn centre(&self) -> f64 {
        self.bounds.filter(|_| self.counts()).map_or(0.0, |[low, high]| low.midpoint(high))
    }
}
