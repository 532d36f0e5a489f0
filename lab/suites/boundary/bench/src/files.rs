//! The file that the file cases read.

use std::fs::{self, File};
use std::io::{self, Read};

use samovar_boundary_core::checksum;
use samovar_boundary_core::protocol::FILE_BYTES;
use samovar_command::{Context, Error, Result};
use samovar_lab::Job;
use tempfile::TempDir;

/// The size of the published benchmark's file.
const SAMPLE_BYTES: usize = 100 << 10;

/// The user's file or a scratch one, and a folder for sealed copies that goes when this does.
pub(crate) struct Files {
    plain: String,
    checksum: u64,
    is_given: bool,
    scratch: TempDir,
}

impl Files {
    /// Checks the file that was given, or makes one.
    pub(crate) fn new(given: Option<&str>) -> Result<Self> {
        let no_scratch = |cause: io::Error| {
            let cause = std::io::Error::from(cause.kind());
            Error::usage(
                Context::new("cannot make a scratch file", cause).remedy("set TMPDIR to a folder"),
            )
        };
        let scratch = TempDir::with_prefix("samovar-boundary-").map_err(no_scratch)?;
        let mut files =
            Self { plain: String::new(), checksum: 0, is_given: given.is_some(), scratch };
        files.plain = given.map_or_else(|| files.scratch("plain"), String::from);
        if given.is_none() {
            fs::write(&files.plain, sample()).map_err(no_scratch)?;
        }
        let start = read_start(&files.plain).map_err(|cause| {
            let path = &files.plain;
            Error::usage(
                Context::new(format!("cannot use {path:?}"), cause)
                    .remedy("give -f a file of at least 8 KiB"),
            )
        })?;
        Ok(Self { checksum: checksum(&start), ..files })
    }

    /// The path of the file.
    pub(crate) fn plain(&self) -> &str {
        &self.plain
    }

    /// The path of the sealed file that belongs to the user's file, if one was given.
    pub(crate) fn given_sealed(&self) -> Option<String> {
        self.is_given.then(|| format!("{}.sealed", self.plain))
    }

    /// A path in the scratch folder.
    pub(crate) fn scratch(&self, name: &str) -> String {
        self.scratch.path().join(name).to_string_lossy().into()
    }

    /// Tells `job` to read `path`, and what it must find there.
    pub(crate) fn reading(&self, path: &str, mut job: Job) -> Job {
        job.args.extend([path.to_owned(), self.checksum.to_string()]);
        job
    }
}

/// Bytes for a file of our own, the same each time.
pub(crate) fn sample() -> Vec<u8> {
    let mut bytes = vec![0; SAMPLE_BYTES];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

/// Fails unless `path` is a regular file. Opening a pipe could wait for ever.
pub(crate) fn check_regular(path: &str) -> Result<u64, String> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() => Ok(file.len()),
        Ok(_) => Err("it is not a regular file".into()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err("it does not exist".into()),
        Err(cause) => Err(cause.kind().to_string()),
    }
}

fn read_start(path: &str) -> Result<Vec<u8>, String> {
    let len = check_regular(path)?;
    if len < FILE_BYTES as u64 {
        return Err(format!("it has only {len} bytes"));
    }
    let mut start = vec![0; FILE_BYTES];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.map(|()| start).map_err(|cause| cause.kind().to_string())
}
