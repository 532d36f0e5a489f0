//! `samovar messaging chat`.

use std::io::{BufRead, Read};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use samovar_command::Result;
use samovar_messaging_client::{Account, Address, Error, LONGEST_TEXT, Relation};

use super::visit::{Visit, report_crowd, warn_if_unprotected};
use super::{error, show};

const HELP: &str = "type a line to send it, or: /to WHO, /invite WHO [NAME], /accept WHO [NAME], \
    /remove WHO, /contacts, /users, /quit; start a text with // for /";

/// After the input ends, it waits this long for receipts.
const LINGER: u32 = 3;

#[derive(clap::Args)]
pub struct ChatArgs {
    /// Whom your lines go to, at first: a contact's name, or anyone's address
    with: Option<String>,
    #[command(flatten)]
    visit: Visit,
}

struct Chat {
    lines: Receiver<Vec<u8>>,
    with: Option<Address>,
    /// How many users shared the last epoch that was reported.
    crowd: Option<u32>,
    is_over: bool,
}

impl ChatArgs {
    pub fn run(self) -> Result<()> {
        let mut client = self.visit.profile.open()?;
        let with =
            self.with.as_deref().map(|who| client.account.find(who)).transpose().map_err(error)?;
        let (typed, lines) = mpsc::channel();
        std::thread::spawn(move || std::iter::from_fn(next_line).try_for_each(|it| typed.send(it)));
        warn_if_unprotected(&client);
        eprintln!("{HELP}");
        let (mut chat, mut epochs, mut lingered, mut is_lost) =
            (Chat { lines, with, crowd: None, is_over: false }, 0, 0, false);
        loop {
            let is_idle = chat.is_over && !client.account.has_unsent();
            lingered += u32::from(is_idle);
            let awaits_receipts = client.account.acquaintances().any(|it| !it.pending.is_empty());
            if self
                .visit
                .epochs
                .map_or(is_idle && (!awaits_receipts || lingered > LINGER), |all| epochs >= all)
            {
                client.go_offline();
                return self.visit.show_unread(&mut client);
            }
            self.visit.show_unread(&mut client)?;
            match client.next_epoch_with(self.visit.patience(&client), |account| chat.read(account))
            {
                Ok(epoch) => {
                    (epochs, is_lost) = (epochs + 1, false);
                    // A change by less than half is no news.
                    if chat.crowd.is_none_or(|last| 2 * last.abs_diff(epoch.online) >= last) {
                        chat.crowd = Some(epoch.online);
                        report_crowd(epoch);
                    }
                }
                Err(cause) => {
                    chat.read(&mut client.account);
                    client.save().map_err(error)?;
                    if chat.is_over || !matches!(cause, Error::Unreachable(_)) {
                        return Err(error(cause));
                    }
                    if !std::mem::replace(&mut is_lost, true) {
                        samovar_host::warn(format_args!(
                            "{cause}; what you type is kept, and this goes on trying"
                        ));
                    }
                    chat.crowd = None;
                }
            }
        }
    }
}

/// A line of standard input. One that is longer than any text is skipped, and never held whole.
fn next_line() -> Option<Vec<u8>> {
    // With room for an escaped `/`, and for CR and LF.
    let (mut input, mut line, room) = (std::io::stdin().lock(), Vec::new(), LONGEST_TEXT + 3);
    let len = (&mut input).take(room as u64).read_until(b'\n', &mut line).ok()?;
    if line.pop_if(|it| *it == b'\n').is_none() && len == room {
        eprintln!("samovar: that line is too long; send at most {LONGEST_TEXT} bytes at once");
        return input.skip_until(b'\n').ok().map(|_| Vec::new());
    }
    (len > 0).then_some(line)
}

impl Chat {
    fn read(&mut self, account: &mut Account) {
        while !self.is_over {
            match self.lines.try_recv() {
                Ok(line) => {
                    let line = String::from_utf8_lossy(&line);
                    let obeyed = self.obey(line.trim_end_matches('\r'), account);
                    obeyed.unwrap_or_else(|cause| eprintln!("samovar: {cause}"));
                }
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => self.is_over = true,
            }
        }
    }

    fn obey(&mut self, line: &str, account: &mut Account) -> Result<(), Error> {
        let Some(command) = line.strip_prefix('/').filter(|rest| !rest.starts_with('/')) else {
            if line.trim().is_empty() {
                return Ok(());
            }
            let to =
                self.with.ok_or(Error::Usage("that went to nobody; say /to WHO first".into()))?;
            return account.send(to, line.strip_prefix('/').unwrap_or(line)).map(drop);
        };
        match command.split_whitespace().collect::<Vec<_>>()[..] {
            // After a slip, lines must not go on to whoever had them before.
            ["to", who] => self.with = Some(account.find(who).inspect_err(|_| self.with = None)?),
            ["invite" | "accept", who, ref name @ ..] if name.len() <= 1 => {
                self.with = None;
                let address = account.find(who)?;
                name.iter().try_for_each(|name| account.name(address, name))?;
                account.welcome(address);
                self.with = Some(address);
                eprintln!("your lines now go to {}", show::name(account, address));
            }
            ["remove", who] => account.remove(account.find(who)?),
            ["contacts"] => {
                let contacts =
                    account.acquaintances().filter(|it| it.relation == Relation::Contact);
                contacts.for_each(|it| eprintln!("{}", show::name(account, it.address)));
            }
            ["users"] => self.crowd = None,
            ["quit"] => self.is_over = true,
            _ => eprintln!("{HELP}"),
        }
        Ok(())
    }
}
