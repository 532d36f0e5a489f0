//! `samovar aggregate add` for a series.
//!
//! A host can make its server forget how many rows a person has. So this side counts them too, in a
//! file that has 16 bytes for each person and 4, little-endian, for the count.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use samovar_aggregate_client::{Client, Contribution, Sent, Series, Taken, Token};
use samovar_attest::Digest;
use samovar_command::text::count;
use samovar_command::{Context, Error, Result, print};
use samovar_durable::Readers;

use super::options::failed;
use super::{owner, state};

/// A row's user, key and value.
pub type OwnedRow = (String, String, f64);

const FORMAT: &[u8] = b"samovar rows sent 1\n";

fn forgetful(cause: io::Error) -> Error {
    let what = "cannot remember how many rows each person has sent";
    Error::failed(
        Context::aside(what, cause)
            .remedy("check the folder of --identity, or samovar/aggregate under XDG_STATE_HOME or ~/.local/state"),
    )
}

fn load(path: &Path) -> io::Result<Sent> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Sent::new()),
        other => other?,
    };
    let Some((records, [])) = bytes.strip_prefix(FORMAT).map(<[u8]>::as_chunks::<20>) else {
        return Err(io::Error::other(format!("{} is damaged", path.display())));
    };
    Ok(records
        .iter()
        .map(|&[person @ .., a, b, c, d]| (person, u32::from_le_bytes([a, b, c, d])))
        .collect())
}

fn save(path: &Path, sent: &Sent) -> Result<()> {
    let records =
        sent.iter().flat_map(|(person, rows)| person.iter().copied().chain(rows.to_le_bytes()));
    samovar_durable::replace(
        path,
        &Vec::from_iter(FORMAT.iter().copied().chain(records)),
        Readers::Owner,
    )
    .map_err(forgetful)
}

fn identity(path: &Path) -> Result<Token> {
    if !path.exists() {
        samovar_command::files::write_secret(
            path,
            crate::fresh_secret::<false>()?.to_text().as_bytes(),
        )?;
    }
    owner::read(path)
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Sender {
    /// For a series: the secret that you and your people are known by. What it has sent is kept in the
    /// same folder [default: one kept for this user]
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Add to a series that has taken the name of an earlier one, which spends a whole budget again
    #[arg(long)]
    accept_new_series: bool,
}

impl Sender {
    /// An owner could otherwise make the series again and again, for a contributor that runs unattended.
    fn check_is_the_same(&self, folder: &Path, server: &str, series: &Series) -> Result<()> {
        let path = folder.join(format!(
            "{}.series",
            Digest::of(&[format!("{server} {}", series.name).as_bytes()])
        ));
        match fs::read(&path) {
            Ok(id) if id == series.id => Ok(()),
            Ok(_) if !self.accept_new_series => Err(Error::failed(format!(
                "{} is not the series that you added to before, so its budget comes on top; ask its owner why, or give --accept-new-series once",
                series.name
            ))),
            _ => samovar_durable::replace(&path, &series.id, Readers::Owner).map_err(forgetful),
        }
    }

    pub fn send(
        &self,
        client: &mut Client,
        server: &str,
        series: &Series,
        rows: &[OwnedRow],
    ) -> Result<()> {
        let file = self
            .identity
            .as_ref()
            .map_or_else(|| state::folder().map(|it| it.join("identity.key")), std::path::absolute)
            .map_err(forgetful)?;
        let folder = file.parent().unwrap_or(&file);
        let _lock = File::open(folder).and_then(|it| it.lock().map(|()| it)).map_err(forgetful)?;
        let token = identity(&file)?;
        self.check_is_the_same(folder, server, series)?;
        let path = folder.join(format!("{}.rows", Digest::of(&[&series.id])));
        let mut sent = load(&path).map_err(forgetful)?;
        // If this process dies, all of them may have arrived.
        let mut at_worst = sent.clone();
        for (user, ..) in rows {
            let rows = at_worst.entry(token.person(&series.id, user)).or_default();
            *rows = rows.saturating_add(1);
        }
        save(&path, &at_worst)?;
        let rows: Vec<_> = rows
            .iter()
            .map(|(user, key, value)| Contribution { user, key, value: *value })
            .collect();
        let mut fates = [0; 4];
        let outcome =
            client.contribute(series, &token, &rows, &mut sent, |taken| fates[taken as usize] += 1);
        save(&path, &sent)?;
        let [added, over, no_room] =
            [Taken::Added, Taken::OverTheCap, Taken::NoRoom].map(|it| fates[it as usize]);
        let cap = count(series.design.plan().max_rows() as usize, "row");
        let mut account = format!("{} added", count(added, "row"));
        if over > 0 {
            account += &format!("; {over} left out, as a person may have {cap}");
        }
        if over > 0 && rows.iter().all(|it| it.user.is_empty()) {
            account += "; to send for others, give --user or --person";
        }
        let strays = rows
            .iter()
            .filter(|row| {
                !row.key.is_empty() && !series.design.keys().iter().any(|it| it == row.key)
            })
            .count();
        if strays > 0 && outcome.is_ok() {
            samovar_host::warn(format_args!(
                "the series lacks the key of {}; such a row is sent all the same, so that the host cannot tell, and counts only towards the cap",
                count(strays, "row")
            ));
        }
        match outcome {
            Err(error) if fates == [0; 4] => Err(failed(error)),
            Err(error) => Err(Error::failed(
                Context::of(failed(error))
                    .remedy(format!("of the first {}, {account}", fates.iter().sum::<usize>())),
            )),
            Ok(()) if no_room > 0 => Err(Error::failed(format!(
                "{account}; {no_room} left out, as the server can remember no more people; ask its owner to remove a series"
            ))),
            Ok(()) if added == 0 => Err(Error::failed(account)),
            Ok(()) => {
                print(account);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_stays_readable() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, b"samovar rows sent 1\nsixteen bytes ok\x02\x01\0\0").unwrap();
        assert_eq!(load(file.path()).unwrap(), Sent::from([(*b"sixteen bytes ok", 258)]));
    }
}
