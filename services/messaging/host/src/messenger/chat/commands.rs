//! What a line that is typed or piped does.

use std::path::Path;

use samovar_command::{Error, Result};
use samovar_messaging_client::Recipient;

use crate::messenger::contacts::{NO_INVITATION, table};
use crate::messenger::desk::Desk;
use crate::messenger::requests::Request;
use crate::messenger::{files, sending, show};

pub(super) const HELP: &str = "type a line to send it, or: /to WHO, /invite WHO [NAME], /accept [WHO [NAME]], \
    /remove WHO, /file PATH, /save NUMBER, /contacts, /users, /quit; start a text with // for /";

const COMMANDS: [&str; 10] =
    ["to", "invite", "accept", "remove", "file", "save", "contacts", "users", "quit", "help"];

pub(super) enum Outcome {
    Done,
    Say(String),
    Users,
    Quit,
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(text)
}

/// Splits a line into a command and the rest. A line that only begins with a slash, as a path does,
/// is a text. One that is a slip away from a command is neither.
fn command(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix('/')?;
    let (word, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let is_near = |it: &&str| strsim::damerau_levenshtein(it, &word.to_lowercase()) <= 1;
    (!word.contains('/') && COMMANDS.iter().any(is_near)).then_some((word, unquoted(rest.trim())))
}

/// `with` is who gets the texts. After a slip it is nobody, so that none goes to whoever had them before.
pub(super) fn obey(line: &str, desk: &mut Desk, with: &mut Option<Recipient>) -> Result<Outcome> {
    let present = with.ok_or_else(|| Error::usage("that went to nobody; say /to WHO first"));
    let Some((word, rest)) = command(line) else {
        if !line.trim().is_empty() {
            let text =
                line.strip_prefix('/').filter(|it| it.starts_with('/')).unwrap_or(line).into();
            desk.ask::<u64>(Request::Send { to: present?, text })?;
        }
        return Ok(Outcome::Done);
    };
    Ok(match word {
        "to" => {
            *with = None;
            *with = Some(desk.find(rest)?);
            Outcome::Done
        }
        "invite" | "accept" => {
            *with = None;
            let (who, name) = match (desk.find(rest), rest.split_once(char::is_whitespace)) {
                _ if rest.is_empty() => (present?, None),
                (Err(_), Some((who, name))) => {
                    (desk.find(who)?, Some(unquoted(name.trim()).into()))
                }
                (who, _) => (who?, None),
            };
            if !desk.ask::<bool>(Request::Welcome {
                who,
                name,
                own_name: None,
                is_answer: false,
            })? {
                return Err(Error::usage(NO_INVITATION));
            }
            *with = Some(who);
            Outcome::Say(format!("your lines now go to {}", show::name(&desk.view()?, who)))
        }
        "remove" => desk
            .find(rest)
            .and_then(|who| desk.ask(Request::Remove(who)))
            .map(|()| Outcome::Done)?,
        "file" => desk
            .ask::<u64>(sending::file_request(present?, Path::new(rest))?)
            .map(|_| Outcome::Done)?,
        "save" => {
            let id = rest
                .trim_start_matches('#')
                .parse()
                .map_err(|_| Error::usage("say /save and the file's number"))?;
            Outcome::Say(format!("wrote {}", files::save(desk, id, Path::new("."))?.display()))
        }
        "contacts" => Outcome::Say(table(&desk.view()?)),
        "users" => Outcome::Users,
        "quit" => Outcome::Quit,
        "help" => Outcome::Say(HELP.into()),
        _ => {
            *with = None;
            return Err(Error::usage(format!(
                "/{word} is no command, and was not sent; see /help, and say /to WHO to go on"
            )));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_text_and_a_slip_is_not() {
        assert!(
            ["/etc/passwd is it", "/tmp is full", "//to bob", "/to/bob", "to bob", "/"]
                .iter()
                .all(|it| command(it).is_none())
        );
        assert_eq!(
            ["/to  'Ana Cho' ", "/ot bob"].map(command),
            [Some(("to", "Ana Cho")), Some(("ot", "bob"))]
        );
    }
}
