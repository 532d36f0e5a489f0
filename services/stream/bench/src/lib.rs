//! `samovar bench stream`, and the commands of `samovar stream`, which can run other runtimes too.

mod arguments;
mod cases;
pub mod client;
mod commands;
mod import;
mod legacy;
mod other;
mod server;
mod shared;
mod subjects;
mod targets;
mod tree;
mod trial;
mod warm_up;

use std::cell::OnceCell;
use std::rc::Rc;

use clap::Args;
use samovar_command::{Output, Result, print};
use samovar_lab::import::Importer;
use samovar_lab::{Case, Description, Request, Results, Suite};

use arguments::Arguments;
pub use commands::Command;
use shared::Shared;
use tree::Tree;

pub use import::IMPORTERS;

const SUITE: &str = "stream";

/// The suite of `samovar bench stream`.
pub fn suite(_: samovar_host::Payloads) -> Box<dyn Suite> {
    Box::<Stream>::default()
}

/// The TLS server on every back end and runtime, under load from this process.
#[derive(Default)]
struct Stream {
    shared: Rc<Shared>,
    /// Set if `--tree` was given.
    tree: OnceCell<Rc<Tree>>,
}

impl Suite for Stream {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "A TLS server that answers lines: start-up, scaling, latency and many connections"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("pipelined", "answering a steady stream of lines over TLS"),
            ("waiting", "answering a client that waits for each reply"),
            ("latency", "answering lines that come at a fixed rate"),
            ("weak", "serving a load that grows with the threads"),
            ("strong", "serving a fixed load that the threads share"),
            ("startup", "starting the server"),
            ("connections", "holding many connections open"),
            (
                "throughput",
                "the lines that are answered in a second, each of which is a value under `--tree`",
            ),
        ]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let mut description = request.launcher.describe();
        // `cases` reports a failure.
        let _ = subjects::choose(request, &mut description);
        description
    }

    fn importers(&self) -> &'static [Importer] {
        IMPORTERS
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let subjects = subjects::choose(request, &mut Description::default())?;
        let arguments: Arguments = request.arguments()?;
        if arguments.tree {
            let tree = Rc::new(Tree::read(arguments.env_file)?);
            return self.tree.get_or_init(|| tree).cases(&subjects, &self.shared);
        }
        cases::Cases {
            predictor: request.launcher.predictor(),
            arguments,
            subjects,
            shared: &self.shared,
        }
        .all()
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        if !request.named && !request.full {
            return Ok(());
        }
        if let Some(table) = targets::table(results) {
            print(format_args!("\n{}", table.to_string().trim_end()));
        }
        self.shared.write_logs(output)?;
        legacy::write(results, self.tree.get().map(Rc::as_ref), output)
    }
}
