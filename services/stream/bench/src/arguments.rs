//! The suite's own options.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use samovar_stream_protocol::Work;

/// The steps of both sweeps.
pub(super) const CLIENTS: [usize; 5] = [1, 2, 4, 8, 16];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Run every variant that can run here, Java ones too, and not only the back ends
    #[arg(long, conflicts_with = "on")]
    pub all: bool,
    // This replaces the option of `bench`, to take the original's `--variants A B` too.
    /// Run only these variants
    #[arg(long, visible_alias = "variants", value_name = "VARIANT")]
    #[arg(num_args = 1.., value_delimiter = ',')]
    pub on: Vec<String>,
    /// Add the variant in this TOML file, under the file's name; may be repeated
    #[arg(long, value_name = "FILE")]
    pub variant_file: Vec<PathBuf>,
    /// Run the original's sweeps of the aggregation tree, as the GRAMINE_BENCH_* variables set them
    #[arg(long, conflicts_with_all = ["strong_total", "weak_per_client", "work", "threads", "rate", "connections"])]
    pub tree: bool,
    /// Take those that are not set from this file [default: .env, if any]
    #[arg(long, value_name = "FILE", requires = "tree")]
    pub env_file: Option<PathBuf>,
    /// The messages of all clients together, in strong scaling
    #[arg(long, value_name = "N", default_value = "1000", value_parser = within(16, 1 << 32))]
    pub strong_total: usize,
    /// The messages of each client, in weak scaling
    #[arg(long, value_name = "N", default_value = "100", value_parser = within(1, 1 << 32))]
    pub weak_per_client: usize,
    /// What the server does with each line [default: full in the sweeps, and light elsewhere]
    #[arg(long, value_name = "light|full")]
    pub work: Option<Work>,
    /// The server's threads [default: in the sweeps one a core, up to 16, and 1 elsewhere]
    #[arg(long, value_name = "N", value_parser = within(1, 256))]
    pub threads: Option<usize>,
    /// Messages a second, in the case `latency`
    #[arg(long, value_name = "N", default_value = "2000", value_parser = within(1, 10_000_000))]
    pub rate: usize,
    /// How many the case `connections` holds open
    #[arg(long, value_name = "N", default_value = "10000", value_parser = within(1, 60_000))]
    pub connections: usize,
}

fn within(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}
