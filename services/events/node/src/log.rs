//! What a node's modules print, by their names.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use samovar_command::text::one_line;
use samovar_events_protocol::node::LogLine;
use samovar_launch::Ready;

/// Older lines are forgotten.
const MOST_LINES: usize = 1000;

/// A longer line is split. With [`MOST_LINES`], this keeps the whole log within one frame.
const LONGEST_LINE: u64 = 1000;

/// Samovar's own messages start with one of these. They hold nothing of a module's state or events.
const OWN: [&str; 2] = ["samovar: ", r#"{"time":"#];

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<VecDeque<LogLine>>>);

/// One instance's part in the log.
#[derive(Clone)]
pub(super) struct Voice {
    log: Log,
    module: String,
    is_debug: Arc<AtomicBool>,
}

impl Log {
    pub fn voice(&self, module: &[u8]) -> Voice {
        let module = one_line(&String::from_utf8_lossy(module)).chars().take(100).collect();
        Voice { log: self.clone(), module, is_debug: Arc::default() }
    }

    pub fn from(&self, number: u64) -> Vec<LogLine> {
        self.lines().iter().filter(|it| it.number >= number).cloned().collect()
    }

    fn lines(&self) -> MutexGuard<'_, VecDeque<LogLine>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Voice {
    /// From now on, all that the instance prints is shown, and not only Samovar's own messages.
    pub fn show_all(&self) {
        self.is_debug.store(true, Ordering::Relaxed);
    }

    /// Adds a line to the log, and prints it on standard error.
    pub fn say(&self, text: &str) {
        let (module, text) = (self.module.clone(), one_line(text));
        let _ = std::io::stderr().write_all(format!("{module}: {text}\n").as_bytes());
        let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let time = since.as_millis().try_into().unwrap_or(u64::MAX);
        let mut lines = self.log.lines();
        let number = lines.back().map_or(0, |last| last.number + 1);
        if lines.len() == MOST_LINES {
            lines.pop_front();
        }
        lines.push_back(LogLine { number, time, module, text });
    }

    /// Reads a process's output until that ends.
    pub fn follow(&self, output: PipeReader) {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|it| it > 0) {
            let text = String::from_utf8_lossy(&line);
            let is_own = OWN.iter().chain([&Ready::MARK]).any(|it| text.starts_with(it));
            if is_own || self.is_debug.load(Ordering::Relaxed) {
                self.say(text.trim_start_matches(OWN[0]).trim_end());
            }
            line.clear();
        }
    }
}
