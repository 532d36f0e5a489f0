//! One line of progress, on a terminal only.

use std::io::{IsTerminal, Write, stderr};
use std::time::Duration;

const BAR_WIDTH: usize = 20;
const LABEL_WIDTH: usize = 36;
const CLEAR_LINE: &str = "\r\x1b[K";

/// Replaces the line. `left` is none until every trial has run once.
pub(crate) fn show(done: usize, total: usize, left: Option<Duration>, label: &str) {
    let filled = (done * BAR_WIDTH / total.max(1)).min(BAR_WIDTH);
    let bar = "━".repeat(filled) + &"─".repeat(BAR_WIDTH - filled);
    let left = left.map_or(String::new(), |left| {
        let seconds = left.as_secs() + 1;
        format!(" {}:{:02} left", seconds / 60, seconds % 60)
    });
    let label = shortened(label);
    draw(&format!("{bar} {done}/{total}{left}  {label}"));
}

/// Replaces the line, for work of unknown length.
pub(crate) fn announce(work: &str) {
    draw(&shortened(work));
}

fn shortened(label: &str) -> String {
    crate::text::one_line(label).chars().take(LABEL_WIDTH).collect()
}

pub(crate) fn clear() {
    draw("");
}

fn draw(line: &str) {
    if stderr().is_terminal() {
        let _ = write!(stderr(), "{CLEAR_LINE}{line}");
    }
}
