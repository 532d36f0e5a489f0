//! `samovar completions` and `samovar manual`, both drawn from the command line's own definition.

use std::path::PathBuf;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use samovar_command::{Error, Output, Result, print};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that is to read them
    shell: Shell,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut for_people(), "samovar", &mut script);
        print(String::from_utf8_lossy(&script).trim_end());
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct ManualArgs {
    /// Write a page for every command into this folder [default: print samovar.1]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl ManualArgs {
    pub fn run(self) -> Result<()> {
        let mut command = for_people().disable_help_subcommand(true);
        command.build();
        match &self.out {
            Some(folder) => write_pages(&command, &Output::create(Some(folder))?),
            None => page(&command).map(|(_, text)| print(text.trim_end())),
        }
    }
}

/// Without the commands that only `samovar` itself starts, which the generators would offer.
fn for_people() -> Command {
    let all = crate::command();
    Command::new("samovar")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .after_help(all.get_after_help().cloned().unwrap_or_default())
        .subcommand_required(true)
        .subcommands(all.get_subcommands().filter(|it| !it.is_hide_set()).cloned())
}

fn write_pages(command: &Command, output: &Output) -> Result<()> {
    let (name, text) = page(command)?;
    output.write(name, text)?;
    let mut shown = command.get_subcommands().filter(|it| !it.is_hide_set());
    shown.try_for_each(|it| write_pages(it, output))
}

/// Its file's name, and its text.
fn page(command: &Command) -> Result<(String, String)> {
    let source = concat!("samovar ", env!("CARGO_PKG_VERSION"));
    let (page, mut text) = (Man::new(command.clone()).source(source), Vec::new());
    page.render(&mut text).map_err(Error::failed)?;
    let text = String::from_utf8_lossy(&text).replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n");
    Ok((page.get_filename(), text))
}
