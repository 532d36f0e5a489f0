//! The commands that make, list and end contacts and groups.

use samovar_command::text::Table;
use samovar_command::{Error, Result, print};
use samovar_messaging_client::{GroupId, Notice, Recipient, Relation};

use super::requests::{Request, View};
use super::show;
use super::visit::{STAY, Visit};

/// Each user is told in an epoch of its own, three times over.
const STAY_TO_RETIRE: u32 = 60;

pub(super) const NO_INVITATION: &str =
    "no invitation has come from that user or group; `invite` the user instead";

#[derive(clap::Args)]
pub struct Welcome {
    /// Its address, the name that you gave it, or the ID of a group to accept
    who: String,
    /// What to call it [default: the name in its invitation]
    #[arg(long)]
    name: Option<String>,
    /// The name that your invitations carry from now on
    #[arg(long = "as", value_name = "NAME")]
    own_name: Option<String>,
    #[command(flatten)]
    visit: Visit,
}

impl Welcome {
    pub fn run(self, is_answer: bool) -> Result<()> {
        let (mut desk, mut is_done) = (self.visit.desk()?, false);
        let who = desk.find(&self.who)?;
        // An invitation that is still on the cluster is answered within the same stay.
        self.visit.stay_and(&mut desk, STAY, |desk| {
            let (name, own_name) = (self.name.clone(), self.own_name.clone());
            is_done = is_done || desk.ask(Request::Welcome { who, name, own_name, is_answer })?;
            Ok(())
        })?;
        if !is_done {
            return Err(Error::usage(NO_INVITATION));
        }
        let view = desk.view()?;
        let name = show::name(&view, who);
        match who {
            Recipient::Group(_) => print(format_args!("joined {name}")),
            Recipient::User(from)
                if view.acquaintance(from).is_some_and(|it| it.relation == Relation::Contact) =>
            {
                print(format_args!("{name} is now a contact"));
                desk.mark_read(vec![Notice::Accepted { from }])?;
            }
            Recipient::User(_) => print(format_args!("invited {name}")),
        }
        Ok(())
    }
}

pub(super) fn make_group(name: String, members: &[String], visit: &Visit) -> Result<()> {
    let mut desk = visit.desk()?;
    let address = |who: &String| match desk.find(who)? {
        Recipient::User(address) => Ok(address),
        Recipient::Group(_) => Err(Error::usage(format!("{who:?} is a group; name its members"))),
    };
    let members = members.iter().map(address).collect::<Result<_>>()?;
    let id: GroupId = desk.ask(Request::MakeGroup { name, members })?;
    print(id);
    visit.stay(&mut desk)
}

pub(super) fn retire(visit: &Visit) -> Result<()> {
    let mut desk = visit.desk()?;
    desk.ask::<()>(Request::Retire)?;
    visit.stay_and(&mut desk, STAY_TO_RETIRE, |_| Ok(()))?;
    match desk.view()?.acquaintances.iter().filter(|it| it.has_unsent).count() {
        0 => print(
            "the account is retired, and word has left for all that you have written to; there are no receipts for it",
        ),
        left => print(format_args!(
            "the account is retired, and {left} have yet to be told; keep `agent` running for a while"
        )),
    }
    Ok(())
}

pub(super) fn table(view: &View) -> String {
    let mut table = Table::new(["name", "relation", "undelivered", "address"]);
    for it in &view.acquaintances {
        let (name, relation) =
            (it.name.clone().unwrap_or_default(), format!("{:?}", it.relation).to_lowercase());
        table.row([name, relation, it.pending.len().to_string(), it.address.to_string()]);
    }
    for it in &view.groups {
        let relation = if it.is_joined { "group" } else { "inviting" };
        table.row([if it.is_joined { &it.name } else { "" }, relation, "", &it.id.to_string()]);
    }
    table.unwrapped().to_string().trim_end().into()
}

pub(super) fn remove(who: &str, visit: &Visit) -> Result<()> {
    let mut desk = visit.desk()?;
    let who = desk.find(who)?;
    desk.ask::<()>(Request::Remove(who))?;
    visit.stay(&mut desk)
}
