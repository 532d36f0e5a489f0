//! The one line that a measured process prints.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What one process measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Seconds per iteration in the median batch, less the clock's own cost.
    pub seconds: f64,
    /// The part of `seconds` that the cost model injected, from 0 to 1.
    pub modelled_share: f64,
    /// Time-stamp counter ticks per iteration in the same batch.
    pub ticks: f64,
    /// Iterations in all timed batches; warm-up is left out.
    pub iterations: u64,
    /// The length of all timed batches.
    pub timed_seconds: f64,
    /// The clock's own cost, which was taken off each batch.
    pub clock_seconds: f64,
    /// Reasons to doubt the figure, each with its remedy.
    pub warnings: Vec<String>,
}

/// Sets a reading apart from whatever else the process prints.
#[derive(Serialize, Deserialize)]
struct Line<R> {
    samovar_reading: R,
}

const LINE_START: &str = "{\"samovar_reading\":";

/// Why a process's output gave no reading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadingError {
    /// The process never finished measuring.
    Missing,
    /// The line is damaged or holds impossible figures.
    Malformed,
}

impl fmt::Display for ReadingError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Missing => "it printed no reading; it must run batches until BEGIN answers 0",
            Self::Malformed => "its reading is damaged; other threads must not print meanwhile",
        })
    }
}

impl std::error::Error for ReadingError {}

impl Reading {
    /// Finds the last reading in a process's standard output.
    pub fn parse(output: &str) -> Result<Self, ReadingError> {
        let start = output.rfind(LINE_START).ok_or(ReadingError::Missing)?;
        let line = output[start..].lines().next().unwrap_or_default();
        let Line::<Self> { samovar_reading: reading } =
            serde_json::from_str(line).map_err(|_| ReadingError::Malformed)?;
        let possible = reading.seconds > 0.0
            && reading.iterations > 0
            && (0.0..=1.0).contains(&reading.modelled_share);
        if possible { Ok(reading) } else { Err(ReadingError::Malformed) }
    }
}

/// The line that [`Reading::parse`] reads, without its end.
impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = serde_json::to_string(&Line { samovar_reading: self });
        formatter.write_str(&line.map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_found_among_other_output() {
        let reading = Reading { seconds: 1.25e-7, iterations: 9, ..Reading::default() };
        let output = format!("hello\nno line end{reading}\nbye\n");
        assert_eq!(Reading::parse(&output), Ok(reading));
    }

    #[test]
    fn absent_cut_or_impossible_readings_are_errors() {
        let good = Reading { seconds: 1.0, iterations: 1, ..Reading::default() }.to_string();
        assert_eq!(Reading::parse("done\n"), Err(ReadingError::Missing));
        assert_eq!(Reading::parse(&good[..good.len() - 3]), Err(ReadingError::Malformed));
        assert_eq!(Reading::parse(&Reading::default().to_string()), Err(ReadingError::Malformed));
    }
}
