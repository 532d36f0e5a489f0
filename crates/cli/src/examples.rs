//! The examples at the end of every `--help`.

use clap::Command;

/// One command line to a line. A command shows the first few that begin with its name.
const EXAMPLES: &str = include_str!("examples.txt");
const MOST_SHOWN: usize = 3;

/// Gives `command` and all below it their examples. `parents` are the names above it.
pub fn add(command: Command, parents: &str) -> Command {
    let path = format!("{parents}{} ", command.get_name());
    let lines = EXAMPLES.lines().filter(|line| format!("{line} ").starts_with(&path));
    let shown: String = lines.take(MOST_SHOWN).map(|line| format!("\n  {line}")).collect();
    if shown.is_empty() {
        return command;
    }
    let before = command.get_after_help().map(|it| format!("{it}\n\n")).unwrap_or_default();
    command.after_help(format!("{before}Examples:{shown}")).mut_subcommands(|it| add(it, &path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_examples(command: &Command) {
        let help = command.clone().render_long_help().to_string();
        let name = command.get_name();
        assert!(help.contains("Examples:\n  samovar "), "add one of `{name}` to examples.txt");
        command.get_subcommands().filter(|it| !it.is_hide_set()).for_each(assert_examples);
    }

    #[test]
    fn every_command_has_an_example() {
        assert_examples(&crate::command());
    }

    #[test]
    fn every_example_parses() {
        let digest = "ab".repeat(32);
        for line in EXAMPLES.lines().filter(|it| !it.is_empty()) {
            let words = shlex::split(&line.replace("$HASH", &digest).replace("$KEY", &digest));
            let words = words.unwrap().into_iter().map(Into::into).collect();
            let words = samovar_tools::own_options_first(words);
            if let Err(error) = crate::command().try_get_matches_from(words) {
                panic!("{line}\n{error}");
            }
        }
    }
}
