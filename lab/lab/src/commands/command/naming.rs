//! Tells `NAME=COMMAND` from a command that has an equals sign of its own.

use std::process::{Command, Stdio};

use crate::{Error, Result};

/// Each command with its variant's name. One that has no name is called by its text.
pub(super) fn named<'a>(
    arguments: &'a [String],
    names: &'a [String],
) -> Result<Vec<(String, &'a str)>> {
    if ![0, arguments.len()].contains(&names.len()) {
        let which = if names.len() > arguments.len() { "more" } else { "fewer" };
        return Err(Error::usage(format!(
            "there are {which} names than commands; give one --name for each, in their order"
        )));
    }
    let mut all: Vec<(String, &str)> = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let (name, command) = match names.is_empty() {
            true => split(argument)?,
            false => (names.get(index).map(|it| it.trim()), &**argument),
        };
        if name == Some("") || command.trim().is_empty() {
            return Err(Error::usage(format!(
                "{argument:?} has an empty name or command; write it as in './run' or old='./run'"
            )));
        }
        // A command may well be set against itself.
        let repeats = all.iter().filter(|it| it.1 == command).count();
        let number = if repeats > 0 { format!(" ({})", repeats + 1) } else { String::new() };
        all.push((name.map_or_else(|| command.trim().to_owned() + &number, String::from), command));
    }
    Ok(all)
}

fn split(argument: &str) -> Result<(Option<&str>, &str)> {
    let Some((head, rest)) = argument.split_once('=') else { return Ok((None, argument)) };
    let head_words: Vec<_> = head.split_whitespace().collect();
    let runs = |at| rest.split_whitespace().nth(at).is_some_and(starts_a_command);
    let is_capital = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
    let is_variable = |name: &str| name.chars().all(|it| is_capital(it.to_ascii_uppercase()));
    match head_words[..] {
        // As in `make CC=clang`.
        [first, _, ..] if starts_a_command(first) => Ok((None, argument)),
        // As in `LC_ALL=C sort`.
        [name] if is_variable(name) && runs(1) && !runs(0) => Ok((None, argument)),
        // As in `RUST_LOG=info ./server`, where `info` is a program too.
        [name] if name.chars().all(is_capital) && name.contains('_') && runs(1) => {
            Err(Error::usage(format!(
                "in {argument:?}, {name} may be a variable or the command's name; write `env` before a \
             variable, or give names with --name"
            )))
        }
        // As in `debug=true ./server`. These two programs take no arguments.
        [name]
            if is_variable(name)
                && runs(1)
                && ["true ", "false "].iter().any(|it| rest.starts_with(it)) =>
        {
            Ok((None, argument))
        }
        _ => Ok((Some(head.trim()), rest)),
    }
}

/// Whether a word is a path, a shell's own syntax, or something that a shell can run.
fn starts_a_command(word: &str) -> bool {
    let mut lookup = Command::new("/bin/sh");
    lookup.args(["-c", r#"command -v -- "$0""#, word]).stdout(Stdio::null()).stderr(Stdio::null());
    word.starts_with(['.', '/', '~', '(', '{', '$', '"', '\''])
        || lookup.status().is_ok_and(|it| it.success())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_equals_sign_gives_a_name_only_where_it_is_no_part_of_the_command() {
        for whole in [
            "sleep 1",
            "dd if=/dev/zero",
            "./run --n=5",
            "LC_ALL=C sort",
            "cd a && b c=d",
            "N=1 ./x",
            "n=1 true",
            "debug=true sleep 1",
        ] {
            assert_eq!(split(whole).unwrap(), (None, whole));
        }
        for (name, command) in
            [("old", "./run a=b"), ("new one", "X=1 true"), ("OLD", "sh ./x"), ("sort", "sort")]
        {
            assert_eq!(split(&format!("{name}={command}")).unwrap(), (Some(name), command));
        }
        assert!(split("MY_MODE=true ./run").unwrap_err().to_string().contains("--name"));
        assert!(
            named(&["a".into(), "b".into()], &["new".into()])
                .unwrap_err()
                .to_string()
                .contains("fewer")
        );
    }
}
