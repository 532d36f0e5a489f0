//! Notices sorted into conversations, with the state of each message that the user wrote.

use std::collections::BTreeMap;

use samovar_messaging_client::{Notice, Recipient, Relation};

use crate::messenger::requests::View;
use crate::messenger::show::{self, moment, tame};

pub(super) struct Entry {
    /// The time and the writer, unless it is a notice of ours.
    pub head: Option<(String, String)>,
    pub is_own: bool,
    pub text: String,
    pub state: String,
}

/// A notice of no conversation is shown in every one.
pub(super) fn conversation_of(notice: &Notice) -> Option<Recipient> {
    match notice {
        Notice::Received { group: Some(id), .. }
        | Notice::File { group: Some(id), .. }
        | Notice::Wrote { group: Some(id), .. }
        | Notice::Grouped { group: id, .. } => Some(Recipient::Group(*id)),
        Notice::Received { from, .. }
        | Notice::File { from, .. }
        | Notice::Invited { from }
        | Notice::Accepted { from }
        | Notice::Renewed { from }
        | Notice::Retired { from }
        | Notice::Failed { to: from, .. } => Some(Recipient::User(*from)),
        Notice::Wrote { to, .. } => to.first().map(|it| Recipient::User(*it)),
        _ => None,
    }
}

/// Each with its number of unread notices.
pub(super) fn all(view: &View, open: Option<Recipient>) -> Vec<(Recipient, usize)> {
    let users = view.acquaintances.iter().filter(|it| it.relation != Relation::Removed);
    let mut all: Vec<_> = users.map(|it| Recipient::User(it.address)).collect();
    all.extend(view.groups.iter().map(|it| Recipient::Group(it.id)));
    let unread: Vec<_> = view.unread.iter().filter_map(conversation_of).collect();
    for other in unread.iter().chain(&open) {
        if !all.contains(other) {
            all.push(*other);
        }
    }
    all.sort_by_cached_key(|it| {
        (show::name(view, *it) == it.to_string(), show::name(view, *it).to_lowercase())
    });
    all.into_iter().map(|it| (it, unread.iter().filter(|one| **one == it).count())).collect()
}

/// The newest comes first.
pub(super) fn entries<'a>(
    view: &'a View,
    history: &'a [Notice],
    open: Option<Recipient>,
) -> impl Iterator<Item = Entry> {
    let (mut outcomes, writer) =
        (BTreeMap::<u64, Vec<&Notice>>::new(), |from| show::name(view, from));
    history.iter().chain(&view.unread).rev().filter_map(move |notice| {
        notice.id().into_iter().for_each(|id| outcomes.entry(id).or_default().push(notice));
        let (head, text, state) = match notice {
            Notice::Delivered { .. } | Notice::Sent { .. } => return None,
            _ if conversation_of(notice).is_some_and(|it| Some(it) != open) => return None,
            Notice::Received { from, text, written, .. } => {
                (Some((moment(*written), writer(*from))), tame(text), String::new())
            }
            Notice::Wrote { to, id, text, written, .. } => {
                let state = state(view, (*id, to.len()), &outcomes.remove(id).unwrap_or_default());
                (Some((moment(Some(*written)), "you".into())), tame(text), state)
            }
            _ => (
                None,
                show::line(view, notice).replace("`save", "`/save").replace("`accept", "`/accept"),
                String::new(),
            ),
        };
        Some(Entry { head, is_own: matches!(notice, Notice::Wrote { .. }), text, state })
    })
}

fn state(view: &View, (id, recipients): (u64, usize), outcomes: &[&Notice]) -> String {
    let delivered = outcomes.iter().filter(|it| matches!(it, Notice::Delivered { .. })).count();
    match outcomes {
        _ if delivered == recipients => "delivered".into(),
        _ if delivered > 0 => format!("delivered to {delivered} of {recipients}"),
        _ if view.transfers.iter().any(|it| it.id == id) => "under way".into(),
        _ if view.acquaintances.iter().any(|it| it.unsent.contains(&id)) => "queued".into(),
        [Notice::Failed { .. }, ..] => "failed".into(),
        [Notice::Sent { .. }, ..] => "sent; no receipt will come".into(),
        _ => "sent; no receipt yet".into(),
    }
}
