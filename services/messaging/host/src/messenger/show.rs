//! Notices as people read them. What another user wrote never steers the terminal, and never
//! passes for a line of ours.

use samovar_messaging_client::{Account, Address, Notice};

const GLIMPSE: usize = 40;

pub(super) fn name(account: &Account, address: Address) -> String {
    account.acquaintance(address).and_then(|it| it.name).unwrap_or_else(|| address.to_string())
}

/// Control characters and those that reorder text are spelt out, and further lines are indented.
fn tame(text: &str) -> String {
    let tame = |character: char| match character {
        '\n' => "\n  | ".into(),
        '\t' => character.into(),
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => character.escape_unicode().to_string(),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.into(),
    };
    text.replace("\r\n", "\n").chars().map(tame).collect()
}

fn glimpse(text: &str) -> String {
    let start: String = text.chars().take_while(|it| *it != '\n').take(GLIMPSE).collect();
    tame(&start) + if start.len() < text.len() { "…" } else { "" }
}

pub(super) fn line(account: &Account, notice: &Notice) -> String {
    let name = |address: &Address| name(account, *address);
    match notice {
        Notice::Received { from, text } => format!("{}: {}", name(from), tame(text)),
        Notice::Invited { from } => {
            format!("* {} invites you; `accept` it to be contacts", name(from))
        }
        Notice::Accepted { from } => format!("* {} is now a contact", name(from)),
        Notice::Delivered { to, id, text } => {
            format!("* #{id} was delivered to {}: {}", name(to), glimpse(text))
        }
        Notice::Sent { to, id, text } => {
            format!(
                "* #{id} was sent to {}, who is no contact and gives no receipt: {}",
                name(to),
                glimpse(text)
            )
        }
        Notice::Failed { to, id, text } => {
            format!(
                "* #{id} to {} failed, as no receipt came or the account is gone: {}",
                name(to),
                tame(text)
            )
        }
        Notice::Missed { epochs } => {
            format!(
                "* the mail of {epochs} epochs expired while you were away; contacts send theirs again"
            )
        }
        Notice::Damaged { epochs } => format!(
            "* the mail of {} was damaged on the server's disk; contacts send theirs again, and strangers do not",
            samovar_command::text::count(usize::try_from(*epochs).unwrap_or(usize::MAX), "epoch")
        ),
        Notice::Rewound { epochs } => {
            format!("* the cluster went back by {epochs} epochs, as after a restore")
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
    }
}
