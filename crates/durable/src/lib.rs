//! Writes a file whole or not at all. Once a function here has returned, a crash loses nothing.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Who may read a file.
#[derive(Clone, Copy, Debug)]
pub enum Readers {
    /// Whoever the umask allows.
    Any = 0o666,
    /// Its owner alone.
    Owner = 0o600,
}

/// A file that is whole, and can take its place in one step. Dropping it leaves nothing.
#[derive(Debug)]
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// Has `write` fill a new file beside `path`.
    pub fn new(
        path: &Path,
        readers: Readers,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        // So that the error for a missing folder names no temporary file.
        fs::metadata(folder_of(path))?;
        let permissions = Permissions::from_mode(readers as u32);
        let mut file =
            tempfile::Builder::new().permissions(permissions).tempfile_in(folder_of(path))?;
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        Ok(Self { file, path: path.into() })
    }

    /// Puts it in place of any file that is there.
    pub fn replace(self) -> io::Result<()> {
        self.file.persist(&self.path)?;
        sync_folder_of(&self.path)
    }
}

/// Writes a file in place of any that is there.
pub fn replace(path: &Path, content: &[u8], readers: Readers) -> io::Result<()> {
    Staged::new(path, readers, |file| file.write_all(content))?.replace()
}

/// Writes a file, and fails if there is one already.
pub fn create(path: &Path, content: &[u8], readers: Readers) -> io::Result<()> {
    Staged::new(path, readers, |file| file.write_all(content))?.file.persist_noclobber(path)?;
    sync_folder_of(path)
}

/// As [`replace`], for a caller whose lock keeps other writers out. It stages at `PATH.partial`,
/// so that the next write clears away what a crash has left.
pub fn replace_locked(path: &Path, content: &[u8], readers: Readers) -> io::Result<()> {
    let partial = path.with_added_extension("partial");
    // What is there may be a link, or be open to other readers.
    let _ = fs::remove_file(&partial);
    let mut file =
        OpenOptions::new().create_new(true).write(true).mode(readers as u32).open(&partial)?;
    file.write_all(content)?;
    file.sync_all()?;
    rename(&partial, path)
}

/// Renames a file or a folder within its folder.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    sync_folder_of(to)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

fn sync_folder_of(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_changes_nothing_and_one_that_succeeds_leaves_one_private_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        let holds = |content: &str| {
            assert_eq!(fs::read_to_string(&path).unwrap(), content);
            assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        };
        create(&path, b"first", Readers::Owner).unwrap();
        create(&path, b"second", Readers::Owner).unwrap_err();
        let half = |file: &mut File| file.write_all(b"ha").and(Err(io::Error::other("full")));
        Staged::new(&path, Readers::Owner, half).unwrap_err();
        holds("first");
        replace(&path, b"third", Readers::Owner).unwrap();
        holds("third");
        create(&folder.path().join("key.partial"), b"left by a crash", Readers::Any).unwrap();
        replace_locked(&path, b"last", Readers::Owner).unwrap();
        holds("last");
    }
}
