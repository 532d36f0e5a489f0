//! Going online for one command.

use std::io::Write;
use std::time::Duration;

use samovar_command::text::{count, time};
use samovar_command::{Error, Result, tell};
use samovar_messaging_client::{Address, Client, Epoch, Notice};

use super::profile::Profile;
use super::vetting::protects_nothing;
use super::{error, show};

/// Among fewer users than these, hiding is worth little.
const FEW: u32 = 100;

/// One to get mail, and one to send its receipts.
pub(super) const LEAST_EPOCHS: u32 = 2;

/// How long a command waits for a receipt, once all has gone.
const RECEIPT_EPOCHS: u32 = 3;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Visit {
    #[command(flatten)]
    pub profile: Profile,
    /// Stay online for exactly this many epochs, so that the time says nothing of what you do
    /// [default: 2, or until what you send has gone]
    #[arg(long, value_name = "N")]
    pub epochs: Option<u32>,
    /// Give up when the cluster does not answer for this long, beyond two epochs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    timeout: Duration,
    /// Print each notice as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn warn_if_unprotected(client: &Client) {
    if protects_nothing(client.manifest()) {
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

impl Visit {
    pub fn patience(&self, client: &Client) -> Duration {
        self.timeout.saturating_add(2 * client.manifest().epoch())
    }

    /// Stays for a time that does not depend on what comes.
    pub fn look(&self, client: &mut Client) -> Result<()> {
        self.stay_while(client, |_, epochs| epochs < LEAST_EPOCHS)
    }

    /// Stays until all has gone once, and then a little while `is_waiting`.
    pub fn stay(&self, client: &mut Client, is_waiting: impl Fn(&Client) -> bool) -> Result<()> {
        let mut waited = 0;
        self.stay_while(client, |client, epochs| {
            let is_busy = client.account.has_unsent();
            waited += u32::from(!is_busy);
            epochs < LEAST_EPOCHS || is_busy || is_waiting(client) && waited <= RECEIPT_EPOCHS
        })
    }

    /// `goes_on` may change the account between epochs.
    pub fn stay_while(
        &self,
        client: &mut Client,
        mut goes_on: impl FnMut(&mut Client, u32) -> bool,
    ) -> Result<()> {
        warn_if_unprotected(client);
        let (mut epochs, mut smallest) = (0, None::<Epoch>);
        loop {
            let would_go_on = goes_on(client, epochs);
            if epochs == 0 {
                client.save().map_err(error)?;
            }
            if !self.epochs.map_or(would_go_on, |all| epochs < all) {
                client.go_offline();
                client.save().map_err(error)?;
                smallest.into_iter().for_each(report_crowd);
                return Ok(());
            }
            let epoch = client.next_epoch(self.patience(client)).map_err(error)?;
            smallest = smallest.into_iter().chain([epoch]).min_by_key(|it| it.online);
            epochs += 1;
        }
    }

    /// A notice counts as read only once it has been written.
    pub fn show_unread(&self, client: &mut Client) -> Result<()> {
        client.account.unread().iter().try_for_each(|notice| self.show(client, notice))?;
        client.mark_read().map_err(error)
    }

    pub fn show(&self, client: &Client, notice: &Notice) -> Result<()> {
        self.write(serde_json::json!(notice), show::line(&client.account, notice))
    }

    pub fn show_pending(&self, client: &Client, to: Address, id: u64) -> Result<()> {
        let name = show::name(&client.account, to);
        let line = format!(
            "* #{id} to {name} has no receipt yet; `inbox` will tell, and sends it again if need be"
        );
        self.write(serde_json::json!({"what": "pending", "to": to, "id": id}), line)
    }

    fn write(&self, json: serde_json::Value, line: String) -> Result<()> {
        let written =
            writeln!(std::io::stdout(), "{}", if self.json { json.to_string() } else { line });
        written.map_err(|cause| {
            Error::failed(format!("cannot write the output ({cause}); the rest stays unread"))
        })
    }
}
