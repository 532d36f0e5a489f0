//! Progress: one line that is redrawn on a terminal, and elsewhere a new line now and then.

use std::cell::Cell;
use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

const BAR_WIDTH: usize = 20;
const LABEL_WIDTH: usize = 36;
const CLEAR_LINE: &str = "\r\x1b[K";

/// A log gets a line after so long a silence. A short job thus leaves none.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

thread_local! {
    static LAST_LOGGED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Replaces the line. `left` is none until every trial has run once.
pub(crate) fn show(done: usize, total: usize, left: Option<Duration>, label: &str) {
    let filled = (done * BAR_WIDTH / total.max(1)).min(BAR_WIDTH);
    let bar = "━".repeat(filled) + &"─".repeat(BAR_WIDTH - filled);
    let left = left.map_or(String::new(), |left| {
        let seconds = left.as_secs() + 1;
        format!(", {}:{:02} left", seconds / 60, seconds % 60)
    });
    draw(&format!("{bar} {done}/{total}{left}  {}", shortened(label)));
    log(&format!("run {} of {total}{left}: {label}", done + 1));
}

/// Replaces the line, for work of unknown length.
pub(crate) fn announce(work: &str) {
    draw(&shortened(work));
    log(work);
}

fn log(line: &str) {
    let last = LAST_LOGGED.get().unwrap_or_else(Instant::now);
    let is_due = !stderr().is_terminal() && last.elapsed() >= LONGEST_SILENCE;
    LAST_LOGGED.set(Some(if is_due { Instant::now() } else { last }));
    if is_due {
        samovar_command::tell(line);
    }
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
