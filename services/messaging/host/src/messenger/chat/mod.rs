//! `samovar messaging chat`. It talks to the profile's agent, and runs one itself if there is none.

mod commands;
mod conversations;
mod drawing;
mod lines;
mod screen;

use std::io::IsTerminal;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use samovar_command::{Error, Result};
use samovar_messaging_client::Client;

use super::agent::{Agent, Order};
use super::desk::Desk;
use super::visit::{STAY, Visit, warn_if_unsent};
pub(super) use lines::follow;

#[derive(clap::Args)]
pub struct ChatArgs {
    /// Whom your lines go to, at first: a contact's or a group's name, or anyone's address
    with: Option<String>,
    #[command(flatten)]
    visit: Visit,
}

struct OwnAgent {
    orders: Sender<Order>,
    thread: JoinHandle<(Client, Result<()>)>,
}

struct Session {
    desk: Desk,
    own: Option<OwnAgent>,
    has_fixed_stay: bool,
}

impl ChatArgs {
    pub fn run(self) -> Result<()> {
        let mut session = Session::open(&self.visit)?;
        let with = self.with.as_deref().map(|who| session.desk.find(who)).transpose();
        let outcome = with.and_then(|with| match std::io::stdin().is_terminal() {
            true => screen::run(&mut session, with, &self.visit),
            false => lines::run(&mut session, with, &self.visit),
        });
        session.close(outcome, |desk, view| match std::io::stdin().is_terminal() {
            true => Ok(()),
            false => self.visit.show_unread(desk, view, |_| true),
        })
    }
}

impl Session {
    fn open(visit: &Visit) -> Result<Self> {
        let (desk, own) = match Desk::open(&visit.profile)? {
            Desk::Own(client) => {
                let (agent, orders) = Agent::new(*client, &visit.profile, visit.timeout)?;
                let desk = Desk::of_agent(&visit.profile)?
                    .ok_or_else(|| Error::failed("the profile's socket has gone; try again"))?;
                (desk, Some(OwnAgent { orders, thread: agent.spawn(visit.epochs) }))
            }
            desk => (desk, None),
        };
        Ok(Self { desk, own, has_fixed_stay: visit.epochs.is_some() })
    }

    /// Returns whether its own agent now stays a little longer. That time is fixed, so that it does
    /// not show whether anything was left to send.
    fn leave(&self) -> bool {
        let epochs = if self.has_fixed_stay { u32::MAX } else { STAY };
        self.own.as_ref().is_some_and(|it| it.orders.send(Order::Leave(epochs)).is_ok())
    }

    /// If its own agent has ended, which is how a chat learns to, calls `at_last` with its client.
    fn close(
        self,
        outcome: Result<()>,
        at_last: impl FnOnce(&mut Desk, &super::requests::View) -> Result<()>,
    ) -> Result<()> {
        // An order fails only once the agent has gone.
        let Some(own) = self.own.filter(|it| it.orders.send(Order::Leave(u32::MAX)).is_err())
        else {
            return outcome;
        };
        let (client, stayed) = own.thread.join().expect("the agent does not panic");
        let mut desk = Desk::Own(client.into());
        let view = desk.view()?;
        warn_if_unsent(&view);
        at_last(&mut desk, &view).and(stayed)
    }
}
