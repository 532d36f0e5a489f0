//! A release of rows that are all at hand. It is for a process that may see them, and is not oblivious.

use std::collections::{HashMap, HashSet};

use chacha20::rand_core::Rng;

use super::tally::{Exact, Scales, Seeds, Tally};
use super::{Cost, Figures, Line, Noisy, Plan};
use crate::counter::Sensitivity;
use crate::grid::Grid;
use crate::{Error, Gaussian, Seed};

const MOST_PERIODS: i64 = 1_000_000;

/// The part of rho that chooses the keys.
const FOR_SELECTION: f64 = 0.25;

/// Which keys are published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    /// Those numbered below this, which were chosen without looking at the data.
    Declared(u32),
    /// Those that enough people have, as a noisy count shows. Their numbers may follow the data, so
    /// publish them in an order that does not.
    Selected,
}

/// One row.
#[derive(Clone, Copy)]
pub struct Row {
    /// The number of its key.
    pub key: u32,
    /// The number of its period, from 0.
    pub period: u32,
    /// Its value, which is not used if rows are only counted.
    pub value: f64,
}

#[derive(Default)]
struct Person {
    rows: u64,
    kept: Vec<Row>,
}

/// Collects rows.
pub struct Batch {
    release: Release,
    keys: Keys,
    people: HashMap<u32, Person>,
    /// How many people have each key.
    holders: HashMap<u32, u64>,
    over_the_cap: u64,
}

impl Batch {
    /// For so many periods. Without periods, give 1.
    pub fn new(plan: Plan, periods: i64, keys: Keys, seed: Seed) -> Result<Self, Error> {
        let steps = Some(periods)
            .filter(|it| (1..=MOST_PERIODS).contains(it))
            .ok_or(Error::Periods(periods))?
            .cast_unsigned();
        let cost = plan.cost(steps, keys == Keys::Selected)?;
        let scales = Scales::new(
            &plan,
            cost.rho * if keys == Keys::Selected { 1.0 - FOR_SELECTION } else { 1.0 },
            steps,
        );
        let release = Release {
            plan,
            cost,
            scales,
            seeds: Seeds::new(seed),
            cells: HashMap::new(),
            keys: Vec::new(),
            unused: HashSet::new(),
        };
        Ok(Self { release, keys, people: HashMap::new(), holders: HashMap::new(), over_the_cap: 0 })
    }

    /// What the release will cost each person.
    pub fn cost(&self) -> Cost {
        self.release.cost
    }

    /// How many rows were left out because their person had too many. **This is not private.**
    pub fn rows_over_the_cap(&self) -> u64 {
        self.over_the_cap
    }

    /// About how many people a key needs to be selected, if keys are.
    pub fn threshold(&self) -> Option<f64> {
        self.selection().map(|it| it.1)
    }

    /// Adds a row of `person`, or of someone who has no other. A row is left out if its period or key
    /// is out of range, or its value is not finite. Of a person's others, a random choice counts.
    pub fn add(&mut self, person: Option<u32>, row: Row) {
        let has_key = !matches!(self.keys, Keys::Declared(keys) if row.key >= keys);
        let has_value = row.value.is_finite() || self.release.plan.bounds().is_none();
        if !has_key || !has_value || u64::from(row.period) >= self.release.scales.steps {
            return;
        }
        let Some(person) = person else { return self.count(&mut [row]) };
        let Person { rows, kept } = self.people.entry(person).or_default();
        *rows += 1;
        if kept.len() < self.release.plan.max_rows() as usize {
            // Most people have few rows.
            kept.reserve_exact(if kept.len() < kept.capacity() { 0 } else { kept.len() / 2 + 1 });
            return kept.push(row);
        }
        self.over_the_cap += 1;
        let place = usize::try_from(self.release.seeds.0.next_u64() % *rows).ok();
        place.and_then(|it| kept.get_mut(it)).into_iter().for_each(|it| *it = row);
    }

    /// Counts all of one person's rows.
    fn count(&mut self, rows: &mut [Row]) {
        rows.sort_unstable_by_key(|row| row.key);
        for rows in rows.chunk_by(|a, b| a.key == b.key) {
            *self.holders.entry(rows[0].key).or_default() += 1;
        }
        for row in rows {
            let parts = self.release.scales.place(row.value).unwrap_or_default();
            let cell = self.release.cells.entry((row.key, row.period)).or_default();
            *cell = [0, 1].map(|at| cell[at] + i128::from(parts[at]));
        }
    }

    /// The grid of the noisy counts of people, and what one must reach.
    ///
    /// A person adds 1 to at most k counts. Those of keys that others have too are covered by the noise.
    /// Each key that is theirs alone passes with a chance of at most delta / k, as the tail of a discrete
    /// Gaussian lies below exp(-t² / 2σ²).
    fn selection(&self) -> Option<(Grid, f64)> {
        let (rows, cost) = (f64::from(self.release.plan.max_rows()), self.cost());
        let sensitivity = Sensitivity { for_each_step: rows.sqrt(), rounding: 0.0 };
        let grid = (self.keys == Keys::Selected)
            .then(|| Grid::new([0.0, 1.0], sensitivity, cost.rho * FOR_SELECTION))?;
        Some((grid, 1.0 + grid.noise() * (2.0 * (rows / cost.delta).ln()).sqrt()))
    }

    /// Ends the collecting, and settles which keys are published.
    pub fn release(mut self) -> Release {
        std::mem::take(&mut self.people).into_values().for_each(|mut it| self.count(&mut it.kept));
        let mut keys: Vec<_> = match self.keys {
            Keys::Declared(keys) => (0..keys).collect(),
            Keys::Selected => self.holders.keys().copied().collect(),
        };
        keys.sort_unstable();
        if let Some((grid, threshold)) = self.selection() {
            let mut noise = Gaussian::new(grid.shift, self.release.seeds.next());
            #[allow(clippy::cast_possible_truncation, reason = "it is far below 2^127")]
            let least = (threshold * grid.steps as f64).ceil() as i128 + 1;
            keys.retain(|key| {
                i128::from(self.holders[key]) * i128::from(grid.steps) + i128::from(noise.sample())
                    >= least
            });
        }
        Release { unused: keys.iter().copied().collect(), keys, ..self.release }
    }
}

/// Gives the figures of each published key, once.
pub struct Release {
    plan: Plan,
    cost: Cost,
    scales: Scales,
    seeds: Seeds,
    cells: HashMap<(u32, u32), Exact>,
    keys: Vec<u32>,
    unused: HashSet<u32>,
}

impl Release {
    /// The numbers of the published keys.
    pub fn keys(&self) -> &[u32] {
        &self.keys
    }

    /// A line for each period. There are none for a key that is not published or has been asked for
    /// before, as a second set of noise would cost the budget again.
    pub fn lines(&mut self, key: u32) -> impl Iterator<Item = Line> {
        let steps = if self.unused.remove(&key) { self.scales.steps } else { 0 };
        let (mut tally, mut running) =
            (Tally::new(&self.scales, 1, &mut self.seeds), Noisy::zero(1));
        (0..).zip(0..steps).map(move |(period, _)| {
            let [own, added] = tally.step(&[self.cells.remove(&(key, period)).unwrap_or_default()]);
            running.add(&added);
            Line {
                own: Figures::new(&self.plan, &own, 0),
                running: Figures::new(&self.plan, &running, 0),
            }
        })
    }
}
