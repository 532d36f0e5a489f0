//! `samovar events logs`.

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_command::text::one_line;
use samovar_command::{Error, Result, print};
use samovar_events_protocol::node::{LogLine, Order, Outcome};

use super::Deployer;
use super::status::PATIENCE;

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

/// How far one node's log has been read.
#[derive(Default)]
struct Reader {
    next: u64,
    /// The time and the number of the last line that was taken.
    last: Option<(u64, u64)>,
    is_lost: bool,
}

impl Reader {
    /// Returns the lines that are new.
    fn take(&mut self, outcome: Result<Outcome>) -> Vec<LogLine> {
        let was_lost = std::mem::replace(&mut self.is_lost, outcome.is_err());
        match outcome {
            Ok(Outcome::Log(mut lines)) => {
                let next = lines.last().map_or(self.next, |it| it.number.saturating_add(1));
                lines.retain(|it| self.next > 0 || Some((it.time, it.number)) > self.last);
                (self.next, self.last) =
                    (next, lines.last().map(|it| (it.time, it.number)).or(self.last));
                return lines;
            }
            Err(cause) if !was_lost => samovar_host::warn(format_args!("{cause}")),
            _ => {}
        }
        // A node that has started again numbers its lines from 0.
        self.next = 0;
        Vec::new()
    }
}

impl Deployer {
    /// Prints what the nodes have of one module's log, or of all, and if it `follows` goes on for ever.
    pub fn print_logs(&mut self, module: Option<&str>, follows: bool) -> Result<()> {
        if self.state.is_legacy {
            return Err(Error::usage("a legacy node keeps no log; read its standard error"));
        }
        self.chosen(module)?;
        self.patience = PATIENCE;
        let mut readers = BTreeMap::<String, Reader>::new();
        loop {
            let mut lines = Vec::new();
            for node in Vec::from_iter(self.descriptor.nodes.iter().map(|it| it.name.clone())) {
                let reader = readers.entry(node.clone()).or_default();
                lines.extend(reader.take(self.order(&node, &Order::Log { from: reader.next })));
            }
            lines.retain(|it| module.is_none_or(|name| it.module == name));
            lines.sort_by_key(|it| it.time);
            for LogLine { time, module, text, .. } in lines {
                let time = samovar_attest::Time(time / 1000);
                print(one_line(&format!("{time} {module}: {text}")));
            }
            if !follows {
                return match readers.values().any(|it| it.is_lost) {
                    false => Ok(()),
                    true => Err(Error::failed("not every node gave its log; see above")),
                };
            }
            std::thread::sleep(FOLLOW_EVERY);
            self.refresh()?;
        }
    }
}
