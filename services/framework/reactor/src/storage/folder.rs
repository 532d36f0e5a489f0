//! A service's files, and when their writes become durable.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use samovar_abi::batch::is_file_name;

use super::expendable::Expendable;
use super::file::RecordFile;

const PARTIAL: &str = "partial";
const DAMAGED: &str = "damaged";

/// Locked against other processes.
pub(super) struct Folder {
    pub path: PathBuf,
    pub expendable: Expendable,
    most_open: usize,
    handle: File,
    /// Each with the count of `uses` when it was last used.
    open: HashMap<String, (RecordFile, u64)>,
    uses: u64,
    /// Each with the number of records that it still lacks.
    replacing: HashMap<String, (RecordFile, u64)>,
    has_new_names: bool,
    /// Where unfinished records were moved, for the log.
    pub torn: Vec<PathBuf>,
}

/// Adds the path and the remedy.
pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |cause| {
        let remedy = match cause.kind() {
            ErrorKind::InvalidData => "restore it from a backup, or use the release that wrote it",
            ErrorKind::WouldBlock => "stop the other server, or give this one a folder of its own",
            _ => "see to the disk's space and permissions, and start again",
        };
        io::Error::new(cause.kind(), format!("cannot use {} ({cause}); {remedy}", path.display()))
    }
}

/// Writes a small file whole or not at all, and durably.
pub(crate) fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    samovar_durable::replace_locked(path, content, samovar_durable::Readers::Any)
        .map_err(failed(path))
}

impl Folder {
    pub fn open(path: &Path, expendable: Expendable, most_open: usize) -> io::Result<Self> {
        let open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            File::open(path.join(".."))?.sync_all()?;
            let handle = File::open(path)?;
            let in_use = |_| io::Error::new(ErrorKind::WouldBlock, "another process is using it");
            handle.try_lock().map_err(in_use)?;
            for entry in fs::read_dir(path)? {
                let path = entry?.path();
                if path.extension() == Some(PARTIAL.as_ref()) {
                    fs::remove_file(path)?;
                }
            }
            handle.sync_all().map(|()| handle)
        };
        Ok(Self {
            handle: open().map_err(failed(path))?,
            path: path.into(),
            expendable,
            most_open,
            open: HashMap::new(),
            uses: 0,
            replacing: HashMap::new(),
            has_new_names: false,
            torn: Vec::new(),
        })
    }

    pub fn path_of(&self, name: &str) -> io::Result<PathBuf> {
        let refused = || io::Error::other(format!("the service asked for a file named {name:?}"));
        is_file_name(name).then(|| self.path.join(name)).ok_or_else(refused)
    }

    /// The file, if it exists.
    pub fn file(&mut self, name: &str) -> io::Result<Option<&mut RecordFile>> {
        if !self.open.contains_key(name) {
            let path = self.path_of(name)?;
            let open =
                if self.expendable.has(name) { RecordFile::open_whole } else { RecordFile::open };
            match open(&path) {
                Ok((file, torn)) => {
                    self.torn.extend(torn);
                    self.hold(name, file)?;
                }
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                Err(cause) => return Err(failed(&path)(cause)),
            }
        }
        self.uses += 1;
        Ok(self.open.get_mut(name).map(|(file, used)| {
            *used = self.uses;
            file
        }))
    }

    /// Returns whether the write is complete, which it is not within a replacement.
    pub fn append(&mut self, name: &str, record: &[u8]) -> io::Result<bool> {
        let path = self.path_of(name)?;
        if let Some((file, lacking)) = self.replacing.get_mut(name) {
            file.append(record).map_err(failed(&path))?;
            *lacking -= 1;
            return self.finish_replacing(name);
        }
        match self.file(name)? {
            Some(file) => file.append(record).map(|()| true).map_err(failed(&path)),
            None => self.replace(name, 1).and_then(|_| self.append(name, record)),
        }
    }

    /// Returns whether the write is complete, as it is with no records.
    pub fn replace(&mut self, name: &str, records: u64) -> io::Result<bool> {
        let partial = self.path_of(name)?.with_extension(PARTIAL);
        let file = RecordFile::create(&partial).map_err(failed(&partial))?;
        self.replacing.insert(name.into(), (file, records));
        self.finish_replacing(name)
    }

    fn finish_replacing(&mut self, name: &str) -> io::Result<bool> {
        let is_whole = self.replacing.get(name).is_some_and(|(_, lacking)| *lacking == 0);
        let whole = is_whole.then(|| self.replacing.remove(name)).flatten();
        let Some((mut file, _)) = whole else { return Ok(false) };
        self.commit()?;
        let path = self.path_of(name)?;
        let renamed = file.sync().and_then(|()| fs::rename(path.with_extension(PARTIAL), &path));
        renamed.map_err(failed(&path))?;
        self.has_new_names = true;
        self.hold(name, file).map(|()| true)
    }

    pub fn remove(&mut self, name: &str) -> io::Result<()> {
        self.commit()?;
        self.open.remove(name);
        let path = self.path_of(name)?;
        for path in [path.with_extension(DAMAGED), path] {
            match fs::remove_file(&path) {
                Ok(()) => self.has_new_names = true,
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                Err(cause) => return Err(failed(&path)(cause)),
            }
        }
        Ok(())
    }

    /// Moves a damaged file out of the service's way, until the service removes it. Returns where.
    pub fn set_aside(&mut self, name: &str) -> io::Result<PathBuf> {
        self.open.remove(name);
        let path = self.path_of(name)?;
        let aside = path.with_extension(DAMAGED);
        fs::rename(&path, &aside).map(|()| aside).map_err(failed(&path))
    }

    pub fn was_set_aside(&self, name: &str) -> bool {
        self.path.join(name).with_extension(DAMAGED).exists()
    }

    /// Makes every complete write durable.
    pub fn commit(&mut self) -> io::Result<()> {
        for (name, (file, _)) in self.open.iter_mut().filter(|(_, it)| it.0.is_dirty) {
            file.sync().map_err(failed(&self.path.join(name)))?;
        }
        if std::mem::take(&mut self.has_new_names) {
            self.handle.sync_all().map_err(failed(&self.path))?;
        }
        Ok(())
    }

    /// Opening a file reads all of it, so the one that goes is the one that has been idle longest.
    fn hold(&mut self, name: &str, file: RecordFile) -> io::Result<()> {
        if self.open.len() >= self.most_open {
            self.commit()?;
            let idlest = self.open.iter().min_by_key(|(_, it)| it.1).map(|it| it.0.clone());
            self.open.remove(&idlest.unwrap_or_default());
        }
        self.open.insert(name.into(), (file, self.uses));
        Ok(())
    }
}
