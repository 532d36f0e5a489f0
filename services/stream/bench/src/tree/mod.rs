//! The Gramine original's later workload: sweeps of an aggregation tree, over TLS.

mod client;

use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use samovar_command::Result;
use samovar_lab::scaling::{Scaling, Step, Sweep};
use samovar_lab::{Case, Metric, Runner, Sample, Trial, Variant};
use samovar_service_bench::{Sweeps, Variables};

use crate::cases::STARTUP;
use crate::server::{Server, Serving};
use crate::shared::Shared;
use crate::subjects::Subject;
use crate::warm_up;
use client::Client;

/// With the most threads, a weak sweep's size still fits the protocol's 31 bits.
const MOST_VALUES: u64 = (1 << 21) - 1;

/// What the `GRAMINE_BENCH_*` variables ask for.
pub(super) struct Tree {
    pub sweeps: Sweeps,
    /// The values that the fewest threads add.
    pub size: u64,
}

impl Tree {
    pub fn read(file: Option<PathBuf>) -> Result<Self> {
        let variables = Variables::read("GRAMINE_BENCH_", file)?;
        let size = variables.whole("DATA_SIZE", 1, MOST_VALUES)?.unwrap_or(1024);
        Ok(Self { sweeps: variables.sweeps()?, size })
    }

    /// The fewest threads that are asked for in these lists, and how many of them run.
    pub fn fewest(&self, lists: &[&[usize]]) -> (usize, usize) {
        let requested = lists.concat().into_iter().min().unwrap_or(1);
        (requested, requested.min(self.sweeps.cap.map_or(usize::MAX, NonZero::get)))
    }

    pub fn cases(
        self: &Rc<Self>,
        subjects: &[Rc<Subject>],
        shared: &Rc<Shared>,
    ) -> Result<Vec<Case>> {
        let Sweeps { weak, strong, cap, .. } = &self.sweeps;
        let [first_weak, first] =
            [self.fewest(&[weak]), self.fewest(&[weak, strong])].map(|it| it.1 as u64);
        let weak_size = (self.size * first_weak + first / 2) / first;
        let mut steps = vec![None];
        for (scaling, counts, size) in
            [(Scaling::Weak, weak, weak_size), (Scaling::Strong, strong, self.size)]
        {
            let sweep = Sweep::threads(scaling, &counts[..], size);
            steps.extend(
                Sweep { axis: "clients", cap: cap.map(NonZero::get), ..sweep }
                    .steps()?
                    .into_iter()
                    .map(Some),
            );
        }
        let case = |step: Option<Step>| {
            let case = step
                .as_ref()
                .map_or(Case::new(STARTUP), |it| Case::new(it.scaling.name()).step(it));
            let case = case.param("work", "tree").without_noise_floor();
            let title = case.id().to_string();
            case.variants(subjects.iter().map(|subject| {
                let (tree, subject, shared) = (self.clone(), subject.clone(), shared.clone());
                Variant::new(
                    subject.name.clone(),
                    Run { tree, step: step.clone(), subject, shared, title: title.clone() },
                )
            }))
        };
        Ok(steps.into_iter().map(case).collect())
    }
}

/// A variant's part in one step, or with none, its start-up.
struct Run {
    tree: Rc<Tree>,
    step: Option<Step>,
    subject: Rc<Subject>,
    shared: Rc<Shared>,
    title: String,
}

impl Run {
    fn measure(&self, server: &Server, runner: &Runner<'_>) -> Result<Sample> {
        let at_start = server.counters()?.modelled;
        let (mut client, Sweeps { sigma, warm_up, measure, .. }) =
            (Client::connect(server.target())?, &self.tree.sweeps);
        let Some(step) = &self.step else {
            return Ok(Sample::new()
                .with(Metric::startup(), server.startup.as_secs_f64())
                .injected(at_start));
        };
        let mut iterate = || {
            runner.check_interrupt().and_then(|()| client.iterate(step.size, step.executed, *sigma))
        };
        (0..*warm_up).try_for_each(|_| iterate())?;
        // The original keeps one JVM for all steps, which is then warm. Here each run has its own.
        let is_warm =
            server.is_own() || *warm_up == 0 || warm_up::repeat_until_steady(&mut iterate)?;
        let (before, started) = (server.counters()?.modelled, Instant::now());
        (0..*measure).try_for_each(|_| iterate())?;
        let seconds = started.elapsed().as_secs_f64();
        let share = ((server.counters()?.modelled - before) / seconds).min(1.0);
        let sample = step.sample(seconds / *measure as f64, share);
        Ok(if is_warm { sample } else { sample.warn(warm_up::UNSTEADY) })
    }
}

impl Trial for Run {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        self.subject.prepare(runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let server = Server::start(runner, &self.subject, &self.shared.machine()?, Serving::Tree)?;
        let sample = self.measure(&server, runner);
        self.shared.append(&format!("{}.err", self.subject.name), &self.title, &server.stop()?);
        sample
    }
}
