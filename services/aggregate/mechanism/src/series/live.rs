//! Rows that arrive, with no end.
//!
//! Exact sums can never be stored: a host could restore them and have them published again and again,
//! until the noise averaged out. So two mechanisms share the budget. The main one takes one step for each
//! period. The other takes one for each batch of rows, and its noisy total is stored before the batch is
//! acknowledged. That total stands in for the open period's rows if the process dies.

use zeroize::Zeroizing;

use super::tally::{Exact, Scales, Seeds, Tally, add_obliviously};
use super::{Cost, Noisy, Plan, Sums};
use crate::{Budget, Error, Gaussian, Refusal, Seed};

/// The part of rho that the stored totals get.
const FOR_RECOVERY: f64 = 0.1;

/// After so many steps a fresh mechanism takes over, and the variances add.
const STEPS: [u64; 2] = [1 << 10, 1 << 20];

/// The variance of every stored total, where that of the first step is 1. That of the last is 5.5.
const STORED_VARIANCE: f64 = 6.0;
const PADDING_SHIFT: u32 = 40;

/// One of the two mechanisms, with the rows since its last step.
struct Part {
    scales: Scales,
    tally: Option<Tally>,
    exact: Zeroizing<Vec<Exact>>,
}

impl Part {
    fn step(&mut self, seeds: &mut Seeds) -> [Noisy; 2] {
        self.tally.take_if(|it| it.steps_left == 0);
        let tally =
            self.tally.get_or_insert_with(|| Tally::new(&self.scales, self.exact.len(), seeds));
        let noisy = tally.step(&self.exact);
        self.exact.fill([0; 2]);
        noisy
    }
}

/// The secret state of a live series. It cannot be copied or stored. Its owner bounds each person's rows.
pub struct Live {
    main: Part,
    recovery: Part,
    seeds: Seeds,
    since_step: Noisy,
    /// The variances of every stored total.
    stored: Option<Sums>,
}

impl Live {
    /// What a live series under this plan costs each person.
    pub fn cost(plan: &Plan) -> Result<Cost, Error> {
        plan.cost(STEPS.iter().sum(), false)
    }

    /// Whether that keeps to `limit`.
    pub fn is_within(plan: &Plan, limit: Budget) -> bool {
        Self::cost(plan).is_ok_and(|it| plan.budget().is_within(it.rho, it.distance, limit))
    }

    /// For so many keys.
    pub fn new(plan: &Plan, keys: usize, seed: Seed) -> Result<Self, Error> {
        let rho = Self::cost(plan)?.rho;
        let part = |share: f64, steps| Part {
            scales: Scales::new(plan, rho * share, steps),
            tally: None,
            exact: vec![[0; 2]; keys].into(),
        };
        let (main, recovery) = (part(1.0 - FOR_RECOVERY, STEPS[0]), part(FOR_RECOVERY, STEPS[1]));
        Ok(Self {
            main,
            recovery,
            seeds: Seeds::new(seed),
            since_step: Noisy::zero(keys),
            stored: None,
        })
    }

    /// Adds a row, or nothing if there is no such key. Time and memory accesses show only whether
    /// its value is finite.
    pub fn add(&mut self, key: u32, value: f64) -> Result<(), Refusal> {
        for part in [&mut self.main, &mut self.recovery] {
            add_obliviously(
                &mut part.exact,
                key,
                part.scales.place(value).ok_or(Refusal::NotFinite)?,
            );
        }
        Ok(())
    }

    /// Coarse noisy sums of all rows since the last [`step`](Self::step), which may be stored. More noise
    /// is added up to a fixed variance, as the variance would otherwise show the number of batches.
    pub fn checkpoint(&mut self) -> Noisy {
        let [_, added] = self.recovery.step(&mut self.seeds);
        self.since_step.add(&added);
        let stored = *self.stored.get_or_insert(added.variances.map(|it| it * STORED_VARIANCE));
        let variances = [0, 1].map(|at| (stored[at] - self.since_step.variances[at]).max(0.0));
        let mut noise = Gaussian::new(PADDING_SHIFT, self.seeds.next());
        let mut draw = |variance: f64| {
            noise.sample() as f64 / Gaussian::scale(PADDING_SHIFT) * variance.sqrt()
        };
        let padded = |sums: &Sums| [0, 1].map(|at| sums[at] + draw(variances[at]));
        let sums = self.since_step.sums.iter().map(padded).collect();
        Noisy { sums, variances: [0, 1].map(|at| stored[at].max(self.since_step.variances[at])) }
    }

    /// The fine noisy sums of those rows: with their own variances, and with what they add to the
    /// variances of the running totals.
    pub fn step(&mut self) -> [Noisy; 2] {
        self.recovery.exact.fill([0; 2]);
        (self.recovery.tally, self.since_step) = (None, Noisy::zero(self.main.exact.len()));
        self.main.step(&mut self.seeds)
    }
}
