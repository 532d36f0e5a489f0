//! `samovar messaging agent`, which stays online and serves the profile's other commands.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::{Path, absolute};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use samovar_command::text::{one_line, time};
use samovar_command::{Error, Result, print, tell};
use samovar_messaging_client::{self as client, Client};

use super::desk::Desk;
use super::profile::Profile;
use super::requests::{Presence, Request};
use super::socket::{self, Answer};
use super::visit::{patience, warn_if_simulated};
use super::{error, vetting};

/// How long a request may wait for the agent to look up.
const GLANCE: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct AgentArgs {
    #[command(flatten)]
    profile: Profile,
    /// Print a systemd user unit that runs this agent, and end
    #[arg(long, requires = "passphrase_file")]
    systemd: bool,
    /// Warn when the cluster does not answer for this long, beyond two epochs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    timeout: Duration,
}

pub(super) enum Order {
    Serve(Request, Sender<Answer>),
    /// Go offline after at most this many epochs, and end.
    Leave(u32),
}

pub(super) struct Agent {
    client: Client,
    orders: Receiver<Order>,
    patience: Duration,
}

impl AgentArgs {
    pub fn run(self) -> Result<()> {
        if self.systemd {
            return self.unit().map(print);
        }
        let Desk::Own(client) = Desk::open(&self.profile)? else {
            return Err(Error::usage(
                "an agent or a chat already runs for this profile; use that, or end it",
            ));
        };
        let (mut agent, _orders) = Agent::new(*client, &self.profile, self.timeout)?;
        warn_if_simulated(vetting::protects_nothing(agent.client.manifest()));
        agent.run(None, |trouble| match trouble {
            Some(cause) => samovar_host::warn(format_args!("{cause}; the agent goes on trying")),
            None => tell("the agent is online"),
        })
    }

    fn unit(&self) -> Result<String> {
        let word = |path: &Path| -> Result<String> {
            let path = absolute(path).map_err(Error::usage)?;
            let text = path.to_str().filter(|it| !it.contains(char::is_control));
            let text = text.ok_or_else(|| {
                Error::usage(format!("a unit cannot name {path:?}; choose another path"))
            })?;
            Ok(format!(
                "\"{}\"",
                text.replace('\\', r"\\")
                    .replace('"', "\\\"")
                    .replace('%', "%%")
                    .replace('$', "$$")
            ))
        };
        let program = word(&std::env::current_exe().map_err(Error::failed)?)?;
        let [profile, file] = [Some(self.profile.folder()?), self.profile.passphrase_file.clone()]
            .map(|it| word(&it.unwrap_or_default()));
        Ok(format!(
            "[Unit]\nDescription=Samovar's messaging agent\n\n\
             [Service]\nExecStart={program} messaging agent --profile {} --passphrase-file {}\n\
             Restart=always\nRestartSec=5\nNoNewPrivileges=yes\nLimitCORE=0\n\n\
             [Install]\nWantedBy=default.target",
            profile?, file?
        ))
    }
}

fn serve(stream: &UnixStream, orders: &Sender<Order>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let (reply, answer) = mpsc::channel();
        orders.send(Order::Serve(socket::receive(&mut reader).ok()?, reply)).ok()?;
        socket::send(stream, &answer.recv().ok()?).ok()?;
    }
}

impl Agent {
    /// Opens the profile's socket.
    pub fn new(
        client: Client,
        profile: &Profile,
        timeout: Duration,
    ) -> Result<(Self, Sender<Order>)> {
        let ((sender, orders), folder) = (mpsc::channel(), profile.folder()?);
        let listener = socket::listen(&folder).map_err(|cause| {
            Error::failed(format!(
                "cannot make a socket in {} ({cause}); keep the profile on a local disk",
                folder.display()
            ))
        })?;
        let own = sender.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().filter(socket::is_same_user) {
                let orders = own.clone();
                thread::spawn(move || serve(&stream, &orders));
            }
        });
        Ok((Self { patience: patience(&client, timeout), client, orders }, sender))
    }

    /// Stays for that many epochs, or until it is told to leave. `report` hears why it is offline, and
    /// when it is online.
    pub fn run(&mut self, epochs: Option<u32>, report: impl Fn(Option<&str>)) -> Result<()> {
        let (mut presence, mut is_leaving) = (Presence::default(), epochs.is_some());
        let (mut last_epoch, silence) =
            (Instant::now(), 4 * self.client.manifest().epoch() + Duration::from_secs(2));
        self.client.go_online(epochs, self.patience).map_err(error)?;
        while self.client.is_online() {
            // Commands often ask several things in a row, so it looks again at once.
            let order = self.orders.try_recv().ok();
            let wait = if order.is_some() { GLANCE / 10 } else { GLANCE };
            match order {
                Some(Order::Serve(request, reply)) => {
                    presence.changes += u64::from(request.changes_account());
                    _ = reply.send(
                        request
                            .perform(&mut self.client, &presence)
                            .map_err(|it| one_line(&it.to_string())),
                    );
                }
                Some(Order::Leave(epochs)) => {
                    is_leaving = true;
                    self.client.leave_after(epochs);
                }
                None => {}
            }
            match self.client.poll(wait) {
                Ok(None) if last_epoch.elapsed() > silence && presence.trouble.is_none() => {
                    (presence.epoch, presence.trouble) =
                        (None, Some("the cluster has not answered for a while".into()));
                    report(presence.trouble.as_deref());
                }
                Ok(None) => {}
                Ok(epoch) => {
                    last_epoch = Instant::now();
                    if std::mem::replace(&mut presence.epoch, epoch).is_none() {
                        report(None);
                    }
                    presence.trouble = None;
                }
                Err(cause @ client::Error::Unreachable(_)) if !is_leaving => {
                    presence.epoch = None;
                    let cause = Some(one_line(&cause.to_string()));
                    if std::mem::replace(&mut presence.trouble, cause) != presence.trouble {
                        report(presence.trouble.as_deref());
                    }
                    thread::sleep(GLANCE);
                    self.client.go_online(None, self.patience).map_err(error)?;
                }
                Err(cause) => return Err(error(cause)),
            }
        }
        Ok(())
    }

    /// Runs on a thread, and gives its client back at the end.
    pub fn spawn(mut self, epochs: Option<u32>) -> thread::JoinHandle<(Client, Result<()>)> {
        thread::spawn(move || {
            let outcome = self.run(epochs, |_| {});
            drop(self.orders);
            (self.client, outcome)
        })
    }
}
