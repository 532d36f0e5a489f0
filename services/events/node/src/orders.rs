//! What a node does for its deployer, and for nobody else.

use std::time::Duration;

use samovar_events_devices::slot_of;
use samovar_events_protocol::decode;
use samovar_events_protocol::node::{Instance, Order, Outcome, Placement, signed};
use samovar_service::{Connection, Outbox, Standing, Time, random};

use super::{Module, Node, Running, Voice, WATCH, WATCH_EVERY, process, tell};

/// The most bytes that a module's program may have.
pub const LARGEST_PROGRAM: usize = 512 << 20;

fn timer(instance: Instance, place: u16) -> u64 {
    u64::from(instance) << 16 | u64::from(place)
}

impl Node {
    pub(super) fn on_signed(
        &mut self,
        now: Time,
        from: Connection,
        bytes: &[u8],
        out: &mut Outbox,
    ) -> Option<()> {
        let (caller, (signature, order)) =
            (self.callers.get_mut(&from)?, bytes.split_first_chunk::<64>()?);
        if self
            .deployer
            .verify(signature, &signed(&caller.challenge, caller.orders, order))
            .is_err()
        {
            let why =
                "it obeys another deployer; start it with the key that `samovar events key` prints";
            tell(from, &Outcome::Refused(why.into()), &[], out);
            return None;
        }
        caller.orders += 1;
        out.treat(from, Standing::Bulk);
        let (order, rest) = decode(order)?;
        let outcome = self
            .obey(now, from, order, rest, out)
            .unwrap_or_else(|why| Some(Outcome::Refused(why)));
        outcome.inspect(|outcome| tell(from, outcome, &[], out));
        Some(())
    }

    /// There is no outcome yet for a module that is starting.
    fn obey(
        &mut self,
        now: Time,
        from: Connection,
        order: Order,
        rest: &[u8],
        out: &mut Outbox,
    ) -> Result<Option<Outcome>, String> {
        let program = &mut self.callers.get_mut(&from).ok_or("greet it first")?.program;
        match order {
            Order::List => {
                return Ok(Some(Outcome::Loaded(self.attached.values().copied().collect())));
            }
            Order::Probe { on } => {
                return Ok(Some(Outcome::Probes(match &mut self.bridge {
                    Some(bridge) => bridge.device.probe(on),
                    None => {
                        std::mem::replace(&mut self.probes, on.then(Vec::new)).unwrap_or_default()
                    }
                })));
            }
            Order::Log { from } => return Ok(Some(Outcome::Log(self.log.from(from)))),
            Order::Fetch { locker } => {
                return Ok(Some(Outcome::Stored(self.settings.lockers.fetch(&locker)?)));
            }
            Order::Discard { locker } => self.settings.lockers.discard(&locker)?,
            Order::Store { instance, locker } => {
                self.settings.lockers.prepare()?;
                let Some(module) = self.modules.get_mut(&instance) else {
                    return Ok(Some(Outcome::Gone));
                };
                module.locker = Some(locker);
            }
            Order::Part if program.len() + rest.len() > LARGEST_PROGRAM => {
                return Err("the program is over 512 MiB; build it with --mode release".into());
            }
            Order::Part => program.extend_from_slice(rest),
            Order::Load { is_enclave, .. } if is_enclave != self.settings.runs_enclaves => {
                return Err(
                    "it runs on another back end than its type says; change the type, or its --on"
                        .into(),
                );
            }
            Order::Load { instance, heap_size, .. } => {
                let program = std::mem::take(program);
                let shares_slot = |it| self.bridge.is_some() && slot_of(it) == slot_of(instance);
                let earlier = self.modules.keys().copied().find(|it| shares_slot(*it));
                self.unload(earlier.unwrap_or(instance), out);
                self.load(instance, self.log.voice(rest), heap_size, &program, from)?;
                out.timer(timer(instance, WATCH), now + WATCH_EVERY);
                return Ok(None);
            }
            Order::Unload { instance } => self.unload(instance, out),
            Order::Reset => Vec::from_iter(self.modules.keys().copied())
                .into_iter()
                .for_each(|it| self.unload(it, out)),
            Order::Route { instance, connection, to, address } => {
                let Some(module) = self.modules.get_mut(&instance) else {
                    return Ok(Some(Outcome::Gone));
                };
                if let Some(bridge) = &self.bridge {
                    bridge.route(instance, connection, address.is_none().then_some(to));
                }
                module.routes.insert(connection, (to, address));
            }
            Order::Periodic { instance, calls } => {
                let Some(module) = self.modules.get_mut(&instance) else {
                    return Ok(Some(Outcome::Gone));
                };
                module.periodic.clear();
                for (place, (entry, milliseconds)) in (0..WATCH).zip(calls) {
                    let period = Duration::from_millis(milliseconds.max(1).into());
                    module.periodic.push((entry, period, now + period));
                    out.timer(timer(instance, place), now + period);
                }
            }
        }
        Ok(Some(Outcome::Done))
    }

    fn load(
        &mut self,
        instance: Instance,
        voice: Voice,
        heap_size: u64,
        program: &[u8],
        by: Connection,
    ) -> Result<(), String> {
        let host = self
            .settings
            .listen
            .to_string()
            .rsplit_once(':')
            .map(|it| it.0.to_owned())
            .unwrap_or_default();
        let placement = Placement { node: self.own_address().to_string(), host, token: random() };
        let (routes, periodic, token) = (Default::default(), Vec::new(), placement.token);
        let running = match &self.bridge {
            Some(bridge) => Running::OnBoard(bridge.load(instance, placement, program)?),
            None => process::start(
                &self.settings.module_options,
                heap_size,
                &placement,
                program,
                &voice,
            )
            .map(Running::Process)
            .map_err(|cause| format!("it cannot start a process ({cause})"))?,
        };
        self.modules.insert(
            instance,
            Module {
                running,
                voice,
                locker: None,
                token,
                connection: None,
                queued: 0,
                awaited_by: vec![by],
                routes,
                periodic,
            },
        );
        Ok(())
    }
}
