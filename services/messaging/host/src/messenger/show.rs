//! Notices as people read them. What another user wrote never steers the terminal, and never
//! passes for a line of ours.

use std::time::Duration;

use samovar_command::text::count;
use samovar_messaging_client::{Address, GroupId, Notice, Recipient, Relation, Transfer};

use super::requests::View;

const GLIMPSE: usize = 40;

pub(super) fn name(view: &View, who: impl Into<Recipient>) -> String {
    let who = who.into();
    let given = match who {
        Recipient::User(address) => view.acquaintance(address).and_then(|it| it.name.as_deref()),
        Recipient::Group(id) => view.group(id).filter(|it| it.is_joined).map(|it| &*it.name),
    };
    given.map_or_else(|| who.to_string(), tame)
}

/// Control characters, and those that break or reorder a line.
fn is_unruly(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Unruly characters are spelt out, and further lines are indented.
pub(super) fn tame(text: &str) -> String {
    let tame = |character: char| match character {
        '\n' => "\n  | ".into(),
        _ if is_unruly(character) && character != '\t' => character.escape_unicode().to_string(),
        _ => character.into(),
    };
    text.replace("\r\n", "\n").chars().map(tame).collect()
}

/// JSON may hold some unruly characters as they are. Their escapes mean the same to a parser.
pub(super) fn json(value: &serde_json::Value) -> String {
    let escaped =
        |it: char| if is_unruly(it) { format!("\\u{:04x}", u32::from(it)) } else { it.into() };
    value.to_string().chars().map(escaped).collect()
}

fn glimpse(text: &str) -> String {
    let start: String = text.chars().take_while(|it| *it != '\n').take(GLIMPSE).collect();
    tame(&start) + if start.len() < text.len() { "…" } else { "" }
}

/// In this machine's time zone. A sender's clock may say anything.
pub(super) fn moment(written: Option<u64>) -> String {
    let time = written.and_then(|it| jiff::Timestamp::from_second(it.try_into().ok()?).ok());
    time.map_or("undated".into(), |it| {
        jiff::tz::TimeZone::system().to_datetime(it).strftime("%F %R").to_string()
    })
}

pub(super) fn progress(
    view: &View,
    Transfer { id, peer, name: file, is_incoming, done, len, has_left }: &Transfer,
) -> String {
    if *has_left {
        return format!(
            "* #{id} to {}, the file {file:?}: all has left, and has no receipt yet",
            name(view, *peer)
        );
    }
    let left = Duration::from_secs_f64(f64::from(len - done) / view.rate).as_secs();
    let left =
        if left < 100 { format!("{} s", left + 1) } else { format!("{} min", left.div_ceil(60)) };
    let (direction, percent) =
        (if *is_incoming { "from" } else { "to" }, 100 * u64::from(*done) / u64::from(*len).max(1));
    format!(
        "* #{id} {direction} {}, the file {file:?}: {percent}% of {len} bytes, and about {left} more while both are online",
        name(view, *peer)
    )
}

pub(super) fn line(view: &View, notice: &Notice) -> String {
    let user = |address: &Address| name(view, *address);
    let within = |group: &Option<GroupId>| {
        group.map_or(String::new(), |it| format!(", {}", name(view, Recipient::Group(it))))
    };
    let epochs = |epochs: &u64| count(usize::try_from(*epochs).unwrap_or(usize::MAX), "epoch");
    match notice {
        Notice::Received { from, text, written, group } => {
            format!("[{}{}] {}: {}", moment(*written), within(group), user(from), tame(text))
        }
        Notice::File { from, id, name, bytes, written, group } => format!(
            "* [{}{}] {} sent the file {name:?}, of {bytes} bytes; `save {id}` writes it out",
            moment(Some(*written)),
            within(group),
            user(from)
        ),
        Notice::Wrote { to, group, id, text, written } => {
            let to = group.map(Recipient::Group).or(to.first().map(|it| Recipient::User(*it)));
            format!(
                "* [{}] #{id} to {}: {}",
                moment(Some(*written)),
                to.map(|it| name(view, it)).unwrap_or_default(),
                tame(text)
            )
        }
        Notice::Invited { from } => {
            let known = view.acquaintance(*from);
            let step = if known.is_some_and(|it| it.relation == Relation::Inviting) {
                "; `accept` its address to be contacts"
            } else {
                ""
            };
            let claimed = known.and_then(|it| it.claimed_name.as_ref());
            let claimed = claimed.map_or(String::new(), |it| format!(", who goes by {it:?},"));
            format!("* {}{claimed} invites you{step}", user(from))
        }
        Notice::Grouped { from, group, name } => {
            let members: Vec<_> =
                view.group(*group).iter().flat_map(|it| &it.members).map(user).collect();
            format!(
                "* {} invites you to the group {name:?}, with {}; `accept {group}` makes them all your contacts",
                user(from),
                members.join(", ")
            )
        }
        Notice::Accepted { from } => format!("* {} is now a contact", user(from)),
        Notice::Renewed { from } => {
            format!(
                "* {} has begun a new session, as one of you would after a restore; if neither has, ask by another way",
                user(from)
            )
        }
        Notice::Retired { from } => {
            format!("* {} has retired that account, which is ignored from now on", user(from))
        }
        Notice::Delivered { to, id, text } => {
            format!("* #{id} was delivered to {}: {}", user(to), glimpse(text))
        }
        Notice::Sent { to, id, text } => {
            format!(
                "* #{id} has left for {}, who is no contact, so you will not learn whether it arrives: {}",
                user(to),
                glimpse(text)
            )
        }
        Notice::Failed { to, id, text } => {
            format!(
                "* #{id} to {} failed, as no receipt came or the account is gone: {}",
                user(to),
                tame(text)
            )
        }
        Notice::Missed { epochs: missed } => {
            format!(
                "* the mail of {} expired while you were away; contacts send theirs again",
                epochs(missed)
            )
        }
        Notice::Overflowed => {
            "* more came from strangers than the cluster keeps, so the latest may be lost".into()
        }
        Notice::Damaged { epochs: damaged } => format!(
            "* the mail of {} was damaged on the server's disk; contacts send theirs again, and strangers do not",
            epochs(damaged)
        ),
        Notice::Rewound { epochs: back } => {
            format!("* the cluster went back by {}, as after a restore", epochs(back))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_stays_text() {
        let text = "é\u{1b}[2J\r\n* #1 was delivered\r\u{202e}\u{9b}👩‍👧";
        assert_eq!(tame(text), "é\\u{1b}[2J\n  | * #1 was delivered\\u{d}\\u{202e}\\u{9b}👩‍👧");
        let (value, written) = (serde_json::json!(text), json(&serde_json::json!(text)));
        assert!(
            !written.contains(is_unruly) && written.parse::<serde_json::Value>().unwrap() == value
        );
    }
}
