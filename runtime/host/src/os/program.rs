//! Running a program that is only bytes in memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::PathBuf;

use super::check;

/// Makes `program` runnable without a file system. The path works while the file stays open.
pub fn program_from_bytes(program: &[u8]) -> io::Result<(File, PathBuf)> {
    // Kernels from 6.3 may need to be told that it is a program; older ones refuse that flag.
    let create = |flags| {
        // SAFETY: the name is a C string.
        unsafe { libc::memfd_create(c"samovar-payload".as_ptr(), libc::MFD_CLOEXEC | flags) }
    };
    let fd = Some(create(libc::MFD_EXEC)).filter(|fd| *fd >= 0).unwrap_or_else(|| create(0));
    check(fd)?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut writable = unsafe { File::from_raw_fd(fd) };
    writable.write_all(program)?;
    // A file that is open for writing cannot be run.
    let path = |file: &File| PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let file = File::open(path(&writable))?;
    let path = path(&file);
    Ok((file, path))
}
