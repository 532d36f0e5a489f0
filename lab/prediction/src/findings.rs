//! What the excerpts of one run come to.

use samovar_host::cost::Terms;
use samovar_host::observe::excerpts::{Recording, Totals};

use crate::estimate::Estimate;
use crate::replay::{self, Outcome};

/// How the enclaves of one run would fare. The factors are of the time spent inside them.
#[derive(Clone, Debug)]
pub(crate) struct Findings {
    /// The sums over all enclaves, but with the most bytes that one of them commits.
    pub totals: Totals,
    /// How many excerpts there were.
    pub excerpts: usize,
    /// What the store-bypass mitigation multiplies the time by, on an Ice Lake core.
    pub mitigation: f64,
    /// What enclave memory then multiplies it by.
    pub memory: Estimate,
    /// Page faults for each nanosecond under the mitigation.
    pub faults: Estimate,
    /// The share of the time in which threads spun for a lock.
    pub spinning: f64,
}

impl Findings {
    pub fn new(recordings: &[Recording], terms: &Terms) -> Self {
        let mut totals = Totals::default();
        for Recording { totals: one, .. } in recordings {
            totals.committed = totals.committed.max(one.committed);
            totals.inside += one.inside;
            totals.in_host += one.in_host;
            totals.exits += one.exits;
            totals.handovers += one.handovers;
            totals.leaves += one.leaves;
        }
        let outcomes: Vec<_> = recordings.iter().flat_map(|it| replay::all(it, terms)).collect();
        // The weights are times in the simulator, and so under the mitigation.
        let whole: f64 = outcomes.iter().map(|it| it.weight).sum();
        let mean = |neutral: f64, figure: &dyn Fn(&Outcome) -> f64| match whole > 0.0 {
            true => outcomes.iter().map(|it| it.weight * figure(it)).sum::<f64>() / whole,
            false => neutral,
        };
        let means = |neutral: f64, figure: fn(&Outcome) -> Estimate| {
            let end = |end: fn(Estimate) -> f64| mean(neutral, &|it| end(figure(it)));
            Estimate::new(end(|it| it.value), end(|it| it.low), end(|it| it.high))
        };
        Self {
            totals,
            excerpts: outcomes.len(),
            mitigation: mean(1.0, &|it| it.mitigation.recip()).recip(),
            memory: means(1.0, |it| it.memory),
            faults: means(0.0, |it| it.faults),
            spinning: mean(0.0, &|it| f64::from(u8::from(it.spins))),
        }
    }

    /// The processor time of the enclaves' threads, in nanoseconds.
    pub fn busy(&self) -> f64 {
        (self.totals.inside + self.totals.in_host) as f64
    }
}
