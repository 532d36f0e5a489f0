//! The cases that call straight into an enclave, as the original does: no TLS and no disk.

use std::rc::Rc;
use std::time::Duration;

use samovar_aggregate_mechanism::{Budget, Mechanism, Parameters};
use samovar_aggregate_workload::Work;
use samovar_command::{Error, Result};
use samovar_lab::scaling::{Calibrated, Scaling, Step, Sweep};
use samovar_lab::{Case, Job, Metered, Metric, Runner, Sample, Variant};
use samovar_meter::Reading;

use super::settings::Settings;
use super::teaclave::Teaclave;

pub const PER_VALUE: &str = "per_value";
pub const BATCHED: &str = "batched";

/// Short, as the work is steady within milliseconds and there are many cases.
const BUDGET: Duration = Duration::from_millis(50);

pub struct Calls {
    pub mechanism: Mechanism,
    pub batch: usize,
    pub settings: Settings,
    pub backends: Vec<String>,
    pub teaclave: Option<Rc<Teaclave>>,
}

fn job(work: &Work) -> Job {
    let argument = serde_json::to_string(work).expect("plain fields");
    let heap_size = Some((2 << 20) + (work.threads * (4096 + 32 * work.batch)) as u64);
    Job { heap_size, threads: work.threads, ..Job::new("aggregate-bench", [argument]) }
}

impl Calls {
    /// One thread and a fixed size, whatever the variables say.
    pub fn headlines(&self) -> Result<Vec<Case>> {
        let headline = |(name, size, batch): (&str, u64, usize)| {
            let work = Work { warm_up: 0, measured: 1, ..self.work(size, 1, batch)? };
            let case = self.case(name, batch).param("size", size).cores(1).headline(true);
            Ok(case.variants(self.variants(&work, move |reading| {
                let rate = size as f64 / reading.seconds;
                Sample::new().with_modelled(Metric::throughput(), rate, reading.modelled_share)
            })))
        };
        let size = self.batch.max(16384) as u64;
        [(PER_VALUE, 1024, 1), (BATCHED, size, self.batch)].into_iter().map(headline).collect()
    }

    /// `weak` and `strong` are the original's, under the names that its imported summaries get.
    pub fn sweeps(&self, calibrated: Option<&Calibrated>) -> Result<Vec<Case>> {
        let Settings { weak, strong, parallelism, .. } = &self.settings;
        let size = calibrated.map_or(self.settings.first_size(), |it| it.size);
        let (mut cases, miss) = (Vec::new(), calibrated.and_then(|it| it.miss.clone()));
        for (suffix, batch) in [("", 1), ("_batched", self.batch)] {
            for (scaling, counts) in [(Scaling::Weak, weak), (Scaling::Strong, strong)] {
                let sweep =
                    Sweep { cap: Some(*parallelism), ..Sweep::threads(scaling, &counts[..], size) };
                for (index, step) in sweep.steps()?.into_iter().enumerate() {
                    let case = self.step(&format!("{}{suffix}", scaling.name()), step, batch)?;
                    cases.push(case.warn(miss.clone().filter(|_| index == 0)));
                }
            }
        }
        Ok(cases)
    }

    /// One iteration with a call for each value, on the fewest threads of any sweep.
    pub fn time(&self, runner: &Runner<'_>, backend: &str, size: u64) -> Result<Duration> {
        let work = self.work(size, self.settings.fewest_threads().1, 1)?;
        let mut command = runner.launcher().command(backend, &job(&work))?;
        command.env(samovar_meter::BUDGET_VARIABLE, BUDGET.as_secs_f64().to_string());
        let output = runner.run(command)?.stdout;
        let reading = Reading::parse(&String::from_utf8_lossy(&output)).map_err(Error::failed)?;
        Ok(Duration::from_secs_f64(reading.seconds / work.measured as f64))
    }

    fn step(&self, name: &str, step: Step, batch: usize) -> Result<Case> {
        let work = self.work(step.size, step.executed, batch)?;
        let case = self.case(name, batch).step(&step).without_noise_floor();
        Ok(case.variants(self.variants(&work, move |reading| {
            step.sample(reading.seconds / work.measured as f64, reading.modelled_share)
        })))
    }

    fn case(&self, name: &str, batch: usize) -> Case {
        let mut case = Case::new(name);
        if self.mechanism != Mechanism::default() {
            case = case.param("mechanism", self.mechanism.to_string());
        }
        if batch > 1 { case.param("batch", batch) } else { case }
    }

    /// The budget is that of a tree whose nodes have the noise sigma, or the nearest that a private
    /// total can have. It has no bearing on the time.
    fn work(&self, size: u64, threads: usize, batch: usize) -> Result<Work> {
        let Settings { sigma, warm_up, measure, .. } = self.settings;
        let levels = f64::from(size.next_power_of_two().ilog2() + 1);
        let budget = Budget::Rho((levels / (2.0 * sigma * sigma)).clamp(1e-9, 1e9));
        let parameters = Parameters::new(self.mechanism, size, [0.0, 1.0], budget);
        Ok(Work {
            parameters: parameters.map_err(Error::usage)?,
            threads,
            batch,
            warm_up,
            measured: measure,
        })
    }

    fn variants(
        &self,
        work: &Work,
        sample: impl Fn(&Reading) -> Sample + Clone + 'static,
    ) -> Vec<Variant> {
        let trial =
            |backend| Metered::job(backend, job(work)).budget(BUDGET).metrics(sample.clone());
        let teaclave = self.teaclave.iter().filter(|_| work.batch == 1).map(|teaclave| {
            let (sample, iterations) = (sample.clone(), work.measured as f64);
            teaclave.variant(*work, move |seconds| {
                sample(&Reading { seconds: seconds * iterations, ..Reading::default() })
            })
        });
        let backends = self.backends.iter().map(|backend| Variant::new(backend, trial(backend)));
        backends.chain(teaclave).collect()
    }
}
