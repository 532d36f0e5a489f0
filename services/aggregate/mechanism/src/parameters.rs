//! What is fixed when a stream is made. All of it is public.

use serde::{Deserialize, Serialize};

use crate::grid::Grid;
use crate::{Budget, Error, Gaussian, Mechanism};

/// The largest capacity.
pub const MOST_VALUES: u64 = 1 << 32;

/// A stream's mechanism, capacity, bounds and budget, known to be valid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Chosen", into = "Chosen")]
pub struct Parameters {
    chosen: Chosen,
    rho: f64,
    pub(crate) grid: Grid,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Chosen {
    mechanism: Mechanism,
    capacity: u64,
    bounds: [f64; 2],
    budget: Budget,
}

impl Parameters {
    /// For up to `capacity` values, which are clipped to `bounds`.
    pub fn new(
        mechanism: Mechanism,
        capacity: u64,
        bounds: [f64; 2],
        budget: Budget,
    ) -> Result<Self, Error> {
        if !(1..=MOST_VALUES).contains(&capacity) {
            return Err(Error::Capacity(capacity));
        }
        check_bounds(bounds)?;
        let rho = budget.rho(distance(capacity))?;
        if !(1e-12..=1e12).contains(&rho) {
            return Err(Error::Rho(rho));
        }
        let grid = Grid::new(bounds, mechanism.sensitivity(capacity), rho);
        Ok(Self { chosen: Chosen { mechanism, capacity, bounds, budget }, rho, grid })
    }

    /// The mechanism.
    pub fn mechanism(&self) -> Mechanism {
        self.chosen.mechanism
    }

    /// The most values that the stream takes.
    pub fn capacity(&self) -> u64 {
        self.chosen.capacity
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> [f64; 2] {
        self.chosen.bounds
    }

    /// The budget, as it was given.
    pub fn budget(&self) -> Budget {
        self.chosen.budget
    }

    /// The rho that the stream would have with ideal noise.
    pub fn rho(&self) -> f64 {
        self.rho
    }

    /// How far, in total variation, all of the stream's answers can be from those with ideal
    /// noise. A budget of epsilon and delta already includes it.
    pub fn sampling_delta(&self) -> f64 {
        distance(self.capacity())
    }

    /// Whether the stream keeps to `limit`, whichever way either budget is stated. No stream
    /// keeps to a limit that is itself invalid.
    pub fn is_within(&self, limit: Budget) -> bool {
        self.budget().is_within(self.rho, self.sampling_delta(), limit)
    }

    /// The exact standard error after each value, if the stream is never restarted.
    pub fn errors(&self) -> impl Iterator<Item = f64> + use<> {
        let (noise, variances) = (self.grid.noise(), self.mechanism().variances(self.capacity()));
        variances.zip(0..self.capacity()).map(move |(variance, _)| noise * variance.sqrt())
    }
}

pub(crate) fn check_bounds(bounds: [f64; 2]) -> Result<(), Error> {
    let is_usable = |bound: f64| bound == 0.0 || (1e-100..=1e100).contains(&bound.abs());
    if let Some(bound) = bounds.into_iter().find(|&bound| !is_usable(bound)) {
        return Err(Error::Bound(bound));
    }
    if bounds[0] >= bounds[1] {
        return Err(Error::Order(bounds[0], bounds[1]));
    }
    Ok(())
}

/// No mechanism draws more than two samples for each value.
fn distance(capacity: u64) -> f64 {
    2.0 * capacity as f64 * Gaussian::DISTANCE
}

impl TryFrom<Chosen> for Parameters {
    type Error = Error;

    fn try_from(it: Chosen) -> Result<Self, Error> {
        Self::new(it.mechanism, it.capacity, it.bounds, it.budget)
    }
}

impl From<Parameters> for Chosen {
    fn from(parameters: Parameters) -> Self {
        parameters.chosen
    }
}
