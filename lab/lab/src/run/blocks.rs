//! Replication in randomised blocks.
//!
//! A block runs every variant of every case once. The cases come in random order, and the
//! variants of each stay side by side so that a pair meets the same machine.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::cpus::LoadWatch;
use super::doubt::doubt;
use super::entry::Entry;
use super::{Pinning, Planned, Runner, progress};
use crate::results::{Comparison, Verdict, compare_variants, doubts, grouped};
use crate::scaling::add_speedups;
use crate::stats::{Criteria, MIN_RUNS};
use crate::{Result, Results, text};

/// How often and how strictly to measure.
#[derive(Clone, Debug)]
pub(crate) struct Replication {
    pub(crate) runs: usize,
    /// Inconclusive cases go on up to this many runs.
    pub(crate) max_runs: usize,
    /// Whether the user left the number of runs open, so that a case's time budget may cut it.
    pub(crate) keeps_to_budgets: bool,
    /// Whether further time goes to the ratios that are still in [`doubt`].
    pub(crate) tops_up: bool,
    pub(crate) criteria: Criteria,
    pub(crate) seed: u64,
    pub(crate) pinning: Pinning,
}

impl Replication {
    /// The run counts at which the verdicts are looked at: each twice the one before.
    pub(crate) fn looks(&self) -> Vec<usize> {
        let next = |&runs: &usize| (runs < self.max_runs).then(|| self.max_runs.min(runs * 2));
        std::iter::successors(Some(self.runs), next).collect()
    }

    /// Each look is one more chance of a false verdict, so the looks share the level.
    fn criteria_per_look(&self) -> Criteria {
        Criteria { level: self.criteria.level / self.looks().len() as f64, ..self.criteria }
    }
}

/// Cases being measured.
pub(crate) struct Experiment<'a> {
    entries: Vec<Entry>,
    replication: &'a Replication,
    random: fastrand::Rng,
    done: usize,
    /// The CPUs to which any case was pinned.
    pinned_to: BTreeSet<usize>,
}

impl<'a> Experiment<'a> {
    pub(crate) fn new(plan: Vec<Planned>, replication: &'a Replication) -> Self {
        let referenced: Vec<_> =
            plan.iter().filter_map(|planned| planned.case.against.clone()).collect();
        let entry = |planned: Planned| {
            let compared = planned.case.variants.len() > 1 || referenced.contains(&planned.case.id);
            // A noise floor is an interval, so with fewer runs the twin would be wasted.
            Entry::new(planned, compared && replication.max_runs >= MIN_RUNS)
        };
        let random = fastrand::Rng::with_seed(replication.seed);
        let entries = plan.into_iter().map(entry).collect();
        Self { entries, replication, random, done: 0, pinned_to: BTreeSet::new() }
    }

    /// Measures, and adds to `results` what was finished, even if it returns an error.
    pub(crate) fn run(mut self, runner: &Runner<'_>, results: &mut Results) -> Result<()> {
        let watch = LoadWatch::start();
        let outcome = self.replicate(runner);
        progress::clear();
        self.record(results);
        for entry in &self.entries {
            entry.watched.predict(entry.suite, &entry.case, results);
        }
        add_speedups(results);
        results.settings.insert("pinned_cpus".into(), self.pinned_to.iter().copied().collect());
        results
            .warnings
            .extend(self.warnings().into_iter().chain(doubts(results)).chain(watch.warning()));
        outcome
    }

    fn replicate(&mut self, runner: &Runner<'_>) -> Result<()> {
        for entry in &mut self.entries {
            entry.prepare(runner)?;
        }
        let pins = self.entries.iter().any(|entry| entry.case.cores.is_some());
        let idlest_first = if pins { LoadWatch::idlest_first() } else { Vec::new() };
        let (started, mut next_block) = (Instant::now(), 0);
        for look in self.replication.looks() {
            if next_block > 0 {
                self.settle();
            }
            for block in next_block..look {
                if self.replication.keeps_to_budgets {
                    self.entries.iter_mut().for_each(Entry::keep_to_budget);
                }
                self.run_block(&Runner { block, ..runner.clone() }, look - block, &idlest_first)?;
            }
            next_block = look;
        }
        match self.replication.tops_up {
            true => self.top_up(runner, started.elapsed(), &idlest_first),
            false => Ok(()),
        }
    }

    /// Gives one more block to the case with the widest doubtful interval, until there is none.
    fn top_up(&mut self, runner: &Runner<'_>, base: Duration, cpus: &[usize]) -> Result<()> {
        let started = Instant::now();
        loop {
            let (mut interim, mut widest) = (Results::new(), None::<(f64, usize)>);
            self.record(&mut interim);
            for (index, entry) in self.entries.iter_mut().enumerate() {
                let is_own = |it: &&Comparison| it.suite == entry.suite && it.id() == entry.case.id;
                let own = interim.comparisons.iter().filter(is_own);
                let doubts = own
                    .filter_map(|it| Some((doubt(&interim, it, [base, started.elapsed()])?, it)));
                let doubts: Vec<_> = doubts.collect();
                entry.keep_only(&Vec::from_iter(
                    doubts.iter().flat_map(|(_, it)| [&*it.variant, &it.baseline]),
                ));
                let reach = doubts
                    .iter()
                    .map(|it| it.0)
                    .reduce(f64::max)
                    .filter(|_| entry.live_slots().len() > 1);
                if reach > widest.map(|it| it.0) {
                    widest = reach.map(|reach| (reach, index));
                }
            }
            let Some((reach, index)) = widest else { return Ok(()) };
            let entry = &mut self.entries[index];
            let cpus = self.replication.pinning.choose(entry.case.cores, cpus);
            let runner = Runner {
                cpus,
                block: entry.slots[entry.live_slots()[0]].samples.len(),
                ..runner.clone()
            };
            for slot in entry.order(&mut self.random) {
                progress::announce(&format!(
                    "narrowing ±{}: {}",
                    text::percent(reach.exp_m1()),
                    entry.label(slot)
                ));
                entry.run(slot, &runner)?;
            }
        }
    }

    fn run_block(&mut self, runner: &Runner<'_>, blocks_left: usize, cpus: &[usize]) -> Result<()> {
        let mut order: Vec<_> = (0..self.entries.len()).collect();
        self.random.shuffle(&mut order);
        let live = |entry: &Entry| -> Vec<_> {
            entry.live_slots().iter().map(|&slot| entry.slots[slot].last_duration).collect()
        };
        let durations: Vec<_> = self.entries.iter().flat_map(live).collect();
        let total = self.done + durations.len() * blocks_left;
        let block_time: Option<Duration> = durations.into_iter().sum();
        let mut time_left = block_time.map(|time| time.mul_f64(blocks_left as f64));
        for index in order {
            let entry = &mut self.entries[index];
            let cpus = self.replication.pinning.choose(entry.case.cores, cpus);
            self.pinned_to.extend(&cpus);
            let runner = Runner { cpus, ..runner.clone() };
            for slot in entry.order(&mut self.random) {
                if entry.live_slots().contains(&slot) {
                    progress::show(self.done, total, time_left, &entry.label(slot));
                    let expected = entry.slots[slot].last_duration.unwrap_or_default();
                    time_left = time_left.map(|left| left.saturating_sub(expected));
                    entry.run(slot, &runner)?;
                }
                self.done += 1;
            }
        }
        Ok(())
    }

    /// Stops the cases that no inconclusive comparison needs.
    fn settle(&mut self) {
        let mut interim = Results::new();
        self.record(&mut interim);
        interim.comparisons.retain(|comparison| comparison.verdict == Verdict::Inconclusive);
        for entry in &mut self.entries {
            let needs = |open: &Comparison| {
                let id = &entry.case.id;
                open.suite == entry.suite && (open.id() == *id || open.against.as_ref() == Some(id))
            };
            entry.settled |= !interim.comparisons.iter().any(needs);
        }
    }

    /// Says each thing once, however many cases it is true of.
    fn warnings(&self) -> Vec<String> {
        let cores = self.replication.pinning.cores();
        let crowded = self.entries.iter().filter(|entry| entry.case.cores > Some(cores));
        let crowded = crowded.map(|entry| {
            let warning = format!(
                "it has more threads than the {} that it may use, so they take turns; \
                 use fewer threads or a larger machine",
                text::count(cores, "core")
            );
            (format!("{} {}", entry.suite, entry.case.id), warning)
        });
        let all = self.entries.iter().flat_map(Entry::warnings).chain(crowded);
        let once = |(text, about): (String, Vec<(String, String)>)| match about.len() - 1 {
            0 => format!("{}: {text}", about[0].0),
            more => format!("{} and {more} more: {text}", about[0].0),
        };
        grouped(all, |(_, text)| text.clone()).into_iter().map(once).collect()
    }

    fn record(&self, results: &mut Results) {
        for entry in &self.entries {
            entry.record(results);
        }
        let criteria = self.replication.criteria_per_look();
        results.comparisons = compare_variants(&results.measurements, criteria);
    }
}
