//! The services and benchmark suites, each registered by one entry.

use std::process::{ExitCode, Termination};

use samovar_backends::WorkerArgs;
use samovar_command::Result;
use samovar_lab::Suite;
use samovar_lab::import::Importer;
use samovar_payloads::PAYLOADS;

/// The readers of other tools' result files, as the suites offer them.
pub fn importers() -> Vec<Importer> {
    suites().iter().flat_map(|suite| suite.importers()).copied().collect()
}

/// An entry is `"feature": package => Command`, where the command may have attributes. The package has
/// `suite(payloads)` and, if the entry names a command, a `Command` with `run(self, payloads)`.
/// `Command(more)` passes `run` a further argument.
macro_rules! register {
    ($($feature:literal: $package:ident $(=> $(#[$form:meta])* $command:ident $(($more:expr))?)?,)*) => {
        /// The suites of `samovar bench`, in the order of the report.
        pub fn suites() -> Vec<Box<dyn Suite>> {
            vec![
                $(#[cfg(feature = $feature)] $package::suite(PAYLOADS),)*
                Box::new(samovar_attribution::Crate::new(PAYLOADS)),
            ]
        }

        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "a process has one")]
        pub enum Command {
            $($(#[cfg(feature = $feature)] $(#[$form])* $command($package::Command),)?)*
            #[command(hide = true, name = WorkerArgs::NAME)]
            Worker(WorkerArgs),
        }

        impl Command {
            pub fn run(self) -> Result<ExitCode> {
                match self {
                    $($(
                        #[cfg(feature = $feature)]
                        Self::$command(command) => command.run(PAYLOADS $(, $more)?).map(Termination::report),
                    )?)*
                    Self::Worker(args) => args.run(PAYLOADS, suites).map(Termination::report),
                }
            }
        }
    };
}

register! {
    "boundary": samovar_boundary_bench,
    "boundary": samovar_accuracy_bench => Calibrate,
    "oblivious": samovar_oblivious_bench,
    "messaging": samovar_messaging_bench =>
        /// A messenger that hides who talks to whom: its servers and its client
        #[command(subcommand)] Messaging(&importers()),
    "aggregate": samovar_aggregate_bench =>
        /// Differentially private statistics: of a file, or from contributors to a server
        #[command(subcommand)] Aggregate,
    "stream": samovar_stream_bench =>
        /// A TLS server that answers lines, and its client
        #[command(subcommand)] Stream,
    "events": samovar_events_bench =>
        /// Attested event-driven applications: their nodes, their deployer, and a smart home
        Events,
}
