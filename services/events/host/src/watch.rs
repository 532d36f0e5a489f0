//! The deployer that stays running, for `up`, `demo` and `watch`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_events_deployer::{Deployer, Health};
use samovar_host::warn;

/// The pause between two looks at the modules.
pub const ROUND: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(2);

/// Modules that take the health of all get it this often, and at each change.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// Nothing is started more than `MOST_STARTS` times within `WINDOW`.
const MOST_STARTS: usize = 5;
const WINDOW: Duration = Duration::from_secs(30);

/// Slows the restarts of a module or a node that keeps ending.
#[derive(Default)]
pub struct Pace {
    starts: Vec<Instant>,
    has_said_so: bool,
}

impl Pace {
    /// Returns whether `name` may be started now, and if so counts that start.
    pub fn allows(&mut self, name: &str) -> bool {
        self.starts.retain(|it| it.elapsed() < WINDOW);
        let allows = self.starts.len() < MOST_STARTS;
        if allows {
            self.has_said_so &= !self.starts.is_empty();
            self.starts.push(Instant::now());
        } else if !std::mem::replace(&mut self.has_said_so, true) {
            warn(format_args!(
                "{name} does not stay up, so it is started at most {MOST_STARTS} times in {} s; see `logs`, and then `update` it, or drop its waiting events with `connect --discard`",
                WINDOW.as_secs()
            ));
        }
        allows
    }
}

/// What is to be done, under the lock, once modules have been brought back.
pub type Then<'a> = Box<dyn FnMut(&mut Deployer) -> Result<()> + 'a>;

/// It holds the lock only while it changes something, so other commands work beside it.
pub struct Watcher<'a> {
    pub deployer: Deployer,
    then: Then<'a>,
    needs_then: bool,
    paces: BTreeMap<String, Pace>,
    health: BTreeMap<String, Health>,
    /// When the health was last reported, if it has not changed since.
    reported: Option<Instant>,
    last_fault: Option<String>,
}

impl<'a> Watcher<'a> {
    pub fn new(mut deployer: Deployer, then: Then<'a>) -> Self {
        deployer.unlock();
        (deployer.is_quiet, deployer.discards_states) = (true, Vec::new());
        let (paces, health, reported, last_fault) = Default::default();
        Self { deployer, then, needs_then: false, paces, health, reported, last_fault }
    }

    /// Looks at all modules, and mends what it can. What fails is tried again in the next round.
    pub fn round(&mut self) {
        let fault = self.look_and_mend().err().map(|it| it.to_string());
        self.deployer.unlock();
        if let Some(new) = fault.as_ref().filter(|_| fault != self.last_fault) {
            warn(format_args!("{new}"));
        }
        self.last_fault = fault;
    }

    fn look_and_mend(&mut self) -> Result<()> {
        self.deployer.refresh()?;
        if self.deployer.state.is_legacy {
            return Ok(());
        }
        let health = self.deployer.survey(PATIENCE);
        let ended = Vec::from_iter(
            health.iter().filter(|it| *it.1 == Health::Ended).map(|it| it.0.clone()),
        );
        let is_due =
            health != self.health || self.reported.is_none_or(|it| it.elapsed() > HEARTBEAT);
        let reports = is_due && !self.deployer.health_takers(&health).is_empty();
        let is_cut_short = self.deployer.state.update.is_some() || has_unconnected(&self.deployer);
        let has_work = reports || is_cut_short || !ended.is_empty() || self.needs_then;
        let seen = instances(&self.deployer);
        // What was seen means nothing if another deployer has replaced an instance meanwhile.
        if has_work && !(self.deployer.lock(false)? && instances(&self.deployer) == seen) {
            return Ok(());
        }
        for (name, now) in health.iter().filter(|(name, now)| self.health.get(*name) != Some(now)) {
            match now {
                Health::Silent => warn(format_args!("{name} does not answer")),
                Health::OutOfReach(why) => warn(format_args!("{name}: {why}")),
                Health::Running | Health::Ended => {}
            }
        }
        self.health = health;
        let mut outcome = Ok(());
        if reports {
            self.reported = Some(Instant::now());
            outcome = self.deployer.report_health(&self.health);
        }
        if has_work { self.mend(&ended).and(outcome) } else { outcome }
    }

    fn mend(&mut self, ended: &[String]) -> Result<()> {
        self.deployer.finish_update()?;
        let mut outcome = Ok(());
        for name in ended {
            let instance = self.deployer.instance(name)?;
            if !self.deployer.is_alive(&instance)?
                && self.paces.entry(name.clone()).or_default().allows(name)
            {
                let revived = self.deployer.revive(name);
                outcome = outcome.and(revived.map_err(|cause| {
                    Error::failed(format!("{name} cannot be brought back: {cause}"))
                }));
            }
        }
        if has_unconnected(&self.deployer) {
            let connected = self.deployer.reconnect()?;
            self.needs_then |= !connected.is_empty();
            for name in connected {
                let is_kept = self.deployer.state.kept.contains_key(&name);
                let state = if is_kept { "its sealed state" } else { "a new state" };
                eprintln!("{name} is running again, attested and connected, with {state}");
            }
            self.reported = None;
        }
        if self.needs_then {
            (self.then)(&mut self.deployer)?;
            self.needs_then = false;
        }
        outcome
    }
}

fn instances(deployer: &Deployer) -> Vec<u32> {
    deployer.state.modules.values().map(|it| it.number).collect()
}

fn has_unconnected(deployer: &Deployer) -> bool {
    deployer.state.modules.values().any(|it| it.is_unconnected)
}
