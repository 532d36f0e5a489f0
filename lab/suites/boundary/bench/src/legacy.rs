//! The published benchmark's CSV and result line. Neither has a place for a variant, so they hold
//! the figures of one: the [`subject`].

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use samovar_boundary_core::{Mitigations, Test};
use samovar_command::{Error, Output, Result, print, tell};
use samovar_lab::{Request, Results};

use crate::SUITE;
use crate::arguments::{Arguments, subject};
use crate::cases::MITIGATION;

const FILE_NAME: &str = "benchmark_results.csv";
const HEADER: &str =
    "test_type,mitigations,iterations,total_time_ms,time_per_op_us,total_cycles,cycles_per_op\n";

/// One cell's medians.
struct Row {
    test: Test,
    mitigations: Mitigations,
    iterations: f64,
    seconds: f64,
    ticks: f64,
}

impl Row {
    fn csv(&self) -> String {
        let Self { iterations, seconds, ticks, .. } = *self;
        let list = self.mitigations.to_string();
        let list = if list.contains(',') { format!("\"{list}\"") } else { list };
        let [total, each, ticks_each] =
            [seconds * iterations * 1e3, seconds * 1e6, ticks].map(six_digits);
        let (test, all_ticks) = (self.test.name(), ticks * iterations);
        format!("{test},{list},{iterations:.0},{total},{each},{all_ticks:.0},{ticks_each}\n")
    }

    fn line(&self) -> String {
        let Self { iterations, seconds, ticks, .. } = *self;
        let [total, each, ticks] =
            [seconds * iterations * 1e3, seconds * 1e6, ticks].map(six_digits);
        format!("Results: {total}ms total, {each}μs per operation, {ticks} cycles per operation")
    }
}

fn six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

fn rows(results: &Results, variant: &str, batch: Option<u64>) -> Vec<Row> {
    let figures = results.metric(SUITE, "seconds").filter(|figure| figure.variant == variant);
    let rows = figures.filter_map(|figure| {
        let timed = results.sibling(figure, "iterations")?.median.round();
        Some(Row {
            test: figure.case.parse().ok()?,
            mitigations: figure.params.get(MITIGATION)?.as_str()?.parse().ok()?,
            iterations: batch.map_or(timed, |count| count as f64),
            seconds: figure.median,
            ticks: results.sibling(figure, "cycles")?.median,
        })
    });
    rows.collect()
}

/// Refuses an `-o` that cannot be written, before anything is measured.
pub(crate) fn check_output(arguments: &Arguments) -> Result<()> {
    let check =
        |path: &Path| open(path).map(drop).map_err(|cause| Error::usage(unwritable(path, &cause)));
    arguments.output.as_deref().map_or(Ok(()), check)
}

/// Writes every cell to the folder of results, and those that were asked for to `-o`.
pub(crate) fn write(request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
    let arguments = request.arguments::<Arguments>()?;
    let Ok(variant) = subject(request) else { return Ok(()) };
    let mut rows = rows(results, &variant, arguments.cell_iterations(request.full));
    if rows.is_empty() {
        return Ok(());
    }
    let csv = |rows: &[Row]| rows.iter().map(Row::csv).collect::<String>();
    output.write(FILE_NAME, HEADER.to_owned() + &csv(&rows))?;
    let columns = arguments.columns();
    rows.retain(|row| columns.contains(&row.mitigations));
    let note = results.variant_notes.get(&variant).map(|note| format!(" ({note})"));
    let source = variant + &note.unwrap_or_default();
    if let ([row], true) = (&rows[..], arguments.chooses_cells()) {
        print(format_args!(
            "\n{} under {} on {source}\n{}",
            row.test.name(),
            row.mitigations,
            row.line()
        ));
    }
    if request.named {
        tell(format_args!("{FILE_NAME}, and any -o, hold the figures of {source}."));
    }
    let append = |path: &Path| {
        append(path, &csv(&rows)).map_err(|cause| Error::failed(unwritable(path, &cause)))
    };
    arguments.output.as_deref().map_or(Ok(()), append)
}

fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).append(true).create(true).open(path)
}

/// Starts on a new line, even if an editor left the last one open.
fn append(path: &Path, rows: &str) -> io::Result<()> {
    let (mut file, mut last) = (open(path)?, *b"\n");
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    file.write_all([if last == *b"\n" { "" } else { "\n" }, rows].concat().as_bytes())
}

fn unwritable(path: &Path, cause: &io::Error) -> String {
    format!("cannot append to {path:?}: {}; choose another -o", cause.kind())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_the_published_columns_and_keeps_a_list_in_one() {
        let mitigations = Mitigations::CACHE | Mitigations::LFENCE;
        let (seconds, ticks) = (6.621_904_76e-6, 13_906.04);
        let row = Row { test: Test::Ecall, mitigations, iterations: 1e5, seconds, ticks };
        assert_eq!(row.csv(), "ecall,\"lfence,cache\",100000,662.19,6.6219,1390604000,13906\n");
    }
}
