//! Sends a load over open connections.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use samovar_command::{Error, Result};
use samovar_lab::latency::{OpenLoop, thread_cpu_time};

use super::link::Link;
use super::pacer::{Pacer, TIMER};
use super::sender::Sender;
use super::{Clients, Interrupt, Report};

/// What the clients send.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The messages of all clients together, shared as evenly as they can be.
    pub messages: usize,
    /// The most that one client leaves unanswered.
    pub depth: usize,
    /// Messages a second of all clients together, or else as many as the depth allows.
    pub rate: Option<f64>,
}

/// A load under way.
struct Run {
    depth: usize,
    senders: Vec<Sender>,
    /// How many senders are not done.
    busy: usize,
    /// When each sender last had a reply, or began to wait for one.
    heard: Vec<Instant>,
    origin: Instant,
    date: Duration,
    outgoing: Vec<u8>,
    report: Report,
}

impl Clients {
    /// Sends `load` and waits for every reply. A connection that fails is given up, and the
    /// others go on; see [`Report::success`].
    pub fn run(&mut self, load: Load, interrupt: Interrupt<'_>) -> Result<Report> {
        let schedule = load.rate.map(|rate| OpenLoop { rate, requests: load.messages });
        let length = |it: OpenLoop| Duration::try_from_secs_f64(it.requests as f64 / it.rate);
        if schedule.is_some_and(|it| length(it).is_err()) {
            return Err(Error::usage("that load would never end; raise the rate"));
        }
        let (computed, mut run) = (thread_cpu_time(), Run::new(self, load));
        let pacer = schedule.map(|it| Pacer::new(it, run.origin, self.poll.registry()));
        let mut pacer = pacer.transpose().map_err(Error::failed)?;
        for (index, link) in self.links.iter_mut().enumerate() {
            run.step(index, link, Ok(()));
        }
        let (mut is_due, mut patrolled) = (true, run.origin);
        while run.busy > 0 {
            if let Some(pacer) = pacer.as_mut().filter(|_| is_due) {
                run.release(pacer, &mut self.links).map_err(Error::failed)?;
            }
            if run.busy == 0 {
                break;
            }
            self.wait().map_err(Error::failed)?;
            is_due = false;
            for event in &self.events {
                let index = event.token().0;
                is_due |= event.token() == TIMER;
                if let Some(sender) = run.senders.get_mut(index).filter(|it| !it.is_done()) {
                    let link = &mut self.links[index];
                    let received = link.receive(event, &mut self.buffer, &mut sender.inbox);
                    run.step(index, link, received);
                }
            }
            if patrolled.elapsed() >= super::INTERRUPT_POLL {
                interrupt()?;
                patrolled = Instant::now();
                run.give_up_on_the_silent(self.timeout);
            }
        }
        let (elapsed, computing) = (run.origin.elapsed(), thread_cpu_time() - computed);
        let doubt = pacer.and_then(|pacer| pacer.doubt(computing, elapsed));
        let sent = run.senders.iter().map(Sender::sent).sum();
        Ok(Report { sent, elapsed, computing, doubt, ..run.report })
    }
}

impl Run {
    fn new(clients: &Clients, load: Load) -> Self {
        let count = clients.links.len();
        let sender = |index: usize| {
            let name =
                if count == 1 { "SingleClient".into() } else { format!("Client-{}", index + 1) };
            let quota = load.messages / count + usize::from(index < load.messages % count);
            Sender::new(name, quota, load.rate.is_some())
        };
        let senders: Vec<_> = (0..count).map(sender).collect();
        let report = Report {
            clients: count,
            messages: load.messages,
            handshakes: clients.handshakes.clone(),
            connecting: clients.connecting,
            ..Report::default()
        };
        let origin = Instant::now();
        Self {
            depth: load.depth,
            busy: senders.iter().filter(|it| !it.is_done()).count(),
            senders,
            heard: vec![origin; count],
            origin,
            date: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            outgoing: Vec::new(),
            report,
        }
    }

    /// The clients take turns. Oversleeping is the generator's delay, so latency counts from now.
    fn release(&mut self, pacer: &mut Pacer, links: &mut [Link]) -> io::Result<()> {
        let (now, count) = (Instant::now(), links.len());
        let due = pacer.take_due(now)?;
        due.clone().for_each(|message| self.senders[message % count].release(now));
        for index in due.take(count).map(|message| message % count) {
            self.step(index, &mut links[index], Ok(()));
        }
        Ok(())
    }

    /// Checks what one client has received, and sends what it now may.
    fn step(&mut self, index: usize, link: &mut Link, received: io::Result<()>) {
        let (sender, now) = (&mut self.senders[index], Instant::now());
        if sender.is_done() {
            return;
        }
        if !sender.is_waiting() || sender.inbox.contains(&b'\n') {
            self.heard[index] = now;
        }
        if let Err(why) = sender.check(now, &mut self.report.latencies) {
            return self.fail(index, &why);
        }
        if sender.is_done() {
            self.busy -= 1;
            return;
        }
        let sent = received.and_then(|()| {
            self.outgoing.clear();
            sender.write(self.depth, now, self.date + (now - self.origin), &mut self.outgoing);
            link.send(&self.outgoing)
        });
        if let Err(why) = sent {
            self.fail(index, &why.to_string());
        }
    }

    fn give_up_on_the_silent(&mut self, timeout: Duration) {
        let now = Instant::now();
        for index in 0..self.senders.len() {
            if self.senders[index].is_waiting() && now - self.heard[index] > timeout {
                self.fail(index, &format!("no reply came in {timeout:?}"));
            }
        }
    }

    fn fail(&mut self, index: usize, why: &str) {
        let sender = &mut self.senders[index];
        self.report.first_failure.get_or_insert_with(|| format!("{}: {why}", sender.name()));
        sender.abandon();
        self.busy -= 1;
    }
}
