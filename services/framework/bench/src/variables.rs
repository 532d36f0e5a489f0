//! The environment variables with which two of the original benchmarks set their sweeps.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use samovar_command::input::read_any_text;
use samovar_command::text::one_line;
use samovar_command::{Error, Result, cells};

const MOST_THREADS: usize = 1024;
const MOST_ITERATIONS: u64 = 1_000_000;

/// The variables whose names share a prefix. By default none is set.
#[derive(Default)]
pub struct Variables {
    prefix: &'static str,
    /// Each value and where it came from, by its name without the prefix.
    values: BTreeMap<String, (String, String)>,
}

/// The settings that both benchmarks have.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweeps {
    /// The noise of a tree's node.
    pub sigma: f64,
    /// The thread counts of weak scaling, as they were given.
    pub weak: Vec<usize>,
    /// Those of strong scaling.
    pub strong: Vec<usize>,
    /// The iterations that are not timed.
    pub warm_up: u64,
    /// Those that are.
    pub measure: u64,
    /// The most threads that may really run, if that was given.
    pub cap: Option<NonZero<usize>>,
}

impl Variables {
    /// Reads `file`, or else `.env` if there is one. The environment outranks the file.
    pub fn read(prefix: &'static str, file: Option<PathBuf>) -> Result<Self> {
        let mut variables = Self { prefix, values: BTreeMap::new() };
        if let Some(path) = file.or(Some(".env".into()).filter(|it: &PathBuf| it.is_file())) {
            variables.add_file(&read_any_text(&path)?, &path.display().to_string());
        }
        for (name, value) in std::env::vars_os() {
            variables.add(&name.to_string_lossy(), &value.to_string_lossy(), String::new());
        }
        Ok(variables)
    }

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
        if let Some(name) = name.strip_prefix(self.prefix).filter(|_| !value.trim().is_empty()) {
            self.values.insert(name.into(), (value.trim().into(), origin));
        }
    }

    /// The value of a variable, if it is set. `wanted` describes what `read` accepts.
    pub fn get<T>(
        &self,
        name: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some((value, origin)) = self.values.get(name) else { return Ok(None) };
        let wrong = format!("{origin}{}{name} is {value:?}; give {wanted}", self.prefix);
        read(value).map(Some).ok_or_else(|| Error::usage(one_line(&wrong)))
    }

    /// Reads a whole number within these bounds.
    pub fn whole(&self, name: &str, least: u64, most: u64) -> Result<Option<u64>> {
        let read = |text: &str| text.parse().ok().filter(|it| (least..=most).contains(it));
        self.get(name, &format!("a whole number from {least} to {most}"), read)
    }

    /// Reads a number that `fits`, with a decimal point or a decimal comma.
    pub fn number(&self, name: &str, wanted: &str, fits: fn(&f64) -> bool) -> Result<Option<f64>> {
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

    /// Reads the settings that both benchmarks have, with the originals' defaults.
    pub fn sweeps(&self) -> Result<Sweeps> {
        let cap = self.get("NATIVE_PARALLELISM", "a whole number", |it| it.parse::<i64>().ok())?;
        Ok(Sweeps {
            sigma: self.number("SIGMA", "0 or more", |it| *it >= 0.0)?.unwrap_or(0.5),
            weak: self.threads("WEAK_SCALES")?,
            strong: self.threads("STRONG_SCALES")?,
            warm_up: self.whole("WARMUP", 0, MOST_ITERATIONS)?.unwrap_or(3),
            measure: self.whole("MEASURE", 1, MOST_ITERATIONS)?.unwrap_or(5),
            cap: cap.and_then(|cap| usize::try_from(cap).ok()).and_then(NonZero::new),
        })
    }
}
