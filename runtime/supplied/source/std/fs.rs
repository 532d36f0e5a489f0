//! `std::fs`, on the files that the manifest declares.

use super::host::lock;
use super::portable::files::{self, Files, Handle, Mode, Status};
use super::sealing::Enclave;
use crate::ffi::OsString;
use crate::fs::TryLockError;
use crate::io::{self, BorrowedCursor, ErrorKind, IoSlice, IoSliceMut, SeekFrom};
use crate::path::{Path, PathBuf};
use crate::sync::{Arc, Mutex};
pub use crate::sys::fs::common::{Dir, exists, remove_dir_all};
use crate::sys::time::SystemTime;

fn with_files<T>(work: impl FnOnce(&mut Files<Enclave>) -> io::Result<T>) -> io::Result<T> {
    static FILES: Mutex<Option<Files<Enclave>>> = Mutex::new(None);
    match &mut *lock(&FILES) {
        Some(files) => work(files),
        none => {
            work(none.insert(Files::new(Enclave, super::env::declared(), &super::env::start())?))
        }
    }
}

pub fn absolute(path: &Path) -> io::Result<String> {
    let text = path
        .to_str()
        .ok_or(io::const_error!(ErrorKind::InvalidFilename, "an enclave's paths must be UTF-8"))?;
    files::resolve(&super::env::current(), text)
}

fn at<T>(
    path: &Path,
    work: impl FnOnce(&mut Files<Enclave>, &str) -> io::Result<T>,
) -> io::Result<T> {
    let path = absolute(path)?;
    with_files(|files| work(files, &path))
}

fn lacking<T>() -> io::Result<T> {
    Err(io::const_error!(
        ErrorKind::Unsupported,
        "an enclave's files have no links, locks, times or permissions"
    ))
}

#[derive(Clone, Debug)]
pub struct FileAttr(Status);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePermissions(bool);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileType(bool);

#[derive(Clone, Copy, Debug, Default)]
pub struct FileTimes;

/// Defines methods that all say that the files lack something.
macro_rules! lacks {
    ($($name:ident($($receiver:ident)? $(; $($argument:ty),*)?) -> $result:ty,)*) => {
        $(pub fn $name($(&$receiver,)? $($(_: $argument),*)?) -> io::Result<$result> { lacking() })*
    };
}

impl FileAttr {
    lacks! { modified(self) -> SystemTime, accessed(self) -> SystemTime, created(self) -> SystemTime, }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub fn perm(&self) -> FilePermissions {
        FilePermissions(self.0.is_read_only)
    }

    pub fn file_type(&self) -> FileType {
        FileType(self.0.is_folder)
    }

    /// Setting what a file has already is all that can succeed.
    fn check(&self, permissions: FilePermissions) -> io::Result<()> {
        if self.perm() == permissions { Ok(()) } else { lacking() }
    }
}

impl FilePermissions {
    pub fn readonly(&self) -> bool {
        self.0
    }

    pub fn set_readonly(&mut self, is_read_only: bool) {
        self.0 = is_read_only;
    }
}

impl FileType {
    pub fn is_dir(&self) -> bool {
        self.0
    }

    pub fn is_file(&self) -> bool {
        !self.0
    }

    pub fn is_symlink(&self) -> bool {
        false
    }
}

/// Times are refused when they are applied.
impl FileTimes {
    pub fn set_accessed(&mut self, _: SystemTime) {}
    pub fn set_modified(&mut self, _: SystemTime) {}
}

#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    read: bool,
    append: bool,
    mode: Mode,
}

macro_rules! setters {
    ($($name:ident: $($field:ident).+,)*) => {
        $(pub fn $name(&mut self, value: bool) { self.$($field).+ = value; })*
    };
}

impl OpenOptions {
    setters! { read: read, append: append, write: mode.write, truncate: mode.truncate, create: mode.create, create_new: mode.create_new, }

    pub fn new() -> Self {
        Self::default()
    }
}

/// Its duplicates share the position, as on Linux.
#[derive(Debug)]
pub struct File(Arc<Opened>);

#[derive(Debug)]
struct Opened {
    handle: Handle,
    options: OpenOptions,
    position: Mutex<u64>,
}

impl Drop for Opened {
    fn drop(&mut self) {
        drop(with_files(|files| Ok(files.close(self.handle))));
    }
}

impl File {
    lacks! { lock(self) -> (), lock_shared(self) -> (), unlock(self) -> (), set_times(self; FileTimes) -> (), }

    pub fn open(path: &Path, options: &OpenOptions) -> io::Result<Self> {
        let mode = Mode { write: options.mode.write || options.append, ..options.mode };
        let changes = mode.truncate || mode.create || mode.create_new;
        if !mode.write && (changes || !options.read)
            || options.append && mode.truncate && !mode.create_new
        {
            return Err(ErrorKind::InvalidInput.into());
        }
        let handle = at(path, |files, path| files.open(path, mode))?;
        Ok(Self(Arc::new(Opened {
            handle,
            options: OpenOptions { mode, ..*options },
            position: Mutex::new(0),
        })))
    }

    /// Does `work` at the file's position, if the file was opened for it.
    fn positioned<T>(
        &self,
        is_allowed: bool,
        work: impl FnOnce(&mut Files<Enclave>, Handle, &mut u64) -> io::Result<T>,
    ) -> io::Result<T> {
        if !is_allowed {
            return Err(io::const_error!(
                ErrorKind::PermissionDenied,
                "the file was not opened for that"
            ));
        }
        with_files(|files| work(files, self.0.handle, &mut lock(&self.0.position)))
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.positioned(self.0.options.read, |files, handle, position| {
            io::Read::read(&mut files.read(handle, *position)?, buffer)
                .inspect(|it| *position += *it as u64)
        })
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.positioned(self.0.options.mode.write, |files, handle, position| {
            if self.0.options.append {
                *position = files.status_of(handle).size;
            }
            // All of it under one lock, so that appends of several threads do not mix.
            let mut done = 0;
            while done < bytes.len() {
                match files.write(handle, *position, &bytes[done..]) {
                    Ok(written) => (done, *position) = (done + written, *position + written as u64),
                    Err(error) if done == 0 => return Err(error),
                    Err(_) => break,
                }
            }
            Ok(done)
        })
    }

    pub fn seek(&self, to: SeekFrom) -> io::Result<u64> {
        self.positioned(true, |files, handle, position| {
            let moved = match to {
                SeekFrom::Start(offset) => Some(offset),
                SeekFrom::Current(by) => position.checked_add_signed(by),
                SeekFrom::End(by) => files.status_of(handle).size.checked_add_signed(by),
            };
            *position = moved.ok_or(ErrorKind::InvalidInput)?;
            Ok(*position)
        })
    }

    pub fn truncate(&self, length: u64) -> io::Result<()> {
        self.positioned(self.0.options.mode.write, |files, handle, _| {
            files.set_length(handle, length)
        })
    }

    pub fn file_attr(&self) -> io::Result<FileAttr> {
        with_files(|files| Ok(FileAttr(files.status_of(self.0.handle))))
    }

    pub fn fsync(&self) -> io::Result<()> {
        with_files(|files| files.sync(self.0.handle))
    }

    pub fn datasync(&self) -> io::Result<()> {
        self.fsync()
    }

    /// Every write has reached the host already.
    pub fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn read_buf(&self, cursor: BorrowedCursor<'_>) -> io::Result<()> {
        io::default_read_buf(|buffer| self.read(buffer), cursor)
    }

    pub fn read_vectored(&self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        io::default_read_vectored(|buffer| self.read(buffer), buffers)
    }

    pub fn write_vectored(&self, buffers: &[IoSlice<'_>]) -> io::Result<usize> {
        io::default_write_vectored(|bytes| self.write(bytes), buffers)
    }

    pub fn is_read_vectored(&self) -> bool {
        false
    }

    pub fn is_write_vectored(&self) -> bool {
        false
    }

    pub fn size(&self) -> Option<io::Result<u64>> {
        Some(self.file_attr().map(|it| it.size()))
    }

    pub fn tell(&self) -> io::Result<u64> {
        self.seek(SeekFrom::Current(0))
    }

    pub fn duplicate(&self) -> io::Result<Self> {
        Ok(Self(Arc::clone(&self.0)))
    }

    pub fn set_permissions(&self, permissions: FilePermissions) -> io::Result<()> {
        self.file_attr()?.check(permissions)
    }

    pub fn try_lock(&self) -> Result<(), TryLockError> {
        lacking().map_err(TryLockError::Error)
    }

    pub fn try_lock_shared(&self) -> Result<(), TryLockError> {
        self.try_lock()
    }
}

#[derive(Debug)]
pub struct ReadDir(PathBuf, crate::vec::IntoIter<String>);

pub struct DirEntry(PathBuf, String);

impl Iterator for ReadDir {
    type Item = io::Result<DirEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.1.next().map(|name| Ok(DirEntry(self.0.join(&name), name)))
    }
}

impl DirEntry {
    pub fn path(&self) -> PathBuf {
        self.0.clone()
    }

    pub fn file_name(&self) -> OsString {
        self.1.clone().into()
    }

    pub fn metadata(&self) -> io::Result<FileAttr> {
        stat(&self.0)
    }

    pub fn file_type(&self) -> io::Result<FileType> {
        self.metadata().map(|it| it.file_type())
    }
}

#[derive(Debug)]
pub struct DirBuilder;

impl DirBuilder {
    pub fn new() -> Self {
        Self
    }

    pub fn mkdir(&self, path: &Path) -> io::Result<()> {
        at(path, Files::create_folder)
    }
}

lacks! {
    readlink(; &Path) -> PathBuf,
    symlink(; &Path, &Path) -> (),
    link(; &Path, &Path) -> (),
    set_times(; &Path, FileTimes) -> (),
    set_times_nofollow(; &Path, FileTimes) -> (),
}

pub use self::stat as lstat;

pub fn stat(path: &Path) -> io::Result<FileAttr> {
    at(path, Files::status).map(FileAttr)
}

pub fn readdir(path: &Path) -> io::Result<ReadDir> {
    Ok(ReadDir(path.into(), at(path, Files::list)?.into_iter()))
}

pub fn unlink(path: &Path) -> io::Result<()> {
    at(path, |files, path| files.remove(path, false))
}

pub fn rmdir(path: &Path) -> io::Result<()> {
    at(path, |files, path| files.remove(path, true))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let to = absolute(to)?;
    at(from, |files, from| files.rename(from, &to))
}

pub fn set_perm(path: &Path, permissions: FilePermissions) -> io::Result<()> {
    stat(path)?.check(permissions)
}

pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    stat(path).and(absolute(path)).map(PathBuf::from)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    if stat(from)?.file_type().is_dir() {
        return Err(ErrorKind::InvalidInput.into());
    }
    io::copy(&mut crate::fs::File::open(from)?, &mut crate::fs::File::create(to)?)
}
