//! The parts of a command line that `bench`, `compare` and `report` share.

use samovar_command::text::shell_word;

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

/// The command that is running, as a shell would take it.
pub fn command_line() -> String {
    let words = std::env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy()));
    format!("samovar {}", words.collect::<Vec<_>>().join(" "))
}
