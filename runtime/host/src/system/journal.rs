//! Keeping the file that holds a sealed folder. The host can read none of it.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

use samovar_command::text::file_name;
use samovar_image::Image;
use samovar_system::wire::{CHUNK, Op, Request};

const JOURNAL: &str = "journal";
const BEGUN: &str = "journal.partial";

pub(super) struct Journal {
    folder: PathBuf,
    /// The journal that is appended to, once this run has begun one.
    file: Option<File>,
    _lock: File,
}

impl Journal {
    /// Each identity has a folder of its own, so that no build overwrites what only another can read.
    pub fn open(all: &Path, image: &Image, owner: &str, to_signer: bool) -> io::Result<Self> {
        let (owner, signature) = (file_name(owner), image.signature());
        let identity = match to_signer {
            true => format!(
                "signer-{}-{}",
                hex::encode(&signature.mrsigner()[..8]),
                signature.product().id
            ),
            false => hex::encode(&image.mrenclave()[..8]),
        };
        let debug = if to_signer && image.runtime().debug { "-debug" } else { "" };
        let folder = all.join(&owner).join(identity + debug);
        if !folder.exists()
            && fs::read_dir(all.join(&owner)).is_ok_and(|mut it| {
                it.any(|it| it.is_ok_and(|it| it.path().join(JOURNAL).exists()))
            })
        {
            crate::warn(format_args!(
                "the sealed folder starts empty, as only other builds can open those in {}; to keep it \
                 from build to build, add `seal-to = \"signer\"` to [package.metadata.samovar]",
                all.join(&owner).display()
            ));
        }
        let open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            // So that the new folders outlast a power cut.
            folder
                .ancestors()
                .take(4)
                .filter_map(|it| File::open(it.join(".")).ok())
                .try_for_each(|it| it.sync_all())?;
            let lock = File::open(&folder)?;
            lock.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => {
                    io::Error::new(ErrorKind::ResourceBusy, "another enclave has it open")
                }
                TryLockError::Error(cause) => cause,
            })?;
            Ok(lock)
        };
        Ok(Self { _lock: open().map_err(|cause| explained(&folder, cause))?, folder, file: None })
    }

    pub fn serve(&mut self, request: Request) -> io::Result<Vec<u8>> {
        self.try_serve(request).map_err(|cause| {
            // The enclave begins again after any failure, and half a copy would keep a disk full.
            self.file = None;
            let _ = fs::remove_file(self.folder.join(BEGUN));
            explained(&self.folder, cause)
        })
    }

    fn try_serve(&mut self, request: Request) -> io::Result<Vec<u8>> {
        let [journal, begun] = [JOURNAL, BEGUN].map(|it| self.folder.join(it));
        let file = self.file.as_mut().ok_or(ErrorKind::InvalidInput);
        match request.op {
            Op::ReadJournal if journal.try_exists()? => {
                let mut chunk = vec![0; CHUNK];
                let length = File::open(journal)?.read_at(&mut chunk, request.numbers[0])?;
                chunk.truncate(length);
                return Ok(chunk);
            }
            Op::BeginJournal => {
                // What is there is left from a crash, and may be a link.
                let _ = fs::remove_file(&begun);
                self.file = Some(OpenOptions::new().create_new(true).write(true).open(begun)?);
            }
            Op::AppendJournal => file?.write_all(request.bytes)?,
            Op::InstallJournal => {
                file?.sync_all().and_then(|()| samovar_durable::rename(&begun, &journal))?
            }
            Op::SyncJournal => file?.sync_data()?,
            _ => {}
        }
        Ok(Vec::new())
    }
}

fn explained(folder: &Path, cause: io::Error) -> io::Error {
    let why = format!(
        "cannot use the sealed folder in {} ({cause}); mend that, or choose another place with --sealed-dir",
        folder.display()
    );
    io::Error::new(cause.kind(), why)
}
