//! What a user runs.

mod agent;
mod chat;
mod contacts;
mod desk;
mod files;
mod profile;
mod requests;
mod sending;
mod show;
mod socket;
mod vetting;
mod visit;

use std::path::PathBuf;

use samovar_command::{Error, Result, print};
use samovar_host::Payloads;
use samovar_launch::Program;
use samovar_messaging_client::Notice;

use contacts::Welcome;
use desk::Desk;
use profile::{BackupArgs, Profile, RegisterArgs, TrustArgs};
use requests::Request;
use visit::Visit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account, and print its address
    Register(RegisterArgs),
    /// Print your address
    Address(Profile),
    /// Ask a user to be a contact; contacts see when you are online
    Invite(Welcome),
    /// Agree to be a user's contact, or to join a group
    Accept(Welcome),
    /// Send a text or a file
    Send(sending::SendArgs),
    /// Fetch your mail, and show what is new
    Inbox {
        /// Show what you have read and written before, too
        #[arg(long)]
        all: bool,
        /// Go on showing messages as they come
        #[arg(long)]
        follow: bool,
        #[command(flatten)]
        visit: Visit,
    },
    /// Read and write your conversations, on a full screen or line by line from a pipe
    Chat(chat::ChatArgs),
    /// Stay online, so that other commands return at once and the network cannot tell when you use them
    Agent(agent::AgentArgs),
    /// List your contacts and groups, and everyone else that you know of
    Contacts(Profile),
    /// Make a group of up to 8, and invite its members
    Group {
        /// Its name
        name: String,
        /// The other members' names or addresses
        #[arg(required = true)]
        members: Vec<String>,
        #[command(flatten)]
        visit: Visit,
    },
    /// Fetch your mail, and list the files that have come or are under way
    Files(Visit),
    /// Write a file that has come into a folder
    Save {
        /// Its number, as `files` shows it
        id: u64,
        /// The folder
        #[arg(default_value = ".")]
        folder: PathBuf,
        #[command(flatten)]
        profile: Profile,
    },
    /// Ignore a user from now on and revoke its slot, or forget a group
    Remove {
        /// Its name or address
        who: String,
        #[command(flatten)]
        visit: Visit,
    },
    /// Write your keys, contacts, history and files to one encrypted file
    Backup(BackupArgs),
    /// Make a profile from a backup
    Restore(BackupArgs),
    /// Tell your contacts that this account is stolen or given up, for good
    Retire {
        /// Confirm it, as it cannot be undone
        #[arg(long, required = true)]
        yes: bool,
        #[command(flatten)]
        visit: Visit,
    },
    /// Take up your cluster's new manifest, after an upgrade
    Trust(TrustArgs),
}

/// Bad input has status 2, and all else 1.
fn error(cause: samovar_messaging_client::Error) -> Error {
    let message = samovar_command::text::one_line(&cause.to_string());
    match cause {
        samovar_messaging_client::Error::Usage(_)
        | samovar_messaging_client::Error::InUse(_)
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
            Self::Agent(args) => args.run(),
            Self::Address(profile) => Desk::open(&profile)?.view().map(|it| print(it.address)),
            Self::Contacts(profile) => {
                Desk::open(&profile)?.view().map(|it| print(contacts::table(&it)))
            }
            Self::Invite(args) => args.run(false),
            Self::Accept(args) => args.run(true),
            Self::Group { name, members, visit } => contacts::make_group(name, &members, &visit),
            Self::Send(args) => args.run(),
            Self::Inbox { all, follow, visit } => inbox(all, follow, &visit),
            Self::Files(visit) => files::list(&visit),
            Self::Save { id, folder, profile } => {
                files::save(&mut Desk::open(&profile)?, id, &folder).map(|it| print(it.display()))
            }
            Self::Remove { who, visit } => contacts::remove(&who, &visit),
            Self::Backup(args) => args.back_up(),
            Self::Restore(args) => args.restore(),
            Self::Retire { visit, .. } => contacts::retire(&visit),
        }
    }
}

fn inbox(all: bool, follow: bool, visit: &Visit) -> Result<()> {
    let show_history = |desk: &mut Desk| {
        let (view, history) =
            (desk.view()?, if all { desk.ask(Request::History)? } else { Vec::<Notice>::new() });
        history.iter().try_for_each(|it| visit.show(&view, it))
    };
    if follow {
        return chat::follow(visit, show_history);
    }
    let mut desk = visit.desk()?;
    show_history(&mut desk)?;
    // What has come is shown even if the cluster then goes away.
    let (stayed, view) = (visit.stay(&mut desk), desk.view()?);
    visit.show_unread(&mut desk, &view, |_| true).and(stayed)
}
