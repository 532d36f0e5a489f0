//! The `samovar` command. It only wires the other crates together.

mod bench;
mod commands;
mod examples;
mod reference;
mod registry;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};
use samovar_command::{Error, Result, check_printed, note_printed};

use bench::BenchCommand;
use commands::Cli;

fn main() -> ExitCode {
    run().and_then(|status| check_printed().map(|()| status)).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "samovar: {error}");
        ExitCode::from(error.exit_code())
    })
}

/// The whole command line.
fn command() -> clap::Command {
    let bench = BenchCommand::new().command().display_order(0);
    examples::add(Cli::command().subcommand(bench), "")
}

fn run() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().collect();
    if let Some(outcome) = samovar_tools::wrap_compiler(&arguments) {
        return outcome;
    }
    let arguments = samovar_tools::own_options_first(arguments);
    let matches = match command().try_get_matches_from(arguments) {
        Err(help) if !help.use_stderr() => {
            note_printed(help.print());
            return Ok(ExitCode::SUCCESS);
        }
        matches => matches.map_err(in_one_line)?,
    };
    match matches.subcommand() {
        Some(("bench", matches)) => BenchCommand::new().run(matches).map(|()| ExitCode::SUCCESS),
        _ => Cli::from_arg_matches(&matches).map_err(in_one_line)?.command.run(),
    }
}

/// Prints the help of a command that lacks its subcommand and exits, or else makes one line of clap's several.
fn in_one_line(error: clap::Error) -> Error {
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let about_the_error =
        paragraphs.take_while(|it| !it.starts_with("Usage:") && !it.starts_with("For more"));
    let sentences: Vec<_> =
        about_the_error.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    Error::usage(format!("{}; see --help", sentences.join("; ")))
}
