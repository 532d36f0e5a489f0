//! `samovar messaging send`.

use std::io::Read;
use std::path::{Path, PathBuf};

use samovar_command::{Error, Result, input};
use samovar_messaging_client::{LONGEST_TEXT, Notice, Recipient};
use serde_json::json;

use super::desk::Desk;
use super::requests::{Bytes, Request};
use super::show;
use super::visit::Visit;

#[derive(clap::Args)]
pub struct SendArgs {
    /// A contact's or a group's name, or anyone's address
    to: String,
    /// The text, which other users of this machine can see here [default: standard input]
    text: Vec<String>,
    /// Send this file of up to 1 MiB, in place of a text
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<PathBuf>,
    #[command(flatten)]
    visit: Visit,
}

pub(super) fn file_request(to: Recipient, path: &Path) -> Result<Request> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Request::SendFile { to, name, content: Bytes(input::read(path)?.to_vec()) })
}

impl SendArgs {
    pub fn run(self) -> Result<()> {
        let is_piped = self.text.is_empty() && self.file.is_none();
        let text = if is_piped { standard_input()? } else { self.text.join(" ") };
        let mut desk = self.visit.desk()?;
        self.check_words(&mut desk)?;
        let to = desk.find(&self.to)?;
        let id: u64 = desk.ask(
            self.file.as_ref().map_or(Ok(Request::Send { to, text }), |it| file_request(to, it))?,
        )?;
        self.visit.stay(&mut desk).inspect_err(|_| {
            samovar_host::warn(format_args!("#{id} is queued, and goes when you are next online"));
        })?;
        self.report(&mut desk, id)
    }

    /// Several words are one text, unless some of them may have been meant as who gets it.
    fn check_words(&self, desk: &mut Desk) -> Result<()> {
        let words = &self.text;
        let longer_names = (1..=words.len().min(8))
            .map(|count| format!("{} {}", self.to, words[..count].join(" ")));
        let mut names = longer_names
            .filter(|it| it.trim() != self.to.trim())
            .chain(words.first().filter(|_| words.len() > 1).cloned());
        if names.any(|it| desk.find(&it).is_ok())
            || words.len() > 1 && words.iter().any(|it| it.contains(char::is_whitespace))
        {
            return Err(Error::usage(
                "it is unclear where the name ends and the text begins, so nothing was sent; put quotes around each, \
                 and make a `group` to write to several users",
            ));
        }
        Ok(())
    }

    fn report(&self, desk: &mut Desk, id: u64) -> Result<()> {
        let view = desk.view()?;
        let is_failure = |it: &Notice| it.id() == Some(id) && matches!(it, Notice::Failed { .. });
        self.visit.show_unread(desk, &view, |it| it.id() == Some(id) && !is_failure(it))?;
        view.transfers
            .iter()
            .filter(|it| it.id == id)
            .try_for_each(|it| self.visit.show_transfer(&view, it))?;
        for to in view.acquaintances.iter().filter(|it| it.pending.contains(&id)) {
            let state = if to.unsent.contains(&id) { "is queued" } else { "has no receipt yet" };
            let line = format!(
                "* #{id} to {} {state}; `inbox` will tell what becomes of it",
                show::name(&view, to.address)
            );
            self.visit.write(&json!({"what": "pending", "to": to.address, "id": id}), line)?;
        }
        let Some(failure) = view.unread.iter().find(|it| is_failure(it)) else { return Ok(()) };
        desk.mark_read(vec![failure.clone()]).and(Err(Error::failed(show::line(&view, failure))))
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
