//! The servers of an `up` command, and what happens to them.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use samovar_command::{Error, Result};
use samovar_options::CostOption;
use samovar_reactor::Ready;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::Supervised;

/// Something that has happened to one of a [`Supervisor`]'s servers.
#[derive(Clone, Copy, Debug)]
pub enum News {
    /// The server of this number is ready.
    Ready(usize),
    /// A server has ended, and its number may be used again.
    Ended {
        /// The number that the server was started with.
        number: usize,
        /// Whether a signal ended it, rather than its own failure.
        was_killed: bool,
    },
}

/// What the threads that watch servers and signals report.
enum Report {
    Ready(usize, Ready),
    Closed(usize),
    Signal,
}

/// Starts servers and reports on them. Dropping it stops them all, and waits for that.
pub struct Supervisor {
    servers: BTreeMap<usize, Supervised>,
    sender: Sender<Report>,
    reports: Receiver<Report>,
    /// What came while one server was being waited for.
    postponed: VecDeque<Report>,
}

impl Default for Supervisor {
    fn default() -> Self {
        let (sender, reports) = mpsc::channel();
        Self { servers: BTreeMap::new(), sender, reports, postponed: VecDeque::new() }
    }
}

impl Supervisor {
    /// Starts a server under a number that no running server has. The command in `arguments` must
    /// take [`ServeOptions`](crate::ServeOptions) and [`SupervisedOption`](crate::SupervisedOption).
    pub fn start(
        &mut self,
        number: usize,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        on: &str,
        cost: &CostOption,
    ) -> Result<()> {
        let more = ["--announce=stdout", "--on", on, "--cost-model", &cost.cost_model.to_json()]
            .map(OsString::from);
        let arguments = arguments.into_iter().map(|it| it.as_ref().to_owned()).chain(more);
        let (server, output) = Supervised::server(arguments)
            .map_err(|cause| Error::failed(format!("cannot start a server ({cause})")))?;
        self.servers.insert(number, server);
        let sender = self.sender.clone();
        thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            for ready in lines.filter_map(|line| Ready::in_line(&line)) {
                let _ = sender.send(Report::Ready(number, ready));
            }
            let _ = sender.send(Report::Closed(number));
        });
        Ok(())
    }

    /// Waits until one server is ready, or returns `None` if it ends first.
    pub fn wait_until_ready(&mut self, number: usize) -> Option<Ready> {
        loop {
            match self.reports.recv().ok()? {
                Report::Ready(from, ready) if from == number => return Some(ready),
                Report::Closed(from) if from == number => {
                    self.reap(number);
                    return None;
                }
                other => self.postponed.push_back(other),
            }
        }
    }

    /// From now on, SIGINT and SIGTERM end the [news](Self::wait_for_news) and not the process.
    pub fn catch_signals(&self) -> Result<()> {
        let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(Error::failed)?;
        let sender = self.sender.clone();
        thread::spawn(move || signals.forever().try_for_each(|_| sender.send(Report::Signal)));
        Ok(())
    }

    /// Waits for something to happen to a server, or returns `None` when a signal is caught.
    pub fn wait_for_news(&mut self) -> Option<News> {
        let report = self.postponed.pop_front().or_else(|| self.reports.recv().ok())?;
        self.news_in(&report)
    }

    /// Waits for up to `patience`, and returns the news that has come. It returns `None` when a
    /// signal is caught.
    pub fn news_within(&mut self, patience: Duration) -> Option<Vec<News>> {
        if self.postponed.is_empty() {
            self.postponed.extend(self.reports.recv_timeout(patience));
        }
        let reports = Vec::from_iter(self.postponed.drain(..).chain(self.reports.try_iter()));
        reports.iter().map(|report| self.news_in(report)).collect()
    }

    fn news_in(&mut self, report: &Report) -> Option<News> {
        match *report {
            Report::Ready(number, _) => Some(News::Ready(number)),
            Report::Closed(number) => Some(News::Ended { number, was_killed: self.reap(number) }),
            Report::Signal => None,
        }
    }

    /// Forgets a server whose output has closed, and returns whether a signal ended it.
    fn reap(&mut self, number: usize) -> bool {
        let status = self.servers.remove(&number).and_then(|mut server| server.wait());
        status.is_some_and(|status| status.code().is_none())
    }
}

impl Drop for Supervisor {
    /// All are told before any is waited for, so that none sees the others go.
    fn drop(&mut self) {
        self.servers.values_mut().for_each(Supervised::stop);
        for server in self.servers.values_mut() {
            server.wait();
        }
    }
}
