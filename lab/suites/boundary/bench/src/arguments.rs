//! The suite's own flags, which are those of the published benchmark.

use std::path::PathBuf;

use samovar_boundary_core::{Mitigations, Test};
use samovar_command::{Error, Result};
use samovar_lab::Request;

/// The iterations of each cell in the published tables.
const PUBLISHED_ITERATIONS: u64 = 100_000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run only these rows: ecall, pure_ocall, pingpong, untrusted_file, sealed_file, crypto
    #[arg(short, long, value_name = "TEST", value_delimiter = ',')]
    test: Vec<Test>,
    /// Operations in each timed batch [default: as many as take 10 ms; with --full, 100000]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1 << 32))]
    iterations: Option<u64>,
    /// The file cases read the first 8 KiB of FILE, and FILE.sealed [default: scratch files]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) file: Option<String>,
    /// A column to run beside `none`: all, or a comma list of lfence, mfence, cache, constant,
    /// memory and lvi; repeat it for more columns [default: every column; with -t, none]
    #[arg(short, long, value_name = "LIST")]
    mitigations: Vec<Mitigations>,
    /// Append a CSV row with no header to FILE for each cell that was asked for
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Seal the start of FILE into FILE.sealed, and stop [default FILE: test.txt, made if missing]
    #[arg(short, long)]
    pub(crate) setup: bool,
}

impl Arguments {
    /// Whether only some cells of the matrix are wanted, and no other case.
    pub(crate) fn chooses_cells(&self) -> bool {
        !self.test.is_empty() || !self.mitigations.is_empty()
    }

    /// The rows that were asked for.
    pub(crate) fn tests(&self) -> impl Iterator<Item = Test> {
        Test::ALL.into_iter().filter(|test| self.test.is_empty() || self.test.contains(test))
    }

    /// The columns that were asked for, each once.
    pub(crate) fn columns(&self) -> Vec<Mitigations> {
        let mut columns = self.mitigations.clone();
        columns.sort_unstable();
        columns.dedup();
        match (columns.is_empty(), self.test.is_empty()) {
            (true, true) => Mitigations::NAMED.map(|(_, set)| set).into(),
            (true, false) => vec![Mitigations::NONE],
            (false, _) => columns,
        }
    }

    /// The size of a batch in the matrix, unless the meter is to choose it.
    pub(crate) fn cell_iterations(&self, full: bool) -> Option<u64> {
        self.iterations.or(full.then_some(PUBLISHED_ITERATIONS))
    }

    /// The size of a batch in the other cases, unless the meter is to choose it.
    pub(crate) fn iterations(&self) -> Option<u64> {
        self.iterations
    }
}

/// The back end that stands for the enclave: the one nearest to hardware that `--on` allows.
pub(crate) fn subject(request: &Request<'_>) -> Result<String> {
    let on = request.matches.try_get_many::<String>("on").ok().flatten();
    let on: Vec<_> = on.into_iter().flatten().collect();
    let backends = request.launcher.backends();
    let subject = backends.iter().rfind(|backend| on.is_empty() || on.contains(backend));
    let none =
        || Error::usage(format!("--on names no back end; choose from {}", backends.join(", ")));
    subject.cloned().ok_or_else(none)
}
