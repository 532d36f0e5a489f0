//! The original's `TEACLAVE_BENCH_*` variables.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use samovar_aggregate_mechanism::MOST_VALUES;
use samovar_command::input::read_any_text;
use samovar_command::text::one_line;
use samovar_command::{Error, Result, cells};
use samovar_lab::scaling::Calibration;

use super::teaclave::MODES;

const PREFIX: &str = "TEACLAVE_BENCH_";
const MOST_THREADS: usize = 1024;
const MOST_ITERATIONS: u64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The noise of a tree's node, in units of the bounds' width.
    pub sigma: f64,
    /// Thread counts, as they were given.
    pub weak: Vec<usize>,
    pub strong: Vec<usize>,
    pub size: Size,
    pub warm_up: u64,
    pub measure: u64,
    /// The most threads that really run.
    pub parallelism: usize,
    pub parallelism_is_given: bool,
    /// An index into [`MODES`].
    pub teaclave_mode: Option<usize>,
}

/// The values of the sweeps' first step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Calibrated(Calibration),
    Given(u64),
}

/// Each value and where it came from, by its name without the prefix.
#[derive(Default)]
struct Variables(BTreeMap<String, (String, String)>);

impl Variables {
    /// Lines for other programs are passed over, whatever their syntax.
    fn add_file(&mut self, text: &str, path: &str) {
        for (number, line) in (1..).zip(text.lines()) {
            let line = line.trim_start().trim_start_matches("export ").trim_start();
            let Some((name, value)) = line.split_once('=') else { continue };
            let value = value.split('#').next().unwrap_or_default();
            let value = value.trim().trim_matches(['"', '\'']);
            self.add(name.trim(), value, format!("{path}: line {number}: "));
        }
    }

    fn add(&mut self, name: &str, value: &str, origin: String) {
        if let Some(name) = name.strip_prefix(PREFIX).filter(|_| !value.trim().is_empty()) {
            self.0.insert(name.into(), (value.trim().into(), origin));
        }
    }

    fn get<T>(
        &self,
        name: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some((value, origin)) = self.0.get(name) else { return Ok(None) };
        let wrong = format!("{origin}{PREFIX}{name} is {value:?}; give {wanted}");
        read(value).map(Some).ok_or_else(|| Error::usage(one_line(&wrong)))
    }

    fn whole(&self, name: &str, least: u64, most: u64) -> Result<Option<u64>> {
        let read = |text: &str| text.parse().ok().filter(|it| (least..=most).contains(it));
        self.get(name, &format!("a whole number from {least} to {most}"), read)
    }

    fn number(&self, name: &str, wanted: &str, fits: fn(&f64) -> bool) -> Result<Option<f64>> {
        let read = |text: &str| match (cells::number(text, '.'), cells::number(text, ',')) {
            (Some(_), Some(_)) if text.contains(',') => None,
            (point, comma) => point.or(comma).filter(fits),
        };
        self.get(name, wanted, read)
    }

    fn threads(&self, name: &str) -> Result<Vec<usize>> {
        let count = |it: &str| it.parse().ok().filter(|it| (1..=MOST_THREADS).contains(it));
        let read = |text: &str| {
            let counts = text.split([',', ';', ' ', '\t']).filter(|it| !it.is_empty()).map(count);
            counts.collect::<Option<Vec<_>>>().filter(|counts| !counts.is_empty())
        };
        let wanted = format!("thread counts from 1 to {MOST_THREADS}, such as 1,2,4");
        Ok(self.get(name, &wanted, read)?.unwrap_or(vec![1, 2, 4, 8, 16, 32]))
    }

    fn size(&self) -> Result<Size> {
        if let Some(size) = self.whole("DATA_SIZE", 1, MOST_VALUES)? {
            return Ok(Size::Given(size));
        }
        let initial = self.whole("INITIAL_SIZE", 1, MOST_VALUES)?.unwrap_or(256);
        let maximum = self.whole("MAX_SIZE", initial, MOST_VALUES)?.unwrap_or(initial.max(65536));
        let time = |name| self.number(name, "a time above 0", |it| *it > 0.0 && *it < 1e9);
        let seconds = match time("TARGET_MS")? {
            Some(milliseconds) => milliseconds / 1e3,
            None => time("TARGET_US")?.unwrap_or(500.0) / 1e6,
        };
        let growth = self.number("GROWTH_FACTOR", "a number above 1", |it| *it > 1.0)?;
        let target = Duration::from_secs_f64(seconds);
        Ok(Size::Calibrated(Calibration {
            initial,
            growth: growth.unwrap_or(2.0),
            maximum,
            target,
        }))
    }

    fn settings(&self) -> Result<Settings> {
        let cap = self.get("NATIVE_PARALLELISM", "a whole number", |it| it.parse::<i64>().ok())?;
        let cap = cap.and_then(|cap| usize::try_from(cap).ok()).and_then(NonZero::new);
        Ok(Settings {
            sigma: self.number("SIGMA", "0 or more", |it| *it >= 0.0)?.unwrap_or(0.5),
            weak: self.threads("WEAK_SCALES")?,
            strong: self.threads("STRONG_SCALES")?,
            size: self.size()?,
            warm_up: self.whole("WARMUP", 0, MOST_ITERATIONS)?.unwrap_or(3),
            measure: self.whole("MEASURE", 1, MOST_ITERATIONS)?.unwrap_or(5),
            parallelism: cap.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
            parallelism_is_given: cap.is_some(),
            teaclave_mode: self.get(
                "ENCLAVE_TYPE",
                &MODES.map(|it| it.0).join(" or "),
                |mode| MODES.iter().position(|it| it.0.eq_ignore_ascii_case(mode)),
            )?,
        })
    }
}

impl Settings {
    pub fn defaults() -> Result<Self> {
        Variables::default().settings()
    }

    /// The size that was given, or the first that calibration tries.
    pub fn first_size(&self) -> u64 {
        match self.size {
            Size::Given(size) | Size::Calibrated(Calibration { initial: size, .. }) => size,
        }
    }

    /// The fewest that any sweep requests, and how many of those run.
    pub fn fewest_threads(&self) -> (usize, usize) {
        let requested = self.weak.iter().chain(&self.strong).copied().min().unwrap_or(1);
        (requested, requested.min(self.parallelism))
    }

    /// The environment outranks the file.
    pub fn read(file: Option<PathBuf>) -> Result<Self> {
        let mut variables = Variables::default();
        if let Some(path) = file.or(Some(".env".into()).filter(|it: &PathBuf| it.is_file())) {
            variables.add_file(&read_any_text(&path)?, &path.display().to_string());
        }
        for (name, value) in std::env::vars_os() {
            variables.add(&name.to_string_lossy(), &value.to_string_lossy(), String::new());
        }
        variables.settings()
    }
}
