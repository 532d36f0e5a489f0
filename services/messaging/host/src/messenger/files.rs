//! `samovar messaging files` and `save`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use samovar_command::text::one_line;
use samovar_command::{Error, Result};
use samovar_durable::Readers;
use samovar_messaging_client::Notice;

use super::desk::Desk;
use super::requests::{Bytes, Request};
use super::visit::Visit;

/// It leaves room for a number, and for the ending of a file that is being written.
const LONGEST_NAME: usize = 200;

fn received(desk: &mut Desk) -> Result<Vec<Notice>> {
    let all = desk.ask::<Vec<Notice>>(Request::History)?.into_iter().chain(desk.view()?.unread);
    Ok(all.filter(|it| matches!(it, Notice::File { .. })).collect())
}

pub(super) fn list(visit: &Visit) -> Result<()> {
    let mut desk = visit.desk()?;
    let (stayed, view) = (visit.stay(&mut desk), desk.view()?);
    received(&mut desk)?.iter().try_for_each(|it| visit.show(&view, it))?;
    view.transfers.iter().try_for_each(|it| visit.show_transfer(&view, it)).and(stayed)
}

/// The sender chose the name, so it may hold no folder, and may not pass for a hidden file or an option.
fn harmless(name: &str) -> String {
    let name = one_line(name.rsplit(['/', '\\']).next().unwrap_or_default());
    let name = name.trim_start_matches(['.', '-', '~', ' ']).trim_end();
    if name.is_empty() {
        "file".into()
    } else {
        name[..name.floor_char_boundary(LONGEST_NAME)].into()
    }
}

/// Writes a received file into `folder`, under a name that is not taken, and returns its path.
pub(super) fn save(desk: &mut Desk, wanted: u64, folder: &Path) -> Result<PathBuf> {
    let name = received(desk)?.iter().rev().find_map(|it| match it {
        Notice::File { id, name, .. } if *id == wanted => Some(harmless(name)),
        _ => None,
    });
    let name = name.ok_or_else(|| {
        Error::usage(format!("no file #{wanted} has come whole; `files` lists them"))
    })?;
    let (Bytes(bytes), mut path) = (desk.ask(Request::File(wanted))?, folder.join(&name));
    for number in 2.. {
        match std::fs::create_dir_all(folder)
            .map_err(std::io::Error::other)
            .and_then(|()| samovar_durable::create(&path, &bytes, Readers::Owner))
        {
            Ok(()) => break,
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{number}-{name}"))
            }
            Err(cause) => {
                return Err(Error::usage(format!(
                    "cannot write {} ({cause}); choose another folder",
                    path.display()
                )));
            }
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_received_name_stays_in_its_folder() {
        let names = [
            "../../.bashrc",
            "/etc/passwd",
            "..",
            r"C:\a\b.txt",
            "a/",
            "-rf",
            "a\0\u{202e}b",
            "зведення 1.pdf",
        ];
        let expected = [
            "bashrc",
            "passwd",
            "file",
            "b.txt",
            "file",
            "rf",
            "a\u{fffd}\u{fffd}b",
            "зведення 1.pdf",
        ];
        assert_eq!(names.map(harmless), expected);
    }
}
