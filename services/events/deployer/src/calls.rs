//! The deployer's own calls, and those that it has a node make.

use samovar_command::{Error, Result};
use samovar_events_protocol::manage::{Command, Reply};
use samovar_events_protocol::node::Order;
use samovar_events_protocol::{LONGEST_EVENT, Role};

use super::node::GREETING;
use super::{Deployer, Health, Instance};

impl Deployer {
    /// Runs an input, a handler or an entry.
    pub fn run(
        &mut self,
        module: &str,
        role: Role,
        name: &str,
        argument: &[u8],
    ) -> Result<Vec<u8>> {
        if argument.len() > LONGEST_EVENT {
            return Err(Error::usage("--arg has over 65,515 bytes; give fewer"));
        }
        let instance = self.instance(module)?;
        // The call itself may take long, so a module that is stuck is found first.
        if !self.state.is_legacy && self.health(&instance, GREETING)? == Health::Silent {
            return Err(Error::failed(format!(
                "{module} does not answer; it is stuck, or its process is stopped"
            )));
        }
        let command = Command::Run {
            endpoint: instance.endpoint(role, name)?,
            bytes: argument.to_vec().into(),
        };
        Ok(if let Reply::Bytes(bytes) = self.command(&instance, command)? {
            bytes.to_vec()
        } else {
            Vec::new()
        })
    }

    /// Sends on a direct connection, which must go to an endpoint of this role.
    pub fn send(&mut self, connection: &str, role: Role, argument: &[u8]) -> Result<Vec<u8>> {
        let connection = self.descriptor.connection(connection)?;
        let (name, to) = (&connection.name, connection.to.clone());
        match (&connection.from, to.role) {
            (Some(from), _) => Err(Error::usage(format!(
                "{name} is {}'s; choose one with `direct: true`",
                from.module
            ))),
            (None, Role::Input) if role != to.role => {
                Err(Error::usage(format!("{name} goes to an input; use `output`")))
            }
            (None, Role::Handler) if role != to.role => {
                Err(Error::usage(format!("{name} goes to a handler; use `request`")))
            }
            (None, _) => self.run(&to.module, role, &to.name, argument),
        }
    }

    /// Starts the periodic event, or all of them and no others.
    pub fn register(&mut self, only: Option<&str>) -> Result<()> {
        let only = only.map(|name| {
            self.descriptor.event(name).map(|it| (it.entry.module.clone(), it.name.clone()))
        });
        let (module, event) = only.transpose()?.unzip();
        for name in self.chosen(module.as_deref())? {
            let own = self
                .descriptor
                .periodic
                .iter()
                .filter(|it| it.entry.module == name)
                .map(|it| it.name.clone());
            let had =
                self.state.modules.get(&name).map(|it| it.periodic.clone()).unwrap_or_default();
            let wanted = own
                .filter(|it| event.as_ref().is_none_or(|event| event == it) || had.contains(it))
                .collect();
            if !(had.is_empty() && had == wanted) {
                let instance = Instance { periodic: wanted, ..self.instance(&name)? };
                self.allow_periodic(&instance)
                    .and_then(|calls| self.order(&instance.node, &calls))?;
                self.remember(&instance)?;
                self.say(format_args!(
                    "{name} has {}",
                    samovar_command::text::count(instance.periodic.len(), "periodic event")
                ));
            }
        }
        Ok(())
    }

    /// Tells the instance of its periodic events, and gives the order for its node.
    pub(super) fn allow_periodic(&mut self, instance: &Instance) -> Result<Order> {
        let events =
            self.descriptor.periodic.iter().filter(|it| {
                instance.periodic.contains(&it.name) && it.entry.module == instance.name
            });
        let events =
            events.map(|it| Ok((instance.endpoint(Role::Entry, &it.entry.name)?, it.milliseconds)));
        let events: Vec<_> = events.collect::<Result<_>>()?;
        self.command(
            instance,
            Command::AllowPeriodic { entries: events.iter().map(|it| it.0).collect() },
        )?;
        Ok(Order::Periodic {
            instance: instance.number,
            calls: events.iter().map(|it| (it.0.number(), it.1)).collect(),
        })
    }
}
