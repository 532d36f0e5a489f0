//! The most values that this user has seen in each stream. A host can restore an old file, and only
//! a client that remembers can tell.
//!
//! Each stream has a file in `$XDG_STATE_HOME/samovar/aggregate`, which holds its count as text.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use samovar_aggregate_client::{Client, Stream};
use samovar_attest::Digest;
use samovar_command::{Context, Error, Result};

pub struct Counts {
    pub accepts_rollback: bool,
}

impl Counts {
    /// Refuses a stream that has lost values since it was last seen, and otherwise notes its count.
    pub fn check(&self, client: &mut Client, stream: Stream) -> Result<Stream> {
        let next = |before: u64| match self.accepts_rollback {
            true => stream.last.count,
            false => before.max(stream.last.count),
        };
        let most = Self::change(&stream, next);
        if stream.last.count >= most {
            return Ok(stream);
        }
        // Another command of this user may have added since the stream was read.
        let again = client.read(&stream.name).map_err(super::options::failed)?;
        let again = Some(again).filter(|it| it.id == stream.id).unwrap_or(stream);
        let checked = samovar_aggregate_client::Error::check_count(&again, most);
        checked.map(|()| again).map_err(|cause| {
            Error::failed(
                Context::of(cause).remedy("ask its operator, or give --accept-rollback once"),
            )
        })
    }

    /// Notes that a stream has had at least so many values.
    pub fn note(stream: &Stream, count: u64) {
        Self::change(stream, |before| before.max(count));
    }

    /// Returns the count that is now noted. A user who can store nothing can still use the server.
    fn change(stream: &Stream, next: impl Fn(u64) -> u64) -> u64 {
        Self::try_change(stream, next).unwrap_or_else(|cause| {
            samovar_host::warn(format_args!(
                "cannot remember the count of {} ({cause}), so a loss of values would go unnoticed; \
                 set XDG_STATE_HOME to a folder that you can write",
                stream.name
            ));
            0
        })
    }

    fn try_change(stream: &Stream, next: impl Fn(u64) -> u64) -> io::Result<u64> {
        let path = super::state::folder()?.join(Digest::of(&[&stream.id]).to_string());
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        let count = next(text.trim().parse().unwrap_or(0));
        // Always of one length, so that a write replaces all of the last.
        file.write_all_at(format!("{count:20}\n").as_bytes(), 0).map(|()| count)
    }
}
