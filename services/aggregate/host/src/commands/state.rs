//! Where the commands keep what they must remember of servers.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

/// Makes `$XDG_STATE_HOME/samovar/aggregate`, for this user alone.
pub fn folder() -> io::Result<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let folder = state.ok_or_else(|| io::Error::other("no home"))?.join("samovar/aggregate");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
}
