//! One server's way through an epoch.

use samovar_messaging_protocol::SessionId;
use samovar_messaging_protocol::routing::Census;
use samovar_service::{Failure, Level, Outbox, Ticket, Time};

use crate::cluster::{CHUNK, LEADER, Message, Step};
use crate::server::{Server, timer};
use crate::storage::Issue;

/// What is sent to one server before waiting for the host to be rid of it.
const WINDOW: usize = 8 * CHUNK;

pub(crate) enum Phase {
    Idle,
    Open,
    /// Uploads have closed, and the plan has not come.
    Counted,
    Routing(Routing),
    /// The mailboxes are made. Until this ticket is durable, the leader has not been told.
    Storing(Option<Ticket>),
    /// The mailboxes have left, and clients are confirming them.
    Delivered,
}

pub(crate) struct Routing {
    online: u32,
    /// The rounds that have been computed.
    computed: usize,
    streams: Vec<Stream>,
}

/// What has gone to one server, of the last round that was computed.
#[derive(Clone, Default)]
struct Stream {
    sent: usize,
    is_draining: bool,
}

impl Server {
    /// An instance begins each epoch at most once, so that no upload can be replayed to it.
    pub fn begin(
        &mut self,
        session: SessionId,
        epoch: u64,
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        self.leave_epoch(out);
        if self.live_session().is_none_or(|own| own.id != session) || epoch <= self.epoch {
            self.links.send(LEADER, Message::During { epoch, step: Step::Failed }, out);
            self.stand_by(out);
            return Ok(());
        }
        out.phase("uploads");
        self.node.begin(epoch)?;
        (self.epoch, self.phase) = (epoch, Phase::Open);
        self.planned.fill(false);
        self.announce_uploads(out);
        out.ready(&format!("server {} of {} is ready", self.me, self.shape.servers()));
        Ok(())
    }

    pub fn step(
        &mut self,
        now: Time,
        from: usize,
        step: Step,
        bytes: &[u8],
        out: &mut Outbox,
    ) -> Result<(), Failure> {
        match (step, &self.phase) {
            (Step::Close, Phase::Open) => {
                self.phase = Phase::Counted;
                self.tell_leader(Step::Counted(self.node.census()), out);
            }
            (Step::Plan(census), Phase::Counted) => self.plan(&census, out)?,
            (Step::Planned, _) => self.planned[from] = true,
            (Step::Chunk { round, offset }, Phase::Routing(_)) => {
                self.node.receive(round, from, offset, bytes)?
            }
            (Step::Commit, Phase::Storing(None)) => self.deliver(now, out),
            (Step::Abort, _) => self.abort(out),
            _ => {}
        }
        self.route(out)
    }

    fn plan(&mut self, census: &[Census], out: &mut Outbox) -> Result<(), Failure> {
        self.node.close(census)?;
        self.phase = Phase::Routing(Routing {
            online: census.iter().map(|it| it.uploads).sum(),
            computed: 0,
            streams: vec![Stream::default(); census.len()],
        });
        self.links.broadcast(&Message::During { epoch: self.epoch, step: Step::Planned }, out);
        Ok(())
    }

    pub fn on_link_drained(&mut self, to: usize, out: &mut Outbox) -> Result<(), Failure> {
        if let Phase::Routing(routing) = &mut self.phase {
            routing.streams[to].is_draining = false;
        }
        self.route(out)
    }

    /// Sends what it may, and computes a round only when all of the last has left, as the host
    /// sends nothing meanwhile.
    fn route(&mut self, out: &mut Outbox) -> Result<(), Failure> {
        while let Phase::Routing(routing) = &mut self.phase {
            if let Some(round) = routing.computed.checked_sub(1) {
                let mut has_left = true;
                for (to, stream) in routing.streams.iter_mut().enumerate() {
                    let due = &self.node.outgoing(round, to)[stream.sent..];
                    let link = self.links.connection(to).filter(|_| self.planned[to]);
                    if let Some(link) = link.filter(|_| !due.is_empty() && !stream.is_draining) {
                        for chunk in due[..due.len().min(WINDOW)].chunks(CHUNK) {
                            let step = Step::Chunk { round, offset: stream.sent };
                            let message = Message::During { epoch: self.epoch, step };
                            self.links.send_with(to, &message, chunk, &mut self.frame, out);
                            stream.sent += chunk.len();
                        }
                        out.drain(link);
                        stream.is_draining = true;
                    }
                    has_left &= due.is_empty() && !stream.is_draining;
                }
                if !has_left || !self.node.has_received(round) {
                    break;
                }
            }
            if routing.computed == self.node.rounds() {
                let online = routing.online;
                return self.store(online, out);
            }
            out.phase(self.node.round_name(routing.computed));
            self.node.compute(routing.computed)?;
            out.phase("links");
            routing.computed += 1;
            routing.streams.fill(Stream::default());
        }
        Ok(())
    }

    /// The state goes first, so that an epoch whose mail is on disk is never run again.
    fn store(&mut self, online: u32, out: &mut Outbox) -> Result<(), Failure> {
        out.phase("mailboxes");
        self.node.finish()?;
        out.phase("storing");
        out.gauge("online_users", online.into());
        if !self.shape.roles(self.me).storage {
            self.phase = Phase::Storing(None);
            self.tell_leader(Step::Stored, out);
            return Ok(());
        }
        let oldest = self.delivery.expire(self.epoch, self.manifest.keep_epochs, out);
        let mark = self.accounts.mark();
        let state = self.state.store([self.epoch, oldest], &mark, &self.delivery.archive, out);
        let mail = self.delivery.store_offline(
            Issue { epoch: self.epoch, online, mark },
            &self.node,
            &mut self.accounts,
            out,
        );
        self.delivery.tidy(out);
        self.phase = Phase::Storing(Some(mail.unwrap_or(state)));
        Ok(())
    }

    pub fn on_durable(&mut self, durable: Ticket, out: &mut Outbox) {
        if matches!(self.phase, Phase::Storing(Some(ticket)) if ticket <= durable) {
            self.phase = Phase::Storing(None);
            self.tell_leader(Step::Stored, out);
        }
    }

    fn deliver(&mut self, now: Time, out: &mut Outbox) {
        self.phase = Phase::Delivered;
        out.phase("delivery");
        self.delivery.send_live(&self.node, out);
        out.count("epochs", 1);
        out.gauge("networks_used", self.node.networks_used());
        out.gauge("epoch", self.epoch);
        self.pace.on_delivered(self, now, out);
    }

    pub fn abort(&mut self, out: &mut Outbox) {
        if !matches!(self.phase, Phase::Idle | Phase::Delivered) {
            out.log(Level::Warning, "an epoch was aborted", &[("epoch", &self.epoch)]);
            out.count("epochs_aborted", 1);
            self.tell_leader(Step::Failed, out);
        }
        self.wind_up(out);
    }

    pub fn wind_up(&mut self, out: &mut Outbox) {
        if !matches!(self.phase, Phase::Idle) {
            self.leave_epoch(out);
            self.stand_by(out);
        }
    }

    /// Mail that was made and not confirmed goes to disk, also in an abort: another server may have
    /// had the commit, and told a sender that its message has gone.
    fn leave_epoch(&mut self, out: &mut Outbox) {
        self.phase = Phase::Idle;
        out.cancel(timer::WIND_UP);
        self.delivery.settle(self.epoch, &self.node, &mut self.accounts, out);
    }
}
