//! One case, and the samples that its variants have given so far.

use std::time::{Duration, Instant};

use samovar_meter::is_steady;

use super::slot::{Slot, checked};
use super::watched::Watched;
use super::witness::Witness;
use super::{Runner, progress, system};
use crate::results::{Better, Distribution, Measurement, Skipped};
use crate::stats::MIN_RUNS;
use crate::{Case, Error, Metric, Result, Results, Sample, Trial};
use samovar_command::tell;

/// Warm-up by whole runs stops after this many, or after this long.
const MOST_WARM_UP_RUNS: usize = 10;
const LONGEST_WARM_UP: Duration = Duration::from_secs(3);

/// Work that keeps no more cores busy than this is serial; the excess is the lab's own.
const ONE_CORE: f64 = 1.15;

/// A case that was chosen to run.
pub(crate) struct Planned {
    pub(crate) suite: &'static str,
    pub(crate) case: Case,
}

pub(super) struct Entry {
    pub(super) suite: &'static str,
    pub(super) case: Case,
    /// The variants in their order, and then the twin if there is one.
    pub(super) slots: Vec<Slot>,
    /// Whether it needs no more runs.
    pub(super) settled: bool,
    pub(super) watched: Watched,
    /// The time that it has taken so far, builds apart.
    spent: Duration,
    /// Whether the baseline ran second in the last block.
    was_reversed: Option<bool>,
}

impl Entry {
    pub(super) fn new(Planned { suite, case }: Planned, wants_twin: bool) -> Self {
        let twin = (case.twin && wants_twin).then_some(0);
        let slot = |variant| Slot { variant, ..Slot::default() };
        let slots = (0..case.variants.len()).chain(twin).map(slot).collect();
        Self {
            suite,
            case,
            slots,
            settled: false,
            watched: Watched::default(),
            spent: Duration::ZERO,
            was_reversed: None,
        }
    }

    /// The slots that still run.
    pub(super) fn live_slots(&self) -> Vec<usize> {
        let works = |slot: &Slot| self.slots[slot.variant].failure.is_none() && !slot.is_retired;
        (0..self.slots.len()).filter(|it| works(&self.slots[*it]) && !self.settled).collect()
    }

    /// Those slots in an order for one block. The first two variants run one after the other, so
    /// that they meet the same machine, and take turns at going first.
    pub(super) fn order(&mut self, random: &mut fastrand::Rng) -> Vec<usize> {
        let mut pair = self.live_slots();
        let rest = pair.split_off(pair.len().min(2));
        let is_reversed = self.was_reversed.map_or_else(|| random.bool(), |last| !last);
        self.was_reversed = Some(is_reversed);
        if is_reversed {
            pair.reverse();
        }
        let mut groups: Vec<_> = rest.into_iter().map(|slot| vec![slot]).chain([pair]).collect();
        random.shuffle(&mut groups);
        groups.concat()
    }

    /// Ends the runs of the twin and of all other variants. Samples are paired by their place, so
    /// a variant that has missed a block cannot return.
    pub(super) fn keep_only(&mut self, wanted: &[&str]) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            slot.is_retired |=
                self.case.variants.get(index).is_none_or(|it| !wanted.contains(&&*it.name));
        }
    }

    pub(super) fn label(&self, slot: usize) -> String {
        let variant = &self.case.variants[self.slots[slot].variant];
        self.case.id.label(self.suite, &variant.name)
    }

    /// Builds and warms up each variant. Bad usage stops everything, as nothing is lost yet.
    pub(super) fn prepare(&mut self, runner: &Runner<'_>) -> Result<()> {
        let (started, mut most_cores) = (Instant::now(), 0.0);
        for slot in 0..self.case.variants.len() {
            progress::announce(&format!("preparing {}", self.label(slot)));
            match self.prepare_variant(slot, runner) {
                Err(Error::Failed(why)) => self.fail(slot, why.to_string()),
                cores => most_cores = cores?.max(most_cores),
            }
        }
        let working = self.variant_slots().filter(|(_, slot)| slot.failure.is_none());
        let working: Vec<_> = working.map(|(index, _)| &*self.case.variants[index].name).collect();
        let to_watch = self.case.predictor.as_ref().map(|it| it.watches(&working));
        for variant in to_watch.unwrap_or_default() {
            progress::announce(&format!("watching {}", self.case.id.label(self.suite, variant)));
            self.watched.run(&mut self.case, variant, runner)?;
        }
        let building = self.slots.iter().filter_map(|slot| slot.build_time).sum();
        self.spent = started.elapsed().saturating_sub(building);
        // CPUs differ in speed, virtual ones most of all, so runs that roam are far noisier.
        if most_cores <= ONE_CORE {
            self.case.cores.get_or_insert(1);
        }
        Ok(())
    }

    /// Returns the most cores that a warm-up run kept busy; with no warm-up, any number might be.
    fn prepare_variant(&mut self, slot: usize, runner: &Runner<'_>) -> Result<f64> {
        let variant = &mut self.case.variants[slot];
        self.slots[slot].build_time = variant.trial.prepare(runner)?;
        if !variant.warm_up {
            return Ok(f64::INFINITY);
        }
        let (started, mut costs, mut most_cores) = (Instant::now(), Vec::new(), 0.0);
        while !is_steady(&costs) && started.elapsed() < LONGEST_WARM_UP {
            if costs.len() == MOST_WARM_UP_RUNS {
                let name = &variant.name;
                self.case.warnings.push(format!("{name} never became steady; raise --runs"));
                break;
            }
            let (sample, _, cores) = sample_of(&mut *variant.trial, runner);
            let main = &checked(sample?, None)?.observations[0];
            let is_cost = main.metric.better == Better::Lower;
            costs.push(if is_cost { main.value } else { main.value.recip() });
            most_cores = cores.max(most_cores);
        }
        Ok(most_cores)
    }

    /// Takes one sample. Only Ctrl-C is an error here; a failure is recorded.
    pub(super) fn run(&mut self, slot: usize, runner: &Runner<'_>) -> Result<()> {
        runner.check_interrupt()?;
        let variant = self.slots[slot].variant;
        let (sample, elapsed, cores) = sample_of(&mut *self.case.variants[variant].trial, runner);
        self.spent += elapsed;
        self.slots[slot].last_duration = Some(elapsed);
        self.slots[slot].cpu_shares.push(cores);
        let earlier = self.slots.iter().filter(|other| other.variant == variant);
        let earlier = earlier.flat_map(|other| &other.samples).next();
        match sample.and_then(|sample| checked(sample, earlier)) {
            Ok(sample) => self.slots[slot].samples.push(sample),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                runner.check_interrupt()?;
                self.fail(variant, error.to_string());
            }
        }
        Ok(())
    }

    /// Ends its runs if another block would overrun its time budget.
    pub(super) fn keep_to_budget(&mut self) {
        let (Some(budget), Some(first)) = (self.case.time_budget, self.slots[0].samples.first())
        else {
            return;
        };
        let budget = budget.mul_f64(first.observations[0].value.clamp(1.0, 1e6));
        let block: Duration =
            self.live_slots().iter().filter_map(|it| self.slots[*it].last_duration).sum();
        let runs = self.slots[0].samples.len();
        if !self.settled && self.spent + block > budget {
            self.settled = true;
            self.case.warnings.extend((runs < MIN_RUNS).then(|| {
                let runs = crate::text::count(runs, "run");
                format!("there was time for only {runs} of each variant; --runs {MIN_RUNS} gives intervals")
            }));
        }
    }

    fn fail(&mut self, variant: usize, why: String) {
        progress::clear();
        tell(format!("failed: {}: {why}", self.label(variant)));
        self.slots[variant].failure = Some(why);
    }

    /// Adds its measurements and failures to `results`.
    pub(super) fn record(&self, results: &mut Results) {
        for (index, slot) in self.variant_slots() {
            let what = self.label(index);
            if let Some(why) = &slot.failure {
                results.skipped.push(Skipped { what, why: why.clone(), failed: true });
            } else if slot.samples.is_empty() {
                results.skipped.push(Skipped::new(what, "interrupted before its first run"));
            } else {
                let variant = &self.case.variants[index];
                results
                    .variant_notes
                    .extend(variant.note.map(|it| (variant.name.clone(), it.into())));
                results.measurements.extend(self.measurements(slot));
                results.distributions.extend(self.distribution(slot));
            }
        }
    }

    /// Each warning, with the name of what it is about.
    pub(super) fn warnings(&self) -> Vec<(String, String)> {
        let case = format!("{} {}", self.suite, self.case.id);
        let mut warnings: Vec<_> =
            self.case.warnings.iter().map(|text| (case.clone(), text.clone())).collect();
        for (index, slot) in self.variant_slots().filter(|(_, slot)| slot.failure.is_none()) {
            warnings.extend(slot.warnings().into_iter().map(|text| (self.label(index), text)));
        }
        warnings
    }

    fn variant_slots(&self) -> impl Iterator<Item = (usize, &Slot)> {
        self.slots.iter().enumerate().take(self.case.variants.len())
    }

    fn measurements(&self, slot: &Slot) -> Vec<Measurement> {
        let name = &self.case.variants[slot.variant].name;
        let measurement =
            |metric, samples| Measurement::new(self.suite, self.case.id(), name, metric, samples);
        let twin = self.slots.get(self.case.variants.len()).filter(|_| slot.variant == 0);
        let mut measurements = Vec::new();
        for (index, first) in slot.samples[0].observations.iter().enumerate() {
            let twin = twin.filter(|_| first.metric.compared);
            measurements.push(Measurement {
                modelled_share: slot.modelled_share(index),
                twin_samples: twin.map(|twin| twin.values(index)).unwrap_or_default(),
                against: self.case.against.clone(),
                control: self.case.control,
                step: self.case.step.clone(),
                adds: self.case.variants[slot.variant].adds.clone(),
                ..measurement(first.metric.clone(), slot.values(index))
            });
        }
        if let Some(time) = slot.build_time {
            let metric = Metric::lower_is_better("build_seconds", "s").not_compared();
            measurements.push(measurement(metric, vec![time.as_secs_f64()]));
        }
        measurements
    }

    fn distribution(&self, slot: &Slot) -> Option<Distribution> {
        slot.latencies().map(|latencies| Distribution {
            suite: self.suite.to_owned(),
            id: self.case.id(),
            variant: self.case.variants[slot.variant].name.clone(),
            count: latencies.count(),
            quantiles: latencies.curve(),
        })
    }
}

/// One run, how long it took and how many cores it kept busy on average.
fn sample_of(trial: &mut dyn Trial, runner: &Runner<'_>) -> (Result<Sample>, Duration, f64) {
    let witness = Witness::new(runner.launcher);
    let runner = &Runner { launcher: &witness, ..runner.clone() };
    let is_ready = trial.set_up(runner);
    let (started, cpu_time) = (Instant::now(), system::own_cpu_time());
    let sample = is_ready.and_then(|()| trial.run(runner));
    let (computed, elapsed) = (system::own_cpu_time() - cpu_time, started.elapsed());
    let tidied = trial.tear_down(runner);
    let sample = sample.and_then(|sample| tidied.and_then(|()| witness.vouch_for(sample)));
    (sample, elapsed, computed.div_duration_f64(elapsed))
}
