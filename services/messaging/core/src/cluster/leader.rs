//! Server 0 also keeps time for the cluster. Each step waits for every server.

use std::time::Duration;

use samovar_messaging_protocol::routing::Census;
use samovar_messaging_protocol::{Manifest, SessionId};
use samovar_service::{Outbox, Time};

use super::{Links, Message, Step};
use crate::pace::Pace;
use crate::server::timer;

pub(crate) const LEADER: usize = 0;

pub(crate) struct Leader {
    pace: &'static dyn Pace,
    period: Duration,
    close_at: Option<u32>,
    standby: Vec<Option<(SessionId, u64)>>,
    next_begin: Time,
    running: Option<Running>,
}

struct Running {
    epoch: u64,
    is_open: bool,
    uploads: Vec<u32>,
    census: Vec<Option<Census>>,
    stored: Vec<bool>,
}

/// What a leader acts with.
pub(crate) struct Moment<'a, 'o> {
    pub now: Time,
    pub links: &'a mut Links,
    pub out: &'a mut Outbox<'o>,
}

impl Moment<'_, '_> {
    fn announce(&mut self, epoch: u64, step: Step) {
        self.links.broadcast(&Message::During { epoch, step }, self.out);
    }
}

impl Leader {
    pub fn new(manifest: &Manifest, pace: &'static dyn Pace) -> Self {
        Self {
            pace,
            period: manifest.epoch(),
            close_at: manifest.close_at_uploads,
            standby: vec![None; manifest.servers.len()],
            next_begin: Time(0),
            running: None,
        }
    }

    pub fn on_standby(&mut self, from: usize, session: SessionId, last: u64, moment: Moment) {
        self.standby[from] = Some((session, last));
        self.begin(moment);
    }

    pub fn on_lost(&mut self, server: usize, moment: Moment) {
        self.standby[server] = None;
        self.abort(moment);
    }

    pub fn on_timer(&mut self, timer: u64, moment: Moment) {
        if timer == timer::CLOSE { self.close(moment) } else { self.begin(moment) }
    }

    pub fn on_step(&mut self, from: usize, epoch: u64, step: Step, mut moment: Moment) {
        let Some(running) = self.running.as_mut().filter(|it| it.epoch == epoch) else { return };
        match step {
            Step::Progress(uploads) => self.pace.on_progress(self, from, uploads, moment),
            Step::Counted(census) => {
                running.census[from] = Some(census);
                if let Some(all) = running.census.iter().copied().collect() {
                    moment.announce(epoch, Step::Plan(all));
                }
            }
            Step::Stored => {
                running.stored[from] = true;
                if running.stored.iter().all(|it| *it) {
                    self.running = None;
                    moment.announce(epoch, Step::Commit);
                }
            }
            _ => self.abort(moment),
        }
    }

    /// Closes uploads half a period from now, and lets the next epoch begin after a whole one.
    pub fn set_timers(&mut self, moment: &mut Moment) {
        self.next_begin = moment.now + self.period;
        moment.out.timer(timer::CLOSE, moment.now + self.period / 2);
    }

    /// Notes a server's uploads, and closes uploads if all servers together have enough.
    pub fn close_if_enough(&mut self, from: usize, uploads: u32, moment: Moment) {
        let Some(running) = &mut self.running else { return };
        running.uploads[from] = uploads;
        let all = running.uploads.iter().fold(0, |sum: u32, it| sum.saturating_add(*it));
        if self.close_at.is_some_and(|enough| all >= enough) {
            self.close(moment);
        }
    }

    fn begin(&mut self, mut moment: Moment) {
        let Some(all) = self.standby.iter().copied().collect::<Option<Vec<_>>>() else { return };
        let session = all[LEADER].0;
        if self.running.is_some() || all.iter().any(|(theirs, _)| *theirs != session) {
            return;
        }
        if moment.now < self.next_begin {
            return moment.out.timer(timer::BEGIN, self.next_begin);
        }
        self.pace.on_begin(self, &mut moment);
        let epoch = all.iter().map(|(_, last)| last.saturating_add(1)).max().unwrap_or(1);
        self.standby.fill(None);
        let (uploads, census, stored) =
            (vec![0; all.len()], vec![None; all.len()], vec![false; all.len()]);
        self.running = Some(Running { epoch, is_open: true, uploads, census, stored });
        moment.links.broadcast(&Message::Begin { session, epoch }, moment.out);
    }

    fn close(&mut self, mut moment: Moment) {
        if let Some(running) = self.running.as_mut().filter(|it| it.is_open) {
            running.is_open = false;
            moment.announce(running.epoch, Step::Close);
        }
    }

    fn abort(&mut self, mut moment: Moment) {
        if let Some(running) = self.running.take() {
            moment.announce(running.epoch, Step::Abort);
        }
    }
}
