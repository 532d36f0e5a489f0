//! Sealed copies of the file.
//!
//! Only the image that sealed a file can open it, and only on the same back end. So `FILE.sealed`
//! belongs to one of them, and the others each seal a scratch copy.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use samovar_boundary_core::Mitigations;
use samovar_command::text::shell_word;
use samovar_command::{Cause, Context, Error, Result, print};
use samovar_lab::{Finished, Job, Launcher, Metered, Runner, Sample, Trial};

use crate::cases::job;
use crate::files::{Files, check_regular, sample};

/// The published benchmark's default.
const DEFAULT_FILE: &str = "test.txt";

/// `--setup`: makes `FILE.sealed` for `backend`.
pub(crate) fn setup(launcher: &dyn Launcher, backend: &str, file: Option<&str>) -> Result<()> {
    let unwritable = |path: &str, cause: io::Error| {
        Error::usage(format!("cannot write {path:?}: {}; choose another -f", cause.kind()))
    };
    if file.is_none() && !Path::new(DEFAULT_FILE).exists() {
        let made = File::create_new(DEFAULT_FILE).and_then(|mut file| file.write_all(&sample()));
        made.map_err(|cause| unwritable(DEFAULT_FILE, cause))?;
    }
    let files = Files::new(file.or(Some(DEFAULT_FILE)))?;
    let (plain, path) = (files.plain(), files.given_sealed().expect("a file was given"));
    let sealed = run(launcher.command(backend, &job(Mitigations::NONE, &["seal", plain]))?)?;
    samovar_durable::replace(Path::new(&path), &sealed, samovar_durable::Readers::Owner)
        .map_err(|cause| unwritable(&path, cause))?;
    print(format_args!(
        "Sealed the first 8 KiB of {plain:?} into {path:?} on {backend}. Use it with -f {}",
        shell_word(plain)
    ));
    Ok(())
}

/// Runs a command to a successful end, where there is no [`Runner`] yet, and returns its output.
fn run(mut command: Command) -> Result<Vec<u8>> {
    let started = Instant::now();
    let std::process::Output { status, stdout, stderr } = command.output().map_err(cannot_seal)?;
    let finished = Finished { status, stdout, stderr, elapsed: started.elapsed() };
    Ok(finished.success().map_err(cannot_seal)?.stdout)
}

fn cannot_seal(cause: impl Into<Cause>) -> Error {
    Error::failed(Context::new("cannot seal the file", cause))
}

/// The sealed file of one image on one back end.
pub(crate) struct SealedCopy {
    pub(crate) path: String,
    backend: String,
    image: Mitigations,
    is_users: bool,
}

impl SealedCopy {
    /// The copy for the image that `mitigations` calls for. `owner` is the back end that
    /// [`setup`] would choose.
    pub(crate) fn new(files: &Files, backend: &str, owner: &str, mitigations: Mitigations) -> Self {
        let is_owner = backend == owner && !mitigations.contains(Mitigations::LVI);
        let users = files.given_sealed().filter(|_| is_owner);
        let scratch = || files.scratch(&format!("{}.{backend}", job(mitigations, &[]).payload));
        let is_users = users.is_some();
        Self {
            path: users.unwrap_or_else(scratch),
            backend: backend.into(),
            image: mitigations,
            is_users,
        }
    }

    fn run(&self, runner: &Runner<'_>, job: &Job) -> Result<Vec<u8>> {
        Ok(runner.run(runner.launcher().command(&self.backend, job)?)?.stdout)
    }

    /// Checks that the user's copy opens and holds the file's bytes, or makes the scratch copy.
    fn prepare(&self, files: &Files, runner: &Runner<'_>) -> Result<()> {
        let Self { path, backend, image, .. } = self;
        if !self.is_users {
            let sealed = self.run(runner, &job(*image, &["seal", files.plain()]))?;
            return fs::write(path, sealed).map_err(cannot_seal);
        }
        let refusal = |cause: &str| {
            let file = shell_word(files.plain());
            Error::usage(Context::new(format!("cannot use {path:?} on {backend}"), cause).remedy(
                format!(
                    "make it with \
                 `samovar bench boundary -s -f {file} --on {backend}`"
                ),
            ))
        };
        check_regular(path).map_err(|cause| refusal(&cause))?;
        match &self.run(runner, &files.reading(path, job(*image, &["examine"])))?[..] {
            [] => Ok(()),
            fault => Err(refusal(String::from_utf8_lossy(fault).trim())),
        }
    }
}

/// The trial of a file case, which keeps the scratch files for as long as it needs them.
pub(crate) struct FileTrial {
    pub(crate) files: Rc<Files>,
    pub(crate) sealed: Option<SealedCopy>,
    pub(crate) metered: Metered,
}

impl Trial for FileTrial {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        if let Some(sealed) = &self.sealed {
            sealed.prepare(&self.files, runner)?;
        }
        self.metered.prepare(runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        self.metered.run(runner)
    }
}
