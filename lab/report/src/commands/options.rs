//! The parts of a command line that `bench`, `compare` and `report` share.

use std::env;
use std::path::{Path, PathBuf};

use samovar_command::Output;
use samovar_command::text::shell_word;
use samovar_results::Params;

/// Reads `5` or `5%` as 0.05.
pub fn percentage(text: &str) -> Result<f64, String> {
    let percent = text.trim_end_matches('%').parse::<f64>().ok();
    let percent = percent.filter(|percent| (0.0..=1e6).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("give a percentage, such as 5 or 2.5".into())
}

/// Reads a significance level, given as a percentage.
pub fn level(text: &str) -> Result<f64, String> {
    let level = percentage(text).ok().filter(|level| (1e-5..=0.5).contains(level));
    level.ok_or("give a percentage from 0.001 to 50".into())
}

/// The settings `command`, which is the running one as a shell would take it, and `reproduce`. That
/// does the same from any folder, and leaves the results in `output` alone.
pub fn invocation(output: &Output) -> Params {
    let words = Vec::from_iter(env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
    let line = |words: &[String]| {
        format!("samovar {}", Vec::from_iter(words.iter().map(|it| shell_word(it))).join(" "))
    };
    let again = line(&with_output(&words, &output.path().join("again")));
    let folder = shell_folder(&env::current_dir().unwrap_or_default(), env::home_dir());
    Params::from([
        ("command".into(), line(&words).into()),
        ("reproduce".into(), format!("cd {folder} && {again}").into()),
    ])
}

/// The arguments with another `--out`. Those after `--` are another program's.
fn with_output(words: &[String], folder: &Path) -> Vec<String> {
    let (own, passed_on) =
        words.split_at(words.iter().position(|it| it == "--").unwrap_or(words.len()));
    let is_kept = |(at, word): &(usize, &String)| {
        *word != "--out"
            && !word.starts_with("--out=")
            && own[..*at].last().is_none_or(|it| it != "--out")
    };
    let kept = own.iter().enumerate().filter(is_kept).map(|it| it.1.clone());
    kept.chain([format!("--out={}", folder.display())]).chain(passed_on.to_vec()).collect()
}

/// Reports get shared, so the home folder, which names its user, is written as `~`.
fn shell_folder(folder: &Path, home: Option<PathBuf>) -> String {
    match home.and_then(|home| folder.strip_prefix(home).ok().map(Path::to_string_lossy)) {
        Some(rest) if rest.is_empty() => "~".into(),
        Some(rest) => format!("~/{}", shell_word(&rest)),
        None => shell_word(&folder.to_string_lossy()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_output_is_replaced_and_the_user_is_not_named() {
        let words = "bench --out a crate --out=b . -- --out c".split(' ').map(String::from);
        let again = with_output(&words.collect::<Vec<_>>(), "new".as_ref());
        assert_eq!(again.join(" "), "bench crate . --out=new -- --out c");
        assert_eq!(shell_folder("/home/u/my app".as_ref(), Some("/home/u".into())), "~/'my app'");
    }
}
