//! Turning runs of the payloads into terms.

use samovar_command::{Error, Result, tell};
use samovar_host::cost::Term;
use samovar_lab::stats::{median, median_interval};
use samovar_lab::{Finished, Job, Runner};
use samovar_meter::{BUDGET_VARIABLE, Reading};
use samovar_prediction::NATIVE;

use super::MIB;
use crate::BUDGET;
use crate::workloads::job;

pub(super) struct Instrument<'a> {
    pub runner: Runner<'a>,
    pub backend: &'static str,
    pub runs: u16,
    pub source: String,
}

impl Instrument<'_> {
    /// The time of one iteration in the enclave.
    pub fn nanoseconds(&self, job: &Job) -> Result<Term> {
        let samples = self.repeat(job, || self.iteration(self.backend, job))?;
        Ok(self.term(samples))
    }

    /// The nanoseconds of one iteration natively and in the enclave, and their ratio.
    pub fn pair(&self, job: &Job) -> Result<([f64; 2], Term)> {
        let both = || Ok([self.iteration(NATIVE, job)?, self.iteration(self.backend, job)?]);
        let pairs = self.repeat(job, both)?;
        let native = median(&Vec::from_iter(pairs.iter().map(|it| it[0])));
        let ratio = self.term(pairs.iter().map(|[native, enclave]| enclave / native).collect());
        // Drift cancels within a pair, so the ratio is surer than either time.
        Ok(([native, native * ratio.value], ratio))
    }

    /// The nanoseconds of a process that only makes an enclave, and what each MiB of heap adds.
    pub fn creation(&self, bytes: u64) -> Result<(Term, Term)> {
        let (small, large) = (job("nothing", &[], 0), job("nothing", &[], bytes));
        let time = |job| self.run(self.backend, job).map(|it| it.elapsed.as_secs_f64() * 1e9);
        let pairs = self.repeat(&large, || Ok([time(&small)?, time(&large)?]))?;
        let each =
            pairs.iter().map(|[small, large]| (large - small).max(0.0) * MIB as f64 / bytes as f64);
        Ok((self.term(pairs.iter().map(|it| it[0]).collect()), self.term(each.collect())))
    }

    fn repeat<T>(&self, job: &Job, once: impl Fn() -> Result<T>) -> Result<Vec<T>> {
        tell(format!("measuring {}", job.args.join(" ").replace("nothing", "creation")));
        (0..self.runs).map(|_| once()).collect()
    }

    fn iteration(&self, backend: &str, job: &Job) -> Result<f64> {
        let output = self.run(backend, job)?.stdout;
        Ok(Reading::parse(&String::from_utf8_lossy(&output)).map_err(Error::failed)?.seconds * 1e9)
    }

    fn run(&self, backend: &str, job: &Job) -> Result<Finished> {
        let mut command = self.runner.launcher().command(backend, job)?;
        command.env(BUDGET_VARIABLE, BUDGET.as_secs_f64().to_string());
        self.runner.run(command)
    }

    /// The median, with its 95% interval as the range.
    fn term(&self, samples: Vec<f64>) -> Term {
        let value = median(&samples);
        let (low, high) = median_interval(&samples).unwrap_or((value, value));
        Term { value, low, high, source: self.source.clone() }
    }
}
