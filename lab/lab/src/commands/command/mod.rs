//! `samovar bench command`: compares any commands by the wall clock.

mod naming;
mod parameters;
mod script;

use clap::Args;

use crate::{Case, Description, Error, Request, Result, Suite, text};
use parameters::ParameterArgs;
pub(super) use script::{Script, Shell};

#[derive(Args)]
struct CommandArgs {
    /// The commands, each with or without a name; the first is the baseline
    #[arg(required = true, value_name = "[NAME=]COMMAND")]
    commands: Vec<String>,
    /// Name the commands in their order, and take each of them whole; may be repeated
    #[arg(short, long, visible_alias = "command-name", value_name = "NAME")]
    name: Vec<String>,
    /// Run this, untimed, before each run; give one for all commands, or one for each
    #[arg(short, long, value_name = "COMMAND")]
    prepare: Vec<String>,
    /// Run this, untimed, after each run; give one for all commands, or one for each
    #[arg(short, long, value_name = "COMMAND")]
    cleanup: Vec<String>,
    /// The shell, with any options; with none, each command is split into words and run directly
    #[arg(short = 'S', long, value_name = "SHELL", default_value = "/bin/sh")]
    shell: String,
    /// The same as --shell none
    #[arg(short = 'N', conflicts_with = "shell")]
    no_shell: bool,
    /// The exit statuses that count as success
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "0")]
    accept_status: Vec<u8>,
    /// Accept every exit status but those that mean a missing command or a death by signal
    #[arg(short, long, conflicts_with = "accept_status")]
    ignore_failure: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) struct Commands;

impl Suite for Commands {
    fn name(&self) -> &'static str {
        "command"
    }

    fn about(&self) -> &'static str {
        "Any shell commands, timed from start to exit"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        CommandArgs::augment_args(command)
    }

    fn runs_by_default(&self) -> bool {
        false
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let Ok(CommandArgs { commands, name, .. }) = request.arguments() else {
            return Description::default();
        };
        let named = naming::named(&commands, &name)
            .unwrap_or_default()
            .into_iter()
            .filter(|(name, command)| name != command);
        Description {
            notes: named
                .map(|(name, command)| format!("{name} is the command: {command}"))
                .collect(),
            ..Description::default()
        }
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        request.arguments::<CommandArgs>()?.cases()
    }
}

impl CommandArgs {
    /// One for each setting of the parameters.
    fn cases(&self) -> Result<Vec<Case>> {
        let shell = Shell::new(if self.no_shell { "none" } else { &self.shell })?;
        let named = naming::named(&self.commands, &self.name)?;
        let (prepare, cleanup) =
            (self.each("prepare", &self.prepare)?, self.each("cleanup", &self.cleanup)?);
        let accepted = if self.ignore_failure {
            (0..=u8::MAX).filter(|it| !matches!(it, 126 | 127 | 129..=192)).collect()
        } else {
            self.accept_status.clone()
        };
        let mut cases = Vec::new();
        for setting in self
            .parameters
            .settings(&[&self.commands[..], &self.prepare, &self.cleanup].concat())?
        {
            let mut case = setting.case(Case::new("command"));
            for (index, (name, command)) in named.iter().enumerate() {
                let filled = |it: &str| shell.checked(setting.fill(it));
                let script = Script {
                    before: prepare[index].map(filled).transpose()?,
                    after: cleanup[index].map(filled).transpose()?,
                    accepted: accepted.clone(),
                    ..Script::new(&shell, filled(command)?)
                };
                case = case.variant(script.variant(name));
            }
            cases.push(case);
        }
        Ok(cases)
    }

    /// What an option gives for each command.
    fn each<'a>(&self, option: &str, given: &'a [String]) -> Result<Vec<Option<&'a str>>> {
        let commands = self.commands.len();
        if given.len() > 1 && given.len() != commands {
            return Err(Error::usage(format!(
                "there are {} --{option} for {}; give one for all, or one for each",
                given.len(),
                text::count(commands, "command")
            )));
        }
        Ok((0..commands).map(|at| given.get(at).or(given.first()).map(String::as_str)).collect())
    }
}
