//! A chat line by line, for pipes and scripts.

use std::io::{BufRead, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use samovar_command::Result;
use samovar_messaging_client::{LONGEST_TEXT, Recipient};

use super::Session;
use super::commands::{HELP, Outcome, obey};
use crate::messenger::desk::Desk;
use crate::messenger::visit::{REFRESH, Visit, report_crowd, warn_if_simulated};

/// What has been said on standard error.
#[derive(Default)]
struct Printer {
    crowd: Option<u32>,
    is_in_trouble: bool,
    is_output_broken: bool,
}

impl Printer {
    fn print_news(&mut self, Session { desk, own, .. }: &mut Session, visit: &Visit) -> Result<()> {
        let view = desk.view()?;
        // A change by less than half is no news.
        let is_news =
            |online: u32| self.crowd.is_none_or(|last| 2 * last.abs_diff(online) >= last.max(1));
        if let Some(epoch) = view.presence.epoch.filter(|it| is_news(it.online)) {
            self.crowd = Some(epoch.online);
            report_crowd(epoch);
        }
        let trouble = view.presence.trouble.as_ref();
        if let Some(cause) = trouble.filter(|_| !self.is_in_trouble) {
            samovar_host::warn(format_args!(
                "{cause}; what you type is kept, and this goes on trying"
            ));
            self.crowd = None;
        }
        self.is_in_trouble = trouble.is_some();
        match visit.show_unread(desk, &view, |_| !self.is_output_broken) {
            // Anyone can send a text, and could then see who leaves.
            Err(cause)
                if own.as_ref().is_some_and(|it| !it.thread.is_finished())
                    && desk.view().is_ok() =>
            {
                self.is_output_broken = true;
                samovar_host::warn(format_args!(
                    "{cause}; this stays online, as leaving now would show that mail came"
                ));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// It ends only with an error, as when the agent has gone.
    fn go_on(&mut self, session: &mut Session, visit: &Visit) -> Result<()> {
        loop {
            self.print_news(session, visit)?;
            thread::sleep(REFRESH);
        }
    }
}

/// Prints notices as they come, after `first` has been called.
pub(in crate::messenger) fn follow(
    visit: &Visit,
    first: impl FnOnce(&mut Desk) -> Result<()>,
) -> Result<()> {
    let mut session = Session::open(visit)?;
    let outcome = session
        .desk
        .view()
        .map(|it| warn_if_simulated(it.is_simulated))
        .and_then(|()| first(&mut session.desk));
    let outcome = outcome.and_then(|()| Printer::default().go_on(&mut session, visit));
    session.close(outcome, |desk, view| visit.show_unread(desk, view, |_| true))
}

pub(super) fn run(session: &mut Session, mut with: Option<Recipient>, visit: &Visit) -> Result<()> {
    let ((typed, lines), mut printer) = (mpsc::sync_channel(16), Printer::default());
    thread::spawn(move || std::iter::from_fn(next_line).try_for_each(|it| typed.send(it)));
    warn_if_simulated(session.desk.view()?.is_simulated);
    eprintln!("{HELP}");
    loop {
        printer.print_news(session, visit)?;
        let line = match lines.recv_timeout(REFRESH).map(String::from_utf8) {
            Ok(Ok(line)) => line,
            Ok(Err(_)) => {
                eprintln!(
                    "samovar: a line is not UTF-8, and was not sent; convert the input, as with iconv"
                );
                continue;
            }
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        match obey(
            line.trim_start_matches('\u{feff}').trim_end_matches('\r'),
            &mut session.desk,
            &mut with,
        ) {
            Ok(Outcome::Done) => {}
            Ok(Outcome::Say(text)) => eprintln!("{text}"),
            Ok(Outcome::Users) => printer.crowd = None,
            Ok(Outcome::Quit) => break,
            Err(cause) => eprintln!("samovar: {cause}"),
        }
    }
    if session.leave() { printer.go_on(session, visit) } else { Ok(()) }
}

/// A line of standard input. One that is longer than any text is skipped, and never held whole.
fn next_line() -> Option<Vec<u8>> {
    // With room for an escaped `/`, and for CR and LF.
    let (mut input, mut line, room) = (std::io::stdin().lock(), Vec::new(), LONGEST_TEXT + 3);
    let len = (&mut input).take(room as u64).read_until(b'\n', &mut line).ok()?;
    if line.pop_if(|it| *it == b'\n').is_none() && len == room {
        eprintln!("samovar: that line is too long; send at most {LONGEST_TEXT} bytes at once");
        return input.skip_until(b'\n').ok().map(|_| Vec::new());
    }
    (len > 0).then_some(line)
}
