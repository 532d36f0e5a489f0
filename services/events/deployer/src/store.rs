//! The state file, its lock, and the folder beside it.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_durable::Readers;
use samovar_events_descriptor::parse;
use zeroize::Zeroizing;

use crate::state::{Format, Program, State};

/// A deployer that watches holds the lock for a moment now and then, which is not worth a message.
const SILENT_WAIT: Duration = Duration::from_secs(1);

/// Anyone may read the file, as it is replaced whole. Only the holder of the lock writes it.
pub struct Store {
    pub path: PathBuf,
    pub lock: Option<File>,
    /// Held by the one deployer that stays running.
    pub watch: Option<File>,
}

impl Store {
    fn unusable(&self, cause: io::Error) -> Error {
        let path = self.path.display();
        Error::usage(format!("cannot use {path} ({cause}); choose another with --result"))
    }

    /// Returns whether it got the lock, which it always does if it `waits`.
    pub fn lock(&mut self, waits: bool) -> Result<bool> {
        let lock = File::create(self.path.with_added_extension("lock"));
        let (lock, started) = (lock.map_err(|it| self.unusable(it))?, Instant::now());
        while lock.try_lock().is_err() {
            if !waits {
                return Ok(false);
            } else if started.elapsed() > SILENT_WAIT {
                eprintln!("waiting for another deployer to finish with {}", self.path.display());
                lock.lock().map_err(|it| self.unusable(it))?;
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        self.lock = Some(lock);
        Ok(true)
    }

    /// A second `up` would start other nodes, and cut the first one's off.
    pub fn claim_watch(&mut self) -> Result<()> {
        let file = File::create(self.path.with_added_extension("watch"))
            .map_err(|it| self.unusable(it))?;
        file.try_lock().map_err(|_| {
            Error::usage(format!(
                "an `up`, `demo` or `watch` is running with {} already; stop that first",
                self.path.display()
            ))
        })?;
        self.watch = Some(file);
        Ok(())
    }

    /// Returns the state in the file, or a new one if there is no file.
    pub fn read(&self) -> Result<State> {
        match fs::read_to_string(&self.path).map(Zeroizing::new) {
            Ok(text) => parse(&text, &self.path)
                .and_then(State::from_value)
                .map_err(|cause| Error::usage(format!("{}: {cause}", self.path.display()))),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(State::new()),
            Err(cause) => Err(self.unusable(cause)),
        }
    }

    /// Whole or not at all, and durably.
    pub fn save(&self, state: &State) -> Result<()> {
        let write = || {
            self.lock.as_ref().ok_or_else(|| io::Error::other("it is not locked"))?;
            let text = Zeroizing::new(match state.format {
                Format::Json => serde_json::to_string(state)? + "\n",
                Format::Yaml => serde_saphyr::to_string(state).map_err(io::Error::other)?,
            });
            samovar_durable::replace_locked(&self.path, text.as_bytes(), Readers::Owner)
        };
        write().map_err(|cause| {
            Error::failed(format!(
                "cannot write {} ({cause}); mend that, and run this again",
                self.path.display()
            ))
        })
    }

    /// Returns the path of one part of the folder beside the state file.
    pub fn folder(&self, part: &str) -> PathBuf {
        self.path.with_added_extension("d").join(part)
    }

    fn path_of(&self, program: Program) -> PathBuf {
        self.folder("programs").join(program.number.to_string())
    }

    /// Keeps a copy of a program that is about to be loaded.
    pub fn copy(&self, program: Program, bytes: &[u8]) -> Result<()> {
        let folder = self.folder("programs");
        (DirBuilder::new().recursive(true).mode(0o700).create(&folder))
            .and_then(|()| fs::write(self.path_of(program), bytes))
            .map_err(|cause| {
                Error::failed(format!("cannot write to {} ({cause}); mend that", folder.display()))
            })
    }

    pub fn copy_of(&self, program: Program) -> Option<Vec<u8>> {
        fs::read(self.path_of(program)).ok()
    }

    /// Deletes the copies of programs that no instance has.
    pub fn sweep(&self, state: &State) {
        let instances = state.modules.values().chain(state.update.iter().map(|it| &it.successor));
        let used = Vec::from_iter(instances.filter_map(|it| Some(self.path_of(it.program?))));
        let copies = fs::read_dir(self.folder("programs")).into_iter().flatten().flatten();
        for unused in copies.map(|it| it.path()).filter(|it| !used.contains(it)) {
            let _ = fs::remove_file(unused);
        }
    }
}
