//! What a user runs.

mod chat;
mod profile;
mod show;
mod vetting;
mod visit;

use std::io::Read;

use samovar_command::text::Table;
use samovar_command::{Error, Result, print};
use samovar_host::Payloads;
use samovar_launch::Program;
use samovar_messaging_client::{Client, LONGEST_TEXT, Notice, Relation};

use profile::{Profile, RegisterArgs, TrustArgs};
use visit::Visit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account, and print its address
    Register(RegisterArgs),
    /// Print your address
    Address(Profile),
    /// Ask a user to be a contact; contacts see when you are online
    Invite(Welcome),
    /// Agree to be a user's contact
    Accept(Welcome),
    /// Send a text
    Send {
        /// A contact's name, or anyone's address
        to: String,
        /// The text, which other users of this machine can see here [default: standard input]
        text: Vec<String>,
        #[command(flatten)]
        visit: Visit,
    },
    /// Fetch your mail, and show what is new
    Inbox {
        /// Show what you have read before, too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        visit: Visit,
    },
    /// Stay online, and send and show messages as they come
    Chat(chat::ChatArgs),
    /// List your contacts, and everyone else that you know of
    Contacts(Profile),
    /// Ignore a user from now on, and revoke its slot
    Remove {
        /// Its name or address
        who: String,
        #[command(flatten)]
        visit: Visit,
    },
    /// Take up your cluster's new manifest, after an upgrade
    Trust(TrustArgs),
}

#[derive(clap::Args)]
pub struct Welcome {
    /// Its address, or the name that you gave it
    who: String,
    /// What to call it
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    visit: Visit,
}

/// Bad input has status 2, and all else 1.
fn error(cause: samovar_messaging_client::Error) -> Error {
    let message = samovar_command::text::one_line(&cause.to_string());
    match cause {
        samovar_messaging_client::Error::Usage(_)
        | samovar_messaging_client::Error::File { .. } => Error::usage(message),
        _ => Error::failed(message),
    }
}

impl Command {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let program = Program::built_in(payloads, "messaging")?;
        match self {
            Self::Register(args) => args.run(program),
            Self::Trust(args) => args.run(program),
            Self::Chat(args) => args.run(),
            Self::Address(profile) => profile.open().map(|client| print(client.account.address())),
            Self::Contacts(profile) => profile.open().map(|client| list(&client)),
            Self::Invite(args) => args.run(false),
            Self::Accept(args) => args.run(true),
            Self::Send { to, text, visit } => send(&to, &text, &visit),
            Self::Inbox { all, visit } => {
                let mut client = visit.profile.open()?;
                if all {
                    client
                        .history()
                        .map_err(error)?
                        .iter()
                        .try_for_each(|it| visit.show(&client, it))?;
                }
                // What has come is shown even if the cluster then goes away.
                let stayed = visit.look(&mut client);
                visit.show_unread(&mut client).and(stayed)
            }
            Self::Remove { who, visit } => {
                let mut client = visit.profile.open()?;
                let address = client.account.find(&who).map_err(error)?;
                client.account.remove(address);
                visit.look(&mut client)
            }
        }
    }
}

impl Welcome {
    fn run(self, is_answer: bool) -> Result<()> {
        let mut client = self.visit.profile.open()?;
        let address = client.account.find(&self.who).map_err(error)?;
        let relation = |client: &Client| client.account.acquaintance(address).map(|it| it.relation);
        let has_asked = |client: &Client| {
            matches!(relation(client), Some(Relation::Inviting | Relation::Contact))
        };
        if let Some(name) = &self.name {
            client.account.name(address, name).map_err(error)?;
        }
        // An invitation that is still on the cluster is answered within the same stay.
        let mut is_done = false;
        self.visit.stay_while(&mut client, |client, epochs| {
            if !is_done && (!is_answer || has_asked(client)) {
                client.account.welcome(address);
                is_done = true;
            }
            epochs < visit::LEAST_EPOCHS || client.account.has_unsent()
        })?;
        if !is_done {
            return Err(Error::usage("no invitation has come from that user; `invite` it instead"));
        }
        let name = show::name(&client.account, address);
        print(if has_asked(&client) {
            format!("{name} is now a contact")
        } else {
            format!("invited {name}")
        });
        Ok(())
    }
}

fn send(to: &str, words: &[String], visit: &Visit) -> Result<()> {
    let text = if words.is_empty() { standard_input()? } else { words.join(" ") };
    let mut client = visit.profile.open()?;
    let to = client.account.find(to).map_err(error)?;
    let id = client.account.send(to, &text).map_err(error)?;
    let outcome =
        |client: &Client| client.account.unread().iter().find(|it| it.id() == Some(id)).cloned();
    visit.stay(&mut client, |client| outcome(client).is_none()).inspect_err(|_| {
        samovar_host::warn(format_args!("#{id} is queued, and goes when you are next online"));
    })?;
    match outcome(&client) {
        Some(notice @ Notice::Failed { .. }) => {
            Err(Error::failed(show::line(&client.account, &notice)))
        }
        Some(notice) => visit.show(&client, &notice),
        None => visit.show_pending(&client, to, id),
    }
}

/// The line break that ends a file is no part of its text.
fn standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(LONGEST_TEXT as u64 + 6).read_to_end(&mut bytes).map_err(Error::usage)?;
    if bytes.len() > LONGEST_TEXT + 5 {
        return Err(Error::usage(format!(
            "the text is too long; send at most {LONGEST_TEXT} bytes at once"
        )));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| Error::usage("the text is not UTF-8; convert it, as with iconv"))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).into())
}

fn list(client: &Client) {
    let mut table = Table::new(["name", "relation", "undelivered", "address"]);
    for it in client.account.acquaintances() {
        let relation = format!("{:?}", it.relation).to_lowercase();
        table.row([
            it.name.unwrap_or_default(),
            relation,
            it.pending.len().to_string(),
            it.address.to_string(),
        ]);
    }
    print(table.unwrapped().to_string().trim_end());
}
