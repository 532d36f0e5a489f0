//! Going online for one command, and printing its notices.

use std::io::Write;
use std::time::Duration;

use samovar_command::text::{count, time};
use samovar_command::{Error, Result, tell};
use samovar_messaging_client::{Client, Epoch, Notice, Transfer};

use super::desk::Desk;
use super::profile::Profile;
use super::requests::View;
use super::{error, show, vetting};

/// Among fewer users than these, hiding is worth little.
pub(super) const FEW: u32 = 100;

/// The epochs of every command's stay, whatever it has to do.
pub(super) const STAY: u32 = 8;

/// How often a command that follows an agent asks what is new.
pub(super) const REFRESH: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Visit {
    #[command(flatten)]
    pub profile: Profile,
    /// Stay online for this many epochs, unless an agent runs; the network sees the number [default: 8]
    #[arg(long, value_name = "N")]
    pub epochs: Option<u32>,
    /// Give up when the cluster does not answer for this long, beyond two epochs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    pub timeout: Duration,
    /// Print each notice as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn patience(client: &Client, timeout: Duration) -> Duration {
    timeout.saturating_add(2 * client.manifest().epoch())
}

pub(super) fn warn_if_simulated(is_simulated: bool) {
    if is_simulated {
        samovar_host::warn(format_args!("this cluster is simulated, and hides no metadata"));
    }
}

pub(super) fn report_crowd(epoch: Epoch) {
    let users = count(epoch.online as usize, "user");
    if epoch.online < FEW {
        samovar_host::warn(format_args!(
            "only {users} shared epoch {}, so there are few to hide among",
            epoch.number
        ));
    } else {
        tell(format_args!("{users} shared epoch {}", epoch.number));
    }
}

/// What is left after a stay is not lost, but needs another.
pub(super) fn warn_if_unsent(view: &View) {
    let is_sending = view.transfers.iter().any(|it| !it.is_incoming && !it.has_left);
    if is_sending || view.acquaintances.iter().any(|it| !it.unsent.is_empty()) {
        samovar_host::warn(format_args!(
            "not all has gone yet; the rest is kept, and goes while `agent`, `chat` or `inbox` runs"
        ));
    }
}

impl Visit {
    pub(super) fn desk(&self) -> Result<Desk> {
        Desk::open(&self.profile)
    }

    pub(super) fn stay(&self, desk: &mut Desk) -> Result<()> {
        self.stay_and(desk, STAY, |_| Ok(()))
    }

    /// Stays for a number of epochs that is set beforehand, and calls `meanwhile` whenever mail may
    /// have come. Under an agent, which is online anyway, it only says if that is in trouble.
    pub(super) fn stay_and(
        &self,
        desk: &mut Desk,
        usual: u32,
        mut meanwhile: impl FnMut(&mut Desk) -> Result<()>,
    ) -> Result<()> {
        meanwhile(desk)?;
        let Desk::Own(client) = desk else {
            desk.view()?
                .presence
                .trouble
                .inspect(|it| samovar_host::warn(format_args!("the agent is offline: {it}")));
            return Ok(());
        };
        warn_if_simulated(vetting::protects_nothing(client.manifest()));
        client
            .go_online(Some(self.epochs.unwrap_or(usual)), patience(client, self.timeout))
            .map_err(error)?;
        let (mut smallest, mut outcome) = (None::<Epoch>, Ok(()));
        while let Desk::Own(client) = desk
            && client.is_online()
        {
            let epoch = client.poll(REFRESH).map_err(error)?;
            smallest = smallest.into_iter().chain(epoch).min_by_key(|it| it.online);
            // To end on its error would show what the mail was.
            outcome = outcome.and_then(|()| meanwhile(desk));
        }
        smallest.into_iter().for_each(report_crowd);
        outcome.and(desk.view().map(|it| warn_if_unsent(&it)))
    }

    /// Prints the unread notices that are `chosen`. One counts as read only once it has been written.
    pub(super) fn show_unread(
        &self,
        desk: &mut Desk,
        view: &View,
        chosen: impl Fn(&Notice) -> bool,
    ) -> Result<()> {
        let (mut shown, mut notices) = (Vec::new(), view.unread.iter().filter(|it| chosen(it)));
        let written =
            notices.try_for_each(|it| self.show(view, it).map(|()| shown.push(it.clone())));
        desk.mark_read(shown).and(written)
    }

    pub(super) fn show(&self, view: &View, notice: &Notice) -> Result<()> {
        self.write(&serde_json::json!(notice), show::line(view, notice))
    }

    pub(super) fn show_transfer(&self, view: &View, it: &Transfer) -> Result<()> {
        let side = if it.is_incoming { "from" } else { "to" };
        let json = serde_json::json!({"what": "pending", side: it.peer, "id": it.id, "name": it.name, "done": it.done, "bytes": it.len});
        self.write(&json, show::progress(view, it))
    }

    pub(super) fn write(&self, json: &serde_json::Value, line: String) -> Result<()> {
        let written =
            writeln!(std::io::stdout(), "{}", if self.json { show::json(json) } else { line });
        written.map_err(|cause| {
            Error::failed(format!("cannot write the output ({cause}); the rest stays unread"))
        })
    }
}
