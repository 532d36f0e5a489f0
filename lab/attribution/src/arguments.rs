//! The suite's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use samovar_project::{CodegenOptions, SizeOptions};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("readiness").args(["ready", "ready_line"]).requires("load")))]
pub(crate) struct Arguments {
    /// The crate's folder or its Cargo.toml
    pub path: PathBuf,
    /// The program, if there are several
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,
    /// Cargo features to turn on
    #[arg(long, value_name = "FEATURES")]
    pub features: Option<String>,
    #[command(flatten)]
    pub codegen: CodegenOptions,
    #[command(flatten)]
    pub sizes: SizeOptions,
    /// Feed this file to the program's standard input
    #[arg(long, value_name = "FILE", alias = "input")]
    pub stdin: Option<PathBuf>,
    /// Do not require the same output on Linux and in the enclave
    #[arg(long, alias = "no-check")]
    pub ignore_output: bool,
    /// The program is a server: time this shell command against it, and compare its output
    #[arg(long, value_name = "COMMAND", requires = "readiness")]
    pub load: Option<String>,
    /// The server is ready once this shell command succeeds
    #[arg(long, value_name = "COMMAND")]
    pub ready: Option<String>,
    /// The server is ready once it prints a line with this text; --load gets it as $READY_LINE
    #[arg(long, value_name = "TEXT")]
    pub ready_line: Option<String>,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<OsString>,
}
